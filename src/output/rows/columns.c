#include "output/rows/columns.h"

#include <strings.h>
#include <unistd.h>

#include "base/pool.h"
#include "output/rows/shred.h"

/* As DuckDB's own, which it reads in parallel. */
#define GROUP_ROWS 122880
#define LONGEST_FILE_STEM 200

struct gathered {
	struct event_table table;
	VECTOR(uint32_t) picked; /* the events of the current batch */
};

struct gatherer {
	struct job job;
	const struct export *export;
	const struct table_format_ops *format;
	struct row_layouts layouts;
	const struct event_class *only; /* in a stream */
	struct gathered **by_class;
	VECTOR(struct gathered *) tables, touched;
	size_t buffered;
	struct arena arena;
	void *format_state;
	struct row_reader reader;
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
	uint64_t threads = gatherer->export->resources.threads ?: pool_cores();
	struct tl_error *error = NULL;

	table->file = destination->sink;
	if (!table->is_stream)
		TRY(destination_file(destination, table->file_name, &table->file));
	if (table->rows.count)
		error = gatherer->format->write_group(table, gatherer->format_state,
						      (unsigned)MIN(threads, MOST_TABLE_THREADS));
	table->written_rows += table->rows.count;
	gatherer->buffered -= table->buffered;
	table->buffered = 0;
	column_data_empty(&table->rows, true);
	if (!error && is_last)
		error = gatherer->format->finish(table);
	if (!table->is_stream && close(table->file.fd) && !error)
		error = error_system("cannot write to %s", table->file.name);
	return error;
}

static bool is_ambiguous(const struct session *session, const struct event_class *class)
{
	vector_each(trace, &session->traces) {
		vector_each(other, &(*trace)->classes) {
			if (!strcmp((*other)->name, class->name) && *(*other)->system &&
			    strcmp((*other)->system, class->system) != 0)
				return true;
		}
	}
	return false;
}

static bool is_file_taken(const struct gatherer *gatherer, const char *name)
{
	vector_each(other, &gatherer->tables) {
		if (!strcasecmp((*other)->table.file_name, name))
			return true;
	}
	return false;
}

/* The event's short name, in characters that are safe in a path. NULL if there is no memory. */
static const char *file_name_for(struct gatherer *gatherer, const struct event_class *class)
{
	const char *extension = gatherer->format->extension;
	bool qualified = *class->system && is_ambiguous(gatherer->layouts.session, class);
	char *stem = arena_printf(&gatherer->arena, "%s%s%s", qualified ? class->system : "",
				  qualified ? "_" : "", *class->name ? class->name : "event");

	if (!stem)
		return NULL;
	stem[strnlen(stem, LONGEST_FILE_STEM)] = '\0';
	for (char *at = stem; *at; at++)
		*at = is_word(*at) || (*at == '-' && at != stem) ? *at : '_';
	const char *name = arena_printf(&gatherer->arena, "%s%s", stem, extension);

	for (unsigned number = 2; name && is_file_taken(gatherer, name); number++)
		name = arena_printf(&gatherer->arena, "%s_%u%s", stem, number, extension);
	return name;
}

/* Traces that are read together share a table where they agree on an event. NULL for no memory. */
static struct gathered *table_for(struct gatherer *gatherer, const struct event_class *class)
{
	vector_each(other, &gatherer->tables) {
		if (row_classes_match(&gatherer->layouts, (*other)->table.class, class))
			return *other;
	}
	struct gathered *made = arena_new(&gatherer->arena, struct gathered);

	if (!made)
		return NULL;
	made->table = (struct event_table){ class, file_name_for(gatherer, class),
					    .is_stream = gatherer->only };
	bool is_whole =
		made->table.file_name &&
		column_data_init(&made->table.rows, &row_layout_of(&gatherer->layouts, class)->flat,
				 &gatherer->arena);

	return is_whole && vector_push(&gatherer->tables, made) ? made : NULL;
}

static struct tl_error *sort_into_tables(struct gatherer *gatherer, const struct batch *batch)
{
	gatherer->touched.count = 0;
	for (uint32_t i = 0; i < batch->count; i++) {
		const struct event_class *class = batch->events[i].class;
		struct gathered **entry = &gatherer->by_class[class->number];

		if (unlikely(!*entry)) {
			if (gatherer->only &&
			    !row_fits_only(&gatherer->layouts, gatherer->only, class))
				continue;
			if (!(*entry = table_for(gatherer, class)))
				return error_no_memory();
		}
		if ((!(*entry)->picked.count && !vector_push(&gatherer->touched, *entry)) ||
		    !vector_push(&(*entry)->picked, i))
			return error_no_memory();
	}
	return NULL;
}

static struct tl_error *add_picked(struct gatherer *gatherer, struct gathered *gathered,
				   const struct batch *batch)
{
	const uint32_t *first = gathered->picked.items, *end = first + gathered->picked.count;
	struct event_table *table = &gathered->table;

	for (const uint32_t *next = first; first < end; first = next) {
		const struct event_class *class = batch->events[*first].class;

		while (next < end && batch->events[*next].class == class)
			next++;
		shred_rows(&gatherer->reader, &row_layout_of(&gatherer->layouts, class)->flat,
			   &(struct picks){ batch, first, (size_t)(next - first) }, &table->rows);
	}
	gathered->picked.count = 0;
	size_t size = column_data_size(&table->rows);

	if (size > INT32_MAX)
		return error_no_memory();
	gatherer->buffered += size - table->buffered;
	table->buffered = size;
	return table->rows.count >= GROUP_ROWS ? write_table(gatherer, table, false) : NULL;
}

static struct tl_error *gather(struct gatherer *gatherer, const struct batch *batch)
{
	TRY(sort_into_tables(gatherer, batch));
	vector_each(gathered, &gatherer->touched)
		TRY(add_picked(gatherer, *gathered, batch));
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

static struct tl_error *follow_up(const struct job *job, const struct batch *batch)
{
	struct gatherer *gatherer = container_of(job, struct gatherer, job);

	row_reader_start(&gatherer->reader, &gatherer->layouts);
	return row_reader_stop(&gatherer->reader, gather(gatherer, batch));
}

static struct tl_error *run(struct gatherer *gatherer, const struct export *export)
{
	const struct session *session = export->selection->session;

	TRY(row_layouts_init(&gatherer->layouts, export, &gatherer->job));
	gatherer->by_class =
		arena_array(&gatherer->arena, struct gathered *, session->class_count + 1);
	gatherer->format_state = arena_alloc(&gatherer->arena, 1, gatherer->format->state_size + 1);
	if (!gatherer->by_class || !gatherer->format_state)
		return error_no_memory();
	if (!export->destination->staged) {
		if (!(gatherer->only = row_only_class(&gatherer->layouts, export->selection)))
			return error_usage("a stream holds one table: choose one event with "
					   "--event, or name a folder with -o");
		if (!table_for(gatherer, gatherer->only))
			return error_no_memory();
	}
	TRY(pipeline_run(&gatherer->job, export->selection, export->resources));
	vector_each(gathered, &gatherer->tables)
		TRY(write_table(gatherer, &(*gathered)->table, true));
	return NULL;
}

struct tl_error *event_tables_write(struct export *export, const struct table_format_ops *format)
{
	AUTO_FREE struct gatherer *gatherer = calloc(1, sizeof(*gatherer));

	if (!gatherer)
		return error_no_memory();
	gatherer->job.follow_up = follow_up;
	gatherer->export = export;
	gatherer->format = format;
	struct tl_error *error = run(gatherer, export);

	export->losses = gatherer->job.losses;
	vector_each(gathered, &gatherer->tables) {
		column_data_empty(&(*gathered)->table.rows, true);
		text_free(&(*gathered)->table.index);
		vector_free(&(*gathered)->picked);
	}
	if (gatherer->format_state && format->free_state)
		format->free_state(gatherer->format_state);
	vector_free(&gatherer->tables);
	vector_free(&gatherer->touched);
	arena_free(&gatherer->arena);
	row_layouts_free(&gatherer->layouts);
	return error;
}
