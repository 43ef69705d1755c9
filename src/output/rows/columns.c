#include "output/rows/columns.h"

#include <unistd.h>

#include "base/intern.h"
#include "base/pool.h"
#include "engine/batch_text.h"
#include "output/rows/pieces.h"
#include "output/rows/shred.h"

/* As DuckDB's own, which it reads in parallel. */
#define GROUP_ROWS 122880
#define LONGEST_FILE_STEM 200

struct gathered {
	struct event_table table;
	size_t index;          /* in `made` */
	struct gathered *next; /* among those of its namesakes */
};

struct gatherer {
	struct job job;
	const struct export *export;
	const struct table_format_ops *format;
	void *format_state;
	unsigned threads;
	struct row_layouts layouts;
	const struct event_class *only; /* in a stream */
	struct gathered *_Atomic *by_class;

	pthread_mutex_t lock; /* guards these three */
	VECTOR(struct gathered *) made;
	struct gathered **by_name; /* by the number of the name's first class */
	struct arena arena;

	/* These belong to the ordered step. */
	VECTOR(struct gathered *) tables; /* in the order of their first rows */
	struct arena names;
	struct intern_table taken; /* those names in lower case, as some file systems see them */
	size_t buffered;
};

/* What a thread has. */
struct shredder {
	struct row_reader reader;
	struct piece_maker maker;
	VECTOR(struct gathered *) touched;
	VECTOR(uint32_t) picked[]; /* the events of its batch, by the index of their table */
};

struct tl_error *event_table_put(struct event_table *table, struct span bytes)
{
	table->written_bytes += bytes.size;
	return sink_write(&table->file, bytes);
}

struct tl_error *event_table_flush(struct event_table *table, struct text *text)
{
	table->written_bytes += text->size;
	return sink_flush(&table->file, text);
}

bool is_table_file(const char *path, const char *relative, const char *extension, const char *magic)
{
	struct input input = { .fd = -1 };
	char head[sizeof(uint64_t)];
	size_t size = 0;

	if (strchr(relative, '/') || !span_ends(span_of(relative), extension))
		return false;
	error_free(input_open(&input, path) ?: input_read(&input, 0, head, sizeof(head), &size));
	input_close(&input);
	return span_starts((struct span){ head, size }, magic);
}

/* Files are open only while they are written, as a trace may have thousands of tables. */
static struct tl_error *write_table(struct gatherer *gatherer, struct event_table *table,
				    bool is_last)
{
	const struct destination *destination = gatherer->export->destination;
	bool has_file = destination && !table->is_stream;
	struct tl_error *error = NULL;

	if (destination)
		table->file = destination->sink;
	if (has_file)
		TRY(destination_file(destination, table->file_name, &table->file));
	if (table->rows.count)
		error = gatherer->format->write_group(table, gatherer->format_state,
						      gatherer->threads);
	table->written_rows += table->rows.count;
	gatherer->buffered -= table->buffered;
	table->buffered = 0;
	column_data_empty(&table->rows, true);
	if (!error && is_last && gatherer->format->finish)
		error = gatherer->format->finish(table);
	if (has_file && close(table->file.fd) && !error)
		error = error_system("cannot write to %s", table->file.name);
	return error;
}

/* False if a file has that name already. Sets `*name` to NULL if there is no memory. */
static bool claim_file_name(struct gatherer *gatherer, const char **name)
{
	char *lower = *name ? arena_string(&gatherer->names, span_of(*name)) : NULL;

	for (char *at = lower; at && *at; at++)
		*at |= is_letter(*at) ? 0x20 : 0;
	if (lower && intern_find(&gatherer->taken, span_of(lower)))
		return false;
	if (!lower || !intern(&gatherer->taken, span_of(lower)))
		*name = NULL;
	return true;
}

/* The event's short name, in characters that are safe in a path. NULL if there is no memory. */
static const char *file_name_for(struct gatherer *gatherer, const struct event_class *class)
{
	const char *extension = gatherer->format->extension;
	bool qualified = *class->system && row_namesakes(&gatherer->layouts, class)->is_ambiguous;
	char *stem = arena_printf(&gatherer->names, "%s%s%s", qualified ? class->system : "",
				  qualified ? "_" : "", *class->name ? class->name : "event");

	if (!stem)
		return NULL;
	stem[strnlen(stem, LONGEST_FILE_STEM)] = '\0';
	for (char *at = stem; *at; at++)
		*at = is_word(*at) || (*at == '-' && at != stem) ? *at : '_';
	const char *name = arena_printf(&gatherer->names, "%s%s", stem, extension);

	for (unsigned number = 2; !claim_file_name(gatherer, &name); number++)
		name = arena_printf(&gatherer->names, "%s_%u%s", stem, number, extension);
	return name;
}

/* Traces that are read together share a table where they agree on an event. NULL for no memory. */
static struct gathered *find_or_make(struct gatherer *gatherer, const struct event_class *class)
{
	struct gathered **same =
		&gatherer->by_name[row_namesakes(&gatherer->layouts, class)->first->number];

	for (struct gathered *other = *same; other; other = other->next) {
		if (row_classes_match(&gatherer->layouts, other->table.class, class))
			return other;
	}
	struct gathered *made = arena_new(&gatherer->arena, struct gathered);

	if (!made)
		return NULL;
	*made = (struct gathered){ { class, .is_stream = gatherer->only },
				   gatherer->made.count,
				   *same };
	bool is_whole = column_data_init(
		&made->table.rows, row_table_columns(&gatherer->layouts, class), &gatherer->arena);

	return is_whole && vector_push(&gatherer->made, made) ? *same = made : NULL;
}

static struct gathered *table_for(struct gatherer *gatherer, const struct event_class *class)
{
	pthread_mutex_lock(&gatherer->lock);
	struct gathered *found = find_or_make(gatherer, class);

	gatherer->by_class[class->number] = found;
	pthread_mutex_unlock(&gatherer->lock);
	return found;
}

static struct tl_error *sort_into_tables(struct gatherer *gatherer, struct shredder *shredder,
					 const struct batch *batch)
{
	shredder->touched.count = 0;
	for (uint32_t i = 0; i < batch->count; i++) {
		const struct event_class *class = batch->events[i].class;
		struct gathered *gathered = atomic_load_explicit(&gatherer->by_class[class->number],
								 memory_order_acquire);

		if (unlikely(!gathered)) {
			if (gatherer->only &&
			    !row_fits_only(&gatherer->layouts, gatherer->only, class))
				continue;
			if (!(gathered = table_for(gatherer, class)))
				return error_no_memory();
		}
		__auto_type picked = &shredder->picked[gathered->index];

		if ((!picked->count && !vector_push(&shredder->touched, gathered)) ||
		    !vector_push(picked, i))
			return error_no_memory();
	}
	return NULL;
}

/* The picks may be of several classes that match. */
static void shred_runs(struct gatherer *gatherer, struct row_reader *reader, struct picks picks,
		       struct column_data *rows)
{
	const uint32_t *first = picks.indexes, *end = first + picks.count;

	for (const uint32_t *next = first; first < end; first = next) {
		const struct event_class *class = picks.batch->events[*first].class;

		while (next < end && picks.batch->events[*next].class == class)
			next++;
		shred_rows(reader, row_table_columns(&gatherer->layouts, class),
			   &(struct picks){ picks.batch, first, (size_t)(next - first) }, rows);
	}
}

/* Appends the address of each table that gets rows, and their piece. One thread needs no pieces. */
static struct tl_error *shred_tables(struct gatherer *gatherer, struct shredder *shredder,
				     const struct batch *batch, struct text *out)
{
	bool is_alone = gatherer->threads == 1;

	TRY(sort_into_tables(gatherer, shredder, batch));
	vector_each(gathered, &shredder->touched) {
		__auto_type picked = &shredder->picked[(*gathered)->index];
		struct column_data *rows = &(*gathered)->table.rows;

		if (!is_alone && !(rows = piece_start(&shredder->maker, rows->column)))
			return error_no_memory();
		shred_runs(gatherer, &shredder->reader,
			   (struct picks){ batch, picked->items, picked->count }, rows);
		picked->count = 0;
		text_span(out, (struct span){ (const char *)gathered, sizeof(void *) });
		if (!is_alone)
			TRY(piece_pack(rows, out));
	}
	return text_error(out);
}

static struct tl_error *process(const struct job *job, void *worker, const struct batch *batch,
				struct text *out)
{
	struct gatherer *gatherer = container_of(job, struct gatherer, job);
	struct shredder *shredder = worker;

	row_reader_start(&shredder->reader, &gatherer->layouts);
	return row_reader_stop(&shredder->reader, shred_tables(gatherer, shredder, batch, out));
}

static void free_shredder(struct job *job, const void *worker)
{
	struct shredder *shredder = (struct shredder *)worker;

	for (size_t i = 0; i < container_of(job, struct gatherer, job)->made.count; i++)
		vector_free(&shredder->picked[i]);
	vector_free(&shredder->touched);
	piece_maker_free(&shredder->maker);
}

/* Names that clash are numbered, so they are given in an order that threads cannot change. */
static struct tl_error *enlist(struct gatherer *gatherer, struct gathered *gathered)
{
	if (!gathered ||
	    !(gathered->table.file_name = file_name_for(gatherer, gathered->table.class)))
		return error_no_memory();
	return vector_push(&gatherer->tables, gathered) ? NULL : error_no_memory();
}

static struct tl_error *take_piece(struct gatherer *gatherer, const char **at)
{
	struct gathered *gathered;

	memcpy((void *)&gathered, *at, sizeof(void *));
	*at += sizeof(void *);
	struct event_table *table = &gathered->table;

	if (!table->file_name)
		TRY(enlist(gatherer, gathered));
	if (gatherer->threads > 1)
		piece_append(&table->rows, at);
	size_t size = column_data_size(&table->rows);

	if (size > INT32_MAX)
		return error_no_memory();
	gatherer->buffered += size - table->buffered;
	table->buffered = size;
	return table->rows.count >= GROUP_ROWS ? write_table(gatherer, table, false) : NULL;
}

static struct tl_error *follow_up(const struct job *job, const struct batch *batch)
{
	struct gatherer *gatherer = container_of(job, struct gatherer, job);
	struct span pieces = text_since(pipeline_text_of(batch), 0);

	pipeline_text_of(batch)->size = 0;
	for (const char *at = pieces.data; at < span_end(pieces);)
		TRY(take_piece(gatherer, &at));
	while (gatherer->buffered > gatherer->format->memory) {
		struct event_table *largest = &gatherer->tables.items[0]->table;

		vector_each(other, &gatherer->tables) {
			if ((*other)->table.buffered > largest->buffered)
				largest = &(*other)->table;
		}
		TRY(write_table(gatherer, largest, false));
	}
	return NULL;
}

static struct tl_error *run(struct gatherer *gatherer, const struct export *export, bool is_stream)
{
	size_t classes = export->selection->session->class_count + 1;
	struct resources resources = export->resources;

	resources.threads = resources.threads ?: pool_cores();
	gatherer->threads = (unsigned)MIN(resources.threads, MOST_TABLE_THREADS);
	gatherer->job.worker_size =
		sizeof(struct shredder) + classes * sizeof(((struct shredder *)0)->picked[0]);
	TRY(row_layouts_init(&gatherer->layouts, export, &gatherer->job));
	gatherer->by_class = arena_alloc(&gatherer->arena, classes, sizeof(*gatherer->by_class));
	gatherer->by_name = arena_array(&gatherer->arena, struct gathered *, classes);
	if (!gatherer->by_class || !gatherer->by_name)
		return error_no_memory();
	TRY(row_layouts_group(&gatherer->layouts, gatherer->format->unites));
	if (is_stream) {
		if (!(gatherer->only = row_only_class(&gatherer->layouts, export->selection)))
			return error_usage("a stream holds one table: choose one event with "
					   "--event, or name a folder with -o");
		TRY(enlist(gatherer, table_for(gatherer, gatherer->only)));
	}
	TRY(pipeline_run(&gatherer->job, export->selection, resources));
	vector_each(gathered, &gatherer->tables)
		TRY(cancel_check(resources.cancel) ?:
			    write_table(gatherer, &(*gathered)->table, true));
	return NULL;
}

struct tl_error *event_tables_gather(struct export *export, const struct table_format_ops *format,
				     void *state, bool is_stream)
{
	struct gatherer gatherer = {
		{ .process = process, .follow_up = follow_up, .collect = free_shredder },
		export,
		format,
		state,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	struct tl_error *error = run(&gatherer, export, is_stream);

	export->losses = gatherer.job.losses;
	vector_each(gathered, &gatherer.made) {
		column_data_empty(&(*gathered)->table.rows, true);
		text_free(&(*gathered)->table.index);
	}
	vector_free(&gatherer.made);
	vector_free(&gatherer.tables);
	arena_free(&gatherer.arena);
	arena_free(&gatherer.names);
	intern_free(&gatherer.taken);
	row_layouts_free(&gatherer.layouts);
	return error;
}

struct tl_error *event_tables_write(struct export *export, const struct table_format_ops *format)
{
	AUTO_FREE void *state = calloc(1, format->state_size + 1);

	if (!state)
		return error_no_memory();
	struct tl_error *error =
		event_tables_gather(export, format, state, !export->destination->staged);

	if (format->free_state)
		format->free_state(state);
	return error;
}
