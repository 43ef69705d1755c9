#include "output/rows/groups.h"

#include <unistd.h>

#include "base/pool.h"

/* Starting a thread costs more than writing less. */
#define LEAST_SHARED_WORK (256 * KIB)
/* What making a file costs, in bytes of rows. */
#define FILE_WORK (32 * KIB)

/* What it takes to write one group. It is kept for the next. */
struct group_writer {
	struct group_writer *next;
	struct column_buffers buffers;
	void *state;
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

static struct group_writer *writer_new(const struct table_format_ops *format)
{
	struct group_writer *writer = calloc(1, sizeof(*writer));

	if (writer && (writer->state = calloc(1, format->state_size)))
		return writer;
	free(writer);
	return NULL;
}

static void writer_free(struct group_writer *writer, const struct table_format_ops *format)
{
	column_buffers_free(&writer->buffers);
	format->free_state(writer->state);
	free(writer->state);
	free(writer);
}

static struct tl_error *encode(const struct group_queue *queue, struct group_writer *writer,
			       const struct row_piece *pieces, struct row_group *group)
{
	TRY(cancel_check(queue->export->resources.cancel));
	if (!pieces)
		return NULL;
	if (!writer ||
	    !(group->rows = column_buffers_take(&writer->buffers, group->table->columns)))
		return error_no_memory();
	group->state = writer->state;
	TRY(pieces_join(pieces, group->rows));
	return queue->format->encode(group);
}

/* Files are open only while they are written, as a trace may have thousands of tables. */
static struct tl_error *append(const struct group_queue *queue, const struct waiting_group *waiting,
			       const struct row_group *group)
{
	const struct destination *destination = queue->export->destination;
	struct event_table *table = group->table;
	bool has_file = destination && !table->is_stream;

	if (destination)
		table->file = destination->sink;
	if (has_file)
		TRY(destination_file(destination, table->file_name, &table->file));
	struct tl_error *error = group->rows ? queue->format->write(group) : NULL;

	table->written_rows += waiting->rows;
	if (!error && waiting->ends_table && queue->format->finish)
		error = queue->format->finish(table);
	if (has_file && close(table->file.fd) && !error)
		error = error_system("cannot write to %s", table->file.name);
	return error;
}

/* Groups are taken in order, so those that it waits for are with other threads already. */
static struct tl_error *write_group(struct group_queue *queue, struct group_writer *writer,
				    const struct waiting_group *waiting)
{
	struct event_table *table = waiting->table;
	struct row_group group = { table, .context = queue->context };
	struct tl_error *error = encode(queue, writer, waiting->first, &group);

	pieces_free(waiting->first);
	pthread_mutex_lock(&queue->lock);
	while (table->turn != waiting->number)
		pthread_cond_wait(&queue->changed, &queue->lock);
	pthread_mutex_unlock(&queue->lock);
	if (!error && !table->has_failed)
		error = append(queue, waiting, &group);
	table->has_failed |= error != NULL;
	return error;
}

/* Called with the lock, which it gives up meanwhile. */
static struct tl_error *write_next(struct group_queue *queue)
{
	struct waiting_group waiting = queue->groups.items[queue->taken++];
	struct group_writer *writer = queue->idle ?: writer_new(queue->format);

	if (queue->taken == queue->groups.count)
		queue->taken = queue->groups.count = 0;
	queue->idle = writer ? writer->next : NULL;
	pthread_mutex_unlock(&queue->lock);
	struct tl_error *error = write_group(queue, writer, &waiting);

	/* Each of its buffers stays as large as any table has needed it. */
	if (writer && column_buffers_capacity(&writer->buffers) / 2 >
			      queue->format->memory / queue->threads) {
		writer_free(writer, queue->format);
		writer = NULL;
	}
	pthread_mutex_lock(&queue->lock);
	if (writer) {
		writer->next = queue->idle;
		queue->idle = writer;
	}
	waiting.table->turn++;
	queue->size -= waiting.size;
	pthread_cond_broadcast(&queue->changed);
	return error;
}

struct tl_error *groups_add(struct group_queue *queue, const struct waiting_group *group)
{
	pthread_mutex_lock(&queue->lock);
	bool is_added = vector_push(&queue->groups, *group);

	queue->size += is_added ? group->size : 0;
	pthread_mutex_unlock(&queue->lock);
	return is_added ? NULL : error_no_memory();
}

struct tl_error *groups_write(struct group_queue *queue)
{
	struct tl_error *error = NULL;

	pthread_mutex_lock(&queue->lock);
	while (!error && !queue->error && queue->groups.count)
		error = write_next(queue);
	pthread_mutex_unlock(&queue->lock);
	return error;
}

struct tl_error *groups_make_room(struct group_queue *queue)
{
	struct tl_error *error = NULL;

	pthread_mutex_lock(&queue->lock);
	while (!error && queue->size > queue->format->memory) {
		if (queue->groups.count)
			error = write_next(queue);
		else
			pthread_cond_wait(&queue->changed, &queue->lock);
	}
	pthread_mutex_unlock(&queue->lock);
	return error;
}

static void help_finish(void *context, unsigned thread)
{
	struct group_queue *queue = context;
	struct tl_error *error = groups_write(queue);

	(void)thread;
	pthread_mutex_lock(&queue->lock);
	if (queue->error)
		error_free(error);
	else
		queue->error = error;
	pthread_mutex_unlock(&queue->lock);
}

struct tl_error *groups_finish(struct group_queue *queue)
{
	size_t count = queue->groups.count - queue->taken;
	bool is_little = queue->size + count * FILE_WORK < LEAST_SHARED_WORK;

	pool_run(is_little ? 1 : (unsigned)MIN(queue->threads, MAX(count, 1)), help_finish, queue);
	return queue->error;
}

void groups_free(struct group_queue *queue)
{
	for (size_t i = queue->taken; i < queue->groups.count; i++)
		pieces_free(queue->groups.items[i].first);
	for (struct group_writer *writer = queue->idle, *next; writer; writer = next) {
		next = writer->next;
		writer_free(writer, queue->format);
	}
	vector_free(&queue->groups);
}
