#include "output/rows/columns.h"

#include "base/intern.h"
#include "base/pool.h"
#include "output/rows/groups.h"
#include "output/rows/shred.h"

/* As DuckDB's own, which it reads in parallel. */
#define GROUP_ROWS 122880
#define LONGEST_FILE_STEM 200
#define MOST_THREADS 8

struct gathered {
	struct event_table table;
	const struct event_class *class; /* the first of those that it holds */
	size_t index;                    /* in `made` */
	struct gathered *next;           /* among those of its namesakes */
	struct waiting_group group;      /* which the ordered step is filling */
};

/* The pieces of a batch that waits for the ordered step. */
struct shredded {
	const struct batch *batch;
	struct row_piece *pieces;
};

struct gatherer {
	struct job job;
	struct group_queue queue;
	struct row_layouts layouts;
	const struct event_class *only; /* in a stream */
	struct gathered *_Atomic *by_class;

	pthread_mutex_t lock; /* guards these four */
	VECTOR(struct gathered *) made;
	struct gathered **by_name; /* by the number of the name's first class */
	struct arena arena;
	VECTOR(struct shredded) shredded;

	/* These belong to the ordered step. */
	VECTOR(struct gathered *) tables; /* in the order of their first rows */
	struct arena names;
	struct intern_table taken; /* those names in lower case, as some file systems see them */
	size_t buffered;
};

/* What a thread has. */
struct shredder {
	struct row_reader reader;
	struct column_buffers buffers;
	VECTOR(struct gathered *) touched;
	VECTOR(uint32_t) picked[]; /* the events of its batch, by the index of their table */
};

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
	const char *extension = gatherer->queue.format->extension;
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
		if (row_classes_match(&gatherer->layouts, other->class, class))
			return other;
	}
	struct gathered *made = arena_new(&gatherer->arena, struct gathered);

	if (!made)
		return NULL;
	*made = (struct gathered){
		{ row_table_columns(&gatherer->layouts, class), .is_stream = gatherer->only },
		class,
		gatherer->made.count,
		*same,
		{ &made->table },
	};
	return vector_push(&gatherer->made, made) ? *same = made : NULL;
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

/* Makes a piece for each table that gets rows. */
static struct tl_error *shred_tables(struct gatherer *gatherer, struct shredder *shredder,
				     const struct batch *batch, struct row_piece **last)
{
	TRY(sort_into_tables(gatherer, shredder, batch));
	vector_each(gathered, &shredder->touched) {
		__auto_type picked = &shredder->picked[(*gathered)->index];
		struct event_table *table = &(*gathered)->table;
		struct column_data *rows = column_buffers_take(&shredder->buffers, table->columns);

		if (!rows)
			return error_no_memory();
		shred_runs(gatherer, &shredder->reader,
			   (struct picks){ batch, picked->items, picked->count }, rows);
		picked->count = 0;
		if (!(*last = piece_pack(table, rows)))
			return error_no_memory();
		last = &(*last)->next;
	}
	return NULL;
}

static struct tl_error *process(const struct job *job, void *worker, const struct batch *batch,
				struct text *out)
{
	struct gatherer *gatherer = container_of(job, struct gatherer, job);
	struct shredder *shredder = worker;
	struct shredded shredded = { batch };

	(void)out;
	row_reader_start(&shredder->reader, &gatherer->layouts);
	struct tl_error *error = row_reader_stop(
		&shredder->reader, shred_tables(gatherer, shredder, batch, &shredded.pieces));

	pthread_mutex_lock(&gatherer->lock);
	if (!error && !vector_push(&gatherer->shredded, shredded))
		error = error_no_memory();
	pthread_mutex_unlock(&gatherer->lock);
	if (error)
		pieces_free(shredded.pieces);
	return error;
}

static void free_shredder(struct job *job, const void *worker)
{
	struct shredder *shredder = (struct shredder *)worker;

	for (size_t i = 0; i < container_of(job, struct gatherer, job)->made.count; i++)
		vector_free(&shredder->picked[i]);
	vector_free(&shredder->touched);
	column_buffers_free(&shredder->buffers);
}

/* Names that clash are numbered, so they are given in an order that threads cannot change. */
static struct tl_error *enlist(struct gatherer *gatherer, struct gathered *gathered)
{
	if (!gathered || !(gathered->table.file_name = file_name_for(gatherer, gathered->class)))
		return error_no_memory();
	return vector_push(&gatherer->tables, gathered) ? NULL : error_no_memory();
}

static struct tl_error *end_group(struct gatherer *gatherer, struct waiting_group *group)
{
	TRY(groups_add(&gatherer->queue, group));
	gatherer->buffered -= group->size;
	*group = (struct waiting_group){ group->table, group->number + 1 };
	return NULL;
}

/* Takes the first of the list. */
static struct tl_error *take_piece(struct gatherer *gatherer, struct row_piece **pieces)
{
	struct row_piece *piece = *pieces;
	struct gathered *gathered = container_of(piece->table, struct gathered, table);
	struct waiting_group *group = &gathered->group;

	if (!gathered->table.file_name)
		TRY(enlist(gatherer, gathered));
	if (piece->size > INT32_MAX - group->size)
		return error_no_memory();
	*pieces = piece->next;
	piece->next = NULL;
	*(group->first ? &group->last->next : &group->first) = piece;
	group->last = piece;
	group->rows += piece->rows;
	group->size += piece->size;
	gatherer->buffered += piece->size;
	return group->rows >= GROUP_ROWS ? end_group(gatherer, group) : NULL;
}

static struct row_piece *claim_pieces(struct gatherer *gatherer, const struct batch *batch)
{
	struct row_piece *pieces = NULL;

	pthread_mutex_lock(&gatherer->lock);
	vector_each(shredded, &gatherer->shredded) {
		if (shredded->batch == batch) {
			pieces = shredded->pieces;
			*shredded = gatherer->shredded.items[--gatherer->shredded.count];
			break;
		}
	}
	pthread_mutex_unlock(&gatherer->lock);
	return pieces;
}

static struct waiting_group *largest_group(const struct gatherer *gatherer)
{
	struct waiting_group *largest = &gatherer->tables.items[0]->group;

	vector_each(other, &gatherer->tables) {
		if ((*other)->group.size > largest->size)
			largest = &(*other)->group;
	}
	return largest;
}

static struct tl_error *follow_up(const struct job *job, const struct batch *batch)
{
	struct gatherer *gatherer = container_of(job, struct gatherer, job);
	struct tl_error *error = groups_make_room(&gatherer->queue);
	struct row_piece *pieces = claim_pieces(gatherer, batch);

	while (!error && pieces)
		error = take_piece(gatherer, &pieces);
	pieces_free(pieces);
	while (!error && gatherer->buffered > gatherer->queue.format->memory)
		error = end_group(gatherer, largest_group(gatherer));
	return error;
}

static struct tl_error *catch_up(const struct job *job)
{
	return groups_write(&container_of(job, struct gatherer, job)->queue);
}

static struct tl_error *run(struct gatherer *gatherer, const struct export *export, bool is_stream)
{
	size_t classes = export->selection->session->class_count + 1;
	struct resources resources = export->resources;

	resources.threads = resources.threads ?: pool_cores();
	gatherer->queue.threads = (unsigned)MIN(resources.threads, MOST_THREADS);
	gatherer->job.worker_size =
		sizeof(struct shredder) + classes * sizeof(((struct shredder *)0)->picked[0]);
	TRY(row_layouts_init(&gatherer->layouts, export, &gatherer->job));
	gatherer->by_class = arena_alloc(&gatherer->arena, classes, sizeof(*gatherer->by_class));
	gatherer->by_name = arena_array(&gatherer->arena, struct gathered *, classes);
	if (!gatherer->by_class || !gatherer->by_name)
		return error_no_memory();
	TRY(row_layouts_group(&gatherer->layouts, gatherer->queue.format->unites));
	if (is_stream) {
		if (!(gatherer->only = row_only_class(&gatherer->layouts, export->selection)))
			return error_usage("a stream holds one table: choose one event with "
					   "--event, or name a folder with -o");
		TRY(enlist(gatherer, table_for(gatherer, gatherer->only)));
	}
	TRY(pipeline_run(&gatherer->job, export->selection, resources));
	vector_each(gathered, &gatherer->tables) {
		(*gathered)->group.ends_table = true;
		TRY(end_group(gatherer, &(*gathered)->group));
	}
	return groups_finish(&gatherer->queue);
}

struct tl_error *event_tables_gather(struct export *export, const struct table_format_ops *format,
				     void *context, bool is_stream)
{
	struct gatherer gatherer = {
		{ .process = process,
		  .follow_up = follow_up,
		  .catch_up = catch_up,
		  .collect = free_shredder },
		{ export, format, context, .lock = PTHREAD_MUTEX_INITIALIZER,
		  .changed = PTHREAD_COND_INITIALIZER },
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	struct tl_error *error = run(&gatherer, export, is_stream);

	export->losses = gatherer.job.losses;
	groups_free(&gatherer.queue);
	vector_each(shredded, &gatherer.shredded)
		pieces_free(shredded->pieces);
	vector_each(gathered, &gatherer.made) {
		pieces_free((*gathered)->group.first);
		text_free(&(*gathered)->table.index);
	}
	vector_free(&gatherer.shredded);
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
	return event_tables_gather(export, format, NULL, !export->destination->staged);
}
