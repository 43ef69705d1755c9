/* What a file format implements. Everything above the readers sees only this. */
#pragma once

#include "base/decompress.h"
#include "base/sink.h"
#include "model/trace.h"

/* How many bytes from the start of a file `recognise` is shown. */
#define FORMAT_HEAD_SIZE 64

struct open_options {
	struct time_options time;
	const char *kallsyms; /* a file to take the kernel's symbols from */
};

/* A position in one stream. Any thread may use it, one at a time. */
struct reader {
	const struct stream *stream;
	size_t chunk_size; /* how many bytes to take at once, where the format leaves a choice */
	/* By class index, or NULL for all. A reader may skip the others; see EVENT_AFTER_GAP. */
	const bool *wanted;
	int64_t reached; /* later events are no earlier than this; INT64_MIN until that is known */
	bool finished;
};

/* Working memory that readers borrow from the thread they run on. Starts zeroed. */
struct reader_scratch {
	struct decompressor decompressor;
	byte_vector packed;
};

struct trace_format {
	const char *name;
	bool (*recognise)(struct span head);
	/*
	 * Takes over `input`. Sets `*trace` to one calloc() block that starts with the trace, also
	 * when it fails. Damage that leaves something to read goes to the trace's findings.
	 */
	struct tl_error *(*open)(struct input input, const struct open_options *options,
				 struct trace **trace);
	/* Frees what the format added to the trace. */
	void (*close)(struct trace *trace);

	/* The size of the format's own reader, which starts with a struct reader and then zeros. */
	size_t reader_size;
	/* Moves a fresh reader to shortly before `time`, and never past the stream's last event. */
	struct tl_error *(*seek)(struct reader *reader, struct reader_scratch *scratch,
				 int64_t time);
	/* Replaces the chunk's content with the next events, perhaps none, or sets `finished`. */
	struct tl_error *(*read)(struct reader *reader, struct reader_scratch *scratch,
				 struct chunk *chunk);

	/* Writes out an instance whose `is_text` is set. */
	struct tl_error *(*copy_text)(const struct instance *instance, const struct sink *sink);
};

/* Free it with free(). NULL if there is no memory. */
struct reader *reader_new(const struct stream *stream, size_t chunk_size, const bool *wanted);

static inline const struct trace_format *reader_format(const struct reader *reader)
{
	return reader->stream->instance->trace->format;
}

void reader_scratch_free(struct reader_scratch *scratch);
void chunk_free(struct chunk *chunk);
