#include "model/format.h"

#include "base/wide.h"

struct reader *reader_new(const struct stream *stream, size_t chunk_size, const bool *wanted)
{
	struct reader *reader = calloc(1, stream->instance->trace->format->reader_size);

	if (reader)
		*reader = (struct reader){ stream, chunk_size, wanted, INT64_MIN, false };
	return reader;
}

void reader_free(struct reader **reader)
{
	if (*reader && reader_format(*reader)->release)
		reader_format(*reader)->release(*reader);
	free(*reader);
	*reader = NULL;
}

struct tl_error *reader_seek(struct reader *reader, struct reader_scratch *scratch, int64_t time)
{
	int64_t back = (int64_t) - (uint64_t)reader->stream->instance->shift;

	return reader_format(reader)->seek(reader, scratch,
					   time == INT64_MAX ? time : add_saturating(time, back));
}

struct tl_error *reader_read(struct reader *reader, struct reader_scratch *scratch,
			     struct chunk *chunk)
{
	int64_t shift = reader->stream->instance->shift;

	TRY(reader_format(reader)->read(reader, scratch, chunk));
	for (size_t i = 0; shift && i < chunk->events.count; i++)
		chunk->events.items[i].time = add_saturating(chunk->events.items[i].time, shift);
	return NULL;
}

struct tl_error *stream_tally(const struct stream *stream, struct tally *tally)
{
	const struct trace_format *format = stream->instance->trace->format;

	tally->span = EMPTY_SPAN;
	if (format->tally)
		TRY(format->tally(stream, tally));
	if (tally->events) {
		tally->span.first = add_saturating(tally->span.first, stream->instance->shift);
		tally->span.last = add_saturating(tally->span.last, stream->instance->shift);
	}
	return NULL;
}

struct tl_error *stream_read_all(const struct stream *stream, size_t chunk_size, const bool *wanted,
				 chunk_visitor *visit, void *context)
{
	CLEANUP(reader_scratch_free) struct reader_scratch scratch = { 0 };
	CLEANUP(chunk_free) struct chunk chunk = { 0 };
	CLEANUP(reader_free) struct reader *reader = reader_new(stream, chunk_size, wanted);

	if (!reader)
		return error_no_memory();
	while (!reader->finished) {
		TRY(reader_read(reader, &scratch, &chunk));
		TRY(visit ? visit(context, &chunk) : NULL);
	}
	return NULL;
}

void reader_scratch_free(struct reader_scratch *scratch)
{
	decompressor_free(&scratch->decompressor);
	vector_free(&scratch->packed);
}

void chunk_free(struct chunk *chunk)
{
	vector_free(&chunk->events);
	vector_free(&chunk->bytes);
	vector_free(&chunk->stacks);
	arena_free(&chunk->copies);
}
