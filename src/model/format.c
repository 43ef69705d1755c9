#include "model/format.h"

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

void reader_scratch_free(struct reader_scratch *scratch)
{
	decompressor_free(&scratch->decompressor);
	vector_free(&scratch->packed);
}

void chunk_free(struct chunk *chunk)
{
	vector_free(&chunk->events);
	vector_free(&chunk->bytes);
}
