/* Any table as an ArrowArrayStream. */
#include <errno.h>

#include "api/result.h"

struct table_stream {
	tl_table *table;
	size_t next; /* row of cells, or batch */
	struct event_scan *scan;
	struct tl_error *error; /* which ends the stream */
	struct text message;    /* its text as UTF-8, which a path need not be */
};

/* Arrow asks for it, and Polars panics at a message that is not. */
static struct tl_error *in_utf8(const struct tl_error *error)
{
	CLEANUP(text_free) struct text message = { 0 };

	text_utf8(&message, span_of(error->message));
	return text_error(&message) ?: error_copy(error, text_since(&message, 0));
}

/* Takes over `error`, which may be NULL. */
static int status_after(struct table_stream *own, struct tl_error *error)
{
	if (error && !own->error)
		own->error = in_utf8(error);
	error_free(error);
	if (!own->error)
		return 0;
	return own->error->kind == ERROR_CANCELLED ? ECANCELED :
	       own->error->kind == ERROR_USAGE     ? EINVAL :
	       own->error->number                  ?:
						     EIO;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
	struct table_stream *own = stream->private_data;
	struct tl_error *error = tl_table_schema(own->table, out);

	return error ? status_after(own, error) : 0;
}

static struct tl_error *export_next(struct table_stream *own, struct ArrowArray *out)
{
	const tl_table *table = own->table;
	struct arrow_batch *batch = NULL;

	if (own->next < table->batches.count)
		return arrow_batch_export(table->batches.items[own->next++], out);
	if (table->source && !own->scan)
		TRY(event_scan_start(table, &own->scan));
	if (table->source)
		TRY(event_scan_next(own->scan, &batch));
	else if (table->cells && own->next < table->cells->rows.count)
		TRY(cells_to_batch(table, &own->next, &batch));
	struct tl_error *error = batch ? arrow_batch_export(batch, out) : NULL;

	arrow_batch_release(batch);
	return error;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
	struct table_stream *own = stream->private_data;

	*out = (struct ArrowArray){ 0 };
	return status_after(own, own->error ? NULL : export_next(own, out));
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
	struct table_stream *own = stream->private_data;

	if (own->error && !own->message.size) {
		text_utf8(&own->message, span_of(own->error->message));
		text_char(&own->message, '\0');
	}
	return own->error && !own->message.failed ? own->message.data : NULL;
}

static void release(struct ArrowArrayStream *stream)
{
	struct table_stream *own = stream->private_data;

	event_scan_free(own->scan);
	tl_table_free(own->table);
	error_free(own->error);
	text_free(&own->message);
	free(own);
	stream->release = NULL;
}

tl_error *tl_table_stream(tl_table *table, struct ArrowArrayStream *stream)
{
	struct table_stream *own = calloc(1, sizeof(*own));

	*stream = (struct ArrowArrayStream){ 0 };
	if (!own)
		return error_no_memory();
	own->table = table;
	reference_add(&table->owner->references);
	*stream = (struct ArrowArrayStream){ get_schema, get_next, get_last_error, release, own };
	return NULL;
}

const tl_error *tl_stream_error(const struct ArrowArrayStream *stream)
{
	return stream->release == release ? ((struct table_stream *)stream->private_data)->error :
					    NULL;
}
