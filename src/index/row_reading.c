#include "index/row_reading.h"

/* Reading through this many rows costs about as much as starting again from a checkpoint. */
#define RESTART_COST 8192
/* A search reads ever longer stretches, as a run only goes forward. */
#define FIRST_STRETCH 1024
#define LONGEST_STRETCH ((uint64_t)1 << 22)
#define LOWERED_AT_ONCE 16

struct visit_job {
	struct job job;
	struct row_list *list;
	struct row_visitor *visitor;
	struct memo *memo;
	struct text *scratch;
};

static struct tl_error *visit_batch(const struct job *base, const struct batch *batch)
{
	const struct visit_job *job = container_of(base, const struct visit_job, job);
	uint32_t kept[KEPT_AT_ONCE];

	for (size_t from = 0, count; (count = row_list_keep(job->list, batch, &from, kept));) {
		for (size_t i = 0; i < count; i++) {
			struct row_cells cells =
				row_cells_of(row_list_printer(job->list), job->memo,
					     row_in(batch, kept[i]), job->scratch);

			job->visitor->visit(job->visitor, &cells);
		}
	}
	return text_error(job->scratch);
}

/* Runs the job on those positions, and jumps over the long gaps between their rows. */
static struct tl_error *run_positions(struct row_list *list, struct job *job, uint64_t first,
				      uint64_t end)
{
	struct index *index = row_list_index(list);

	while (first < end) {
		uint64_t start = row_list_row(list, first), last = start;

		/* All kept rows within the cost of a restart are passed in one step. */
		for (first++; first < end;) {
			if (index_restart_row(index, row_list_row(list, first)) >
			    last + RESTART_COST)
				break;
			uint64_t near = row_list_position(list, last + RESTART_COST);

			first = MIN(MAX(first + 1, near), end);
			last = row_list_row(list, first - 1);
		}
		TRY(index_run_rows(index, job, start, last + 1));
	}
	return NULL;
}

struct tl_error *rows_visit(struct row_list *list, uint64_t first, uint64_t end,
			    struct row_visitor *visitor)
{
	AUTO_FREE struct memo *memo = calloc(1, sizeof(*memo));
	CLEANUP(text_free) struct text scratch = { 0 };
	struct visit_job job = { { .follow_up = visit_batch }, list, visitor, memo, &scratch };

	if (!memo)
		return error_no_memory();
	while (first < end) {
		const struct row_cells *printed =
			row_list_next_printed(list, row_list_row(list, first));
		uint64_t position = printed ? row_list_position(list, printed->index) : end;

		TRY(run_positions(list, &job.job, first, MIN(position, end)));
		if (position < end)
			visitor->visit(visitor, printed);
		first = position + 1;
	}
	return NULL;
}

struct search_job {
	struct job job;
	struct row_list *list;
	const struct row_search *search;
	const struct row_printer *printer;
	const char *text; /* in lower case */
	unsigned columns;
	uint64_t row; /* the nearest so far, or ALL_ROWS */
};

struct search_worker {
	struct memo memo;
	bool has_found;
	uint64_t row;
};

/* Also ends the text with a NUL. In blocks of a fixed size, which compilers do all at once. */
static void lower_case(struct text *text)
{
	size_t size = text->size;

	text_fill(text, '\0', LOWERED_AT_ONCE);
	for (char *at = text->data; at < text->data + size && !text->failed;
	     at += LOWERED_AT_ONCE) {
		for (int i = 0; i < LOWERED_AT_ONCE; i++)
			at[i] = (char)(at[i] | (at[i] >= 'A' && at[i] <= 'Z' ? 'a' - 'A' : 0));
	}
}

static bool has_text(const struct search_job *job, struct memo *memo, struct row row,
		     struct text *scratch)
{
	scratch->size = 0;
	for (unsigned columns = job->columns; columns; columns &= columns - 1) {
		row_print(job->printer, memo, row, (enum row_column)__builtin_ctz(columns),
			  scratch);
		text_char(scratch, '\n');
	}
	lower_case(scratch);
	return !scratch->failed && strstr(scratch->data, job->text);
}

/* A bit for each one that is asked for and could hold the text. */
static unsigned columns_to_search(const struct row_search *search)
{
	unsigned numeric = 1U << ROW_CPU | 1U << ROW_TIME | 1U << ROW_TID | 1U << ROW_PID;
	unsigned columns = 1U << search->column;

	if (search->column == ROW_COLUMNS)
		columns--;
	return search->text[strspn(search->text, "0123456789.-")] ? columns & ~numeric : columns;
}

/* A worker gets its batches in rising order. */
static struct tl_error *search_batch(const struct job *base, void *state, const struct batch *batch,
				     struct text *scratch)
{
	const struct search_job *job = container_of(base, const struct search_job, job);
	struct search_worker *worker = state;
	uint32_t kept[KEPT_AT_ONCE];

	TRY(cancel_check(job->search->cancel));
	for (size_t from = 0, count; (count = row_list_keep(job->list, batch, &from, kept));) {
		for (size_t i = 0; i < count && (job->search->goes_back || !worker->has_found);
		     i++) {
			struct row row = row_in(batch, kept[i]);

			if (has_text(job, &worker->memo, row, scratch)) {
				worker->has_found = true;
				worker->row = row.index;
			}
		}
	}
	return text_error(scratch);
}

static void collect_nearest(struct job *base, const void *state)
{
	struct search_job *job = container_of(base, struct search_job, job);
	const struct search_worker *worker = state;

	if (worker->has_found &&
	    (job->row == ALL_ROWS || (worker->row > job->row) == job->search->goes_back))
		job->row = worker->row;
}

struct tl_error *rows_search(struct row_list *list, const struct row_search *search, uint64_t from,
			     uint64_t total, uint64_t *position)
{
	CLEANUP(text_free) struct text lowered = { 0 };

	text_string(&lowered, search->text);
	lower_case(&lowered);
	TRY(text_error(&lowered));
	struct search_job job = {
		{ .worker_size = sizeof(struct search_worker),
		  .process = search_batch,
		  .collect = collect_nearest },
		list,
		search,
		row_list_printer(list),
		lowered.data,
		columns_to_search(search),
		ALL_ROWS,
	};
	/* What is left to search. */
	uint64_t first = search->goes_back ? 0 : from;
	uint64_t end = search->goes_back && from < total ? from + 1 : total;

	for (uint64_t stretch = FIRST_STRETCH; first < end && job.columns && job.row == ALL_ROWS;) {
		uint64_t size = MIN(stretch, end - first);
		uint64_t start = search->goes_back ? end - size : first;

		TRY(run_positions(list, &job.job, start, start + size));
		if (search->goes_back)
			end -= size;
		else
			first += size;
		stretch = MIN(2 * stretch, LONGEST_STRETCH);
	}
	*position = job.row == ALL_ROWS ? NO_POSITION : row_list_position(list, job.row);
	return NULL;
}
