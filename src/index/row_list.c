#include "index/row_list.h"

#include "base/pool.h"
#include "index/row_cache.h"
#include "index/row_set.h"

#define MOST_LISTS 4

struct row_list {
	struct row_lists *lists;
	struct row_test test;
	struct job scan;
	VECTOR(uint64_t) found; /* in the batch at hand */
	pthread_t thread;

	/* Under the lock of `lists`. */
	unsigned users; /* being among the recent ones counts as one */
	struct row_set rows;
	struct row_cache cache; /* only its `rows` need the lock */
	int64_t reached;
	bool is_complete;
	struct tl_error *error;
};

struct row_lists {
	struct index *index;
	const struct row_printer *printer;
	struct row_list all; /* without a filter; it needs no scan */
	pthread_mutex_t lock;
	pthread_cond_t turn_changed;
	struct row_list *recent[MOST_LISTS]; /* the latest first, and then perhaps NULL */
};

static bool keeps_all(const struct row_list *list)
{
	return list == &list->lists->all;
}

/* Only one scan runs at a time, so that a user who tries filters waits only for the last. */
static bool has_turn(const struct row_list *list)
{
	array_each(recent, list->lists->recent) {
		if (*recent && !(*recent)->is_complete)
			return *recent == list;
	}
	return false;
}

static struct tl_error *add_found(struct row_list *list, int64_t time)
{
	struct row_lists *lists = list->lists;
	bool added = true;

	pthread_mutex_lock(&lists->lock);
	vector_each(row, &list->found)
		added = added && row_set_add(&list->rows, *row);
	list->reached = MAX(list->reached, time);
	while (list->users && !has_turn(list))
		pthread_cond_wait(&lists->turn_changed, &lists->lock);
	bool is_wanted = list->users;

	pthread_mutex_unlock(&lists->lock);
	return !added ? error_no_memory() : is_wanted ? NULL : index_enough();
}

static struct tl_error *print_found(struct row_list *list, const struct batch *batch)
{
	vector_each(row, &list->found) {
		const struct row_cells *cells = NULL;

		TRY(row_cache_print(&list->cache, list->lists->printer,
				    row_in(batch, (size_t)(*row - batch->first_row)), &cells));
		pthread_mutex_lock(&list->lists->lock);
		bool added = vector_push(&list->cache.rows, cells);

		pthread_mutex_unlock(&list->lists->lock);
		if (!added)
			return error_no_memory();
	}
	return NULL;
}

static struct tl_error *scan_batch(const struct job *job, const struct batch *batch)
{
	struct row_list *list = container_of(job, struct row_list, scan);
	uint64_t end = batch->first_row + batch->count;

	if (!batch->count)
		return NULL;
	if (index_await(list->lists->index, end).rows < end)
		return index_enough();
	if (!vector_reserve(&list->found, batch->count))
		return error_no_memory();
	list->found.count = 0;
	for (size_t i = 0; i < batch->count; i++) {
		list->found.items[list->found.count] = batch->first_row + i;
		list->found.count += row_test_keeps(&list->test, row_in(batch, i));
	}
	if (row_cache_wants(&list->cache, batch, list->found.count))
		TRY(print_found(list, batch));
	return add_found(list, batch->events[batch->count - 1].time);
}

static void *scan(void *context)
{
	struct row_list *list = context;
	struct row_lists *lists = list->lists;
	struct tl_error *error = index_run_rows(lists->index, &list->scan, 0, ALL_ROWS);

	pthread_mutex_lock(&lists->lock);
	list->error = index_unless_enough(error);
	list->is_complete = true;
	pthread_cond_broadcast(&lists->turn_changed);
	pthread_mutex_unlock(&lists->lock);
	return NULL;
}

static void destroy(struct row_list *list)
{
	error_free(list->error);
	row_cache_free(&list->cache);
	row_set_free(&list->rows);
	vector_free(&list->found);
	row_test_free(&list->test);
	free(list);
}

/* With the lock held. The list has one user. */
static struct tl_error *start(struct row_lists *lists, const struct row_test_spec *spec,
			      struct row_list **started)
{
	struct row_list *list = malloc(sizeof(*list));

	if (!list)
		return error_no_memory();
	*list = (struct row_list){ lists, .scan.follow_up = scan_batch, .users = 1,
				   .reached = INT64_MIN };
	struct tl_error *error =
		row_test_compile(&list->test, index_selection(lists->index)->session, spec);

	if (!error && pool_start_thread(&list->thread, scan, list))
		error = error_failed("cannot start a thread for the filter");
	if (error)
		destroy(list);
	else
		*started = list;
	return error;
}

struct tl_error *row_list_take(struct row_lists *lists, const struct row_test_spec *spec,
			       struct row_list **taken)
{
	struct row_list **recent = lists->recent, *list = NULL, *dropped = NULL;
	size_t at = 0;

	*taken = &lists->all;
	if (row_test_spec_is_empty(spec))
		return NULL;
	pthread_mutex_lock(&lists->lock);
	for (; at < MOST_LISTS && recent[at] && !list; at += !list)
		list = row_test_spec_equal(&recent[at]->test.spec, spec) ? recent[at] : NULL;
	struct tl_error *error = list ? NULL : start(lists, spec, &list);

	if ((*taken = list)) {
		if (at == MOST_LISTS)
			dropped = recent[--at];
		for (; at; at--)
			recent[at] = recent[at - 1];
		recent[0] = list;
		list->users++;
		pthread_cond_broadcast(&lists->turn_changed);
	}
	pthread_mutex_unlock(&lists->lock);
	row_list_give_back(&dropped);
	return error;
}

void row_list_give_back(struct row_list **taken)
{
	struct row_list *list = *taken;

	*taken = NULL;
	if (!list || keeps_all(list))
		return;
	pthread_mutex_lock(&list->lists->lock);
	bool was_last = !--list->users;

	pthread_cond_broadcast(&list->lists->turn_changed);
	pthread_mutex_unlock(&list->lists->lock);
	if (was_last) {
		pthread_join(list->thread, NULL);
		destroy(list);
	}
}

struct tl_error *row_lists_new(struct index *index, const struct row_printer *printer,
			       struct row_lists **made)
{
	struct row_lists *lists = *made = malloc(sizeof(*lists));

	if (!lists)
		return error_no_memory();
	*lists = (struct row_lists){ index, printer, .all.lists = lists,
				     .lock = PTHREAD_MUTEX_INITIALIZER,
				     .turn_changed = PTHREAD_COND_INITIALIZER };
	return NULL;
}

void row_lists_free(struct row_lists *lists)
{
	if (!lists)
		return;
	array_each(recent, lists->recent) {
		pthread_mutex_lock(&lists->lock);
		struct row_list *list = *recent;

		*recent = NULL;
		pthread_mutex_unlock(&lists->lock);
		row_list_give_back(&list);
	}
	pthread_cond_destroy(&lists->turn_changed);
	pthread_mutex_destroy(&lists->lock);
	free(lists);
}

struct index *row_list_index(const struct row_list *list)
{
	return list->lists->index;
}

const struct row_printer *row_list_printer(const struct row_list *list)
{
	return list->lists->printer;
}

struct row_list_state row_list_state(struct row_list *list)
{
	struct index_progress pass = index_progress(list->lists->index);
	struct row_list_state state = { pass.rows, index_share(pass, pass.reached),
					pass.is_complete, pass.error };

	if (!keeps_all(list)) {
		pthread_mutex_lock(&list->lists->lock);
		state = (struct row_list_state){ list->rows.count, index_share(pass, list->reached),
						 list->is_complete,
						 list->error ? list->error->message : pass.error };
		pthread_mutex_unlock(&list->lists->lock);
	}
	state.progress = state.is_complete ? 1 : state.progress;
	return state;
}

static uint64_t ask_set(struct row_list *list, uint64_t (*ask)(const struct row_set *, uint64_t),
			uint64_t value)
{
	pthread_mutex_lock(&list->lists->lock);
	uint64_t answer = ask(&list->rows, value);

	pthread_mutex_unlock(&list->lists->lock);
	return answer;
}

uint64_t row_list_position(struct row_list *list, uint64_t row)
{
	uint64_t rows = index_progress(list->lists->index).rows;

	return keeps_all(list) ? MIN(row, rows) : ask_set(list, row_set_rank, row);
}

uint64_t row_list_row(struct row_list *list, uint64_t position)
{
	return keeps_all(list) ? position : ask_set(list, row_set_select, position);
}

const struct row_cells *row_list_next_printed(struct row_list *list, uint64_t row)
{
	pthread_mutex_lock(&list->lists->lock);
	const struct row_cells *cells = row_cache_next(&list->cache, row);

	pthread_mutex_unlock(&list->lists->lock);
	return cells;
}

size_t row_list_keep(struct row_list *list, const struct batch *batch, size_t *from,
		     uint32_t kept[KEPT_AT_ONCE])
{
	size_t count = 0;

	pthread_mutex_lock(&list->lists->lock);
	for (; *from < batch->count && count < KEPT_AT_ONCE; ++*from) {
		kept[count] = (uint32_t)*from;
		count += keeps_all(list) || row_set_has(&list->rows, batch->first_row + *from);
	}
	pthread_mutex_unlock(&list->lists->lock);
	return count;
}
