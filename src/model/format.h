/* What a file format implements. Everything above the readers sees only this. */
#pragma once

#include "base/cancel.h"
#include "base/decompress.h"
#include "base/sink.h"
#include "model/activity.h"
#include "model/mapping.h"
#include "model/trace.h"

/* How many bytes from the start of a file `recognise` is shown. */
#define FORMAT_HEAD_SIZE 64

struct open_options {
	struct time_options time;
	const char *kallsyms; /* a file to take the kernel's symbols from */
	const char *formats;  /* a perf.data with those that another of its boot has lost */
	bool is_cut;          /* the file is known to end too early */
	/* Babeltrace's, for CTF traces. */
	int64_t clock_offset; /* in nanoseconds */
	bool force_correlate, intersect_streams;
	struct cancel *cancel; /* for the opening only; or NULL */
};

/* A position in one stream. Any thread may use it, one at a time. */
struct reader {
	const struct stream *stream;
	size_t chunk_size; /* how many bytes to take at once, where the format leaves a choice */
	/* By class index, or NULL for all. A reader may skip the others; see EVENT_AFTER_GAP. */
	const bool *wanted;
	int64_t reached; /* later events are no earlier than this; INT64_MIN until that is known */
	bool finished;
	/* Unless NULL, a format with a `tally` notes all times there, also of events that it skips.
	 */
	struct activity *activity;
	bool ends_in_gap; /* set by a read that skips damage after its events; see model/gaps.h */
};

/* Working memory that readers borrow from the thread they run on. Starts zeroed. */
struct reader_scratch {
	struct decompressor decompressor;
	byte_vector packed;
};

/* All that a stream holds, apart from side records. */
struct tally {
	bool is_done;
	uint64_t events, lost;
	struct time_span span;
	uint64_t *class_counts; /* by class index, set by the caller; or NULL */
};

/* Where events may be missing, although no event marks a loss. */
struct gap {
	int cpu;               /* UNKNOWN_ID for any */
	struct time_span span; /* without the instance's shift */
};

typedef VECTOR(struct gap) gap_vector;

struct trace_format {
	const char *name;
	const char *style; /* the name of the one that its own tool prints */
	/* Its own tool merges traces by their stored times; `link`, if any, checks the clocks. */
	bool merges_as_stored;
	/* This and `open` are NULL for a format that is never one file. */
	bool (*recognise)(struct span head);
	/*
	 * Takes over `input`. Sets `*trace` to one calloc() block that starts with the trace, also
	 * when it fails. Damage that leaves something to read goes to the trace's findings.
	 */
	struct tl_error *(*open)(struct input input, const struct open_options *options,
				 struct trace **trace);
	/* A folder that holds a file of this name and format stands for that file. May be NULL. */
	const char *file_in_folder;
	/*
	 * NULL for a format that is never a folder. Appends the traces that it finds, perhaps none,
	 * also when it fails. Their `input` has only a path.
	 */
	struct tl_error *(*open_folder)(const char *path, const struct open_options *options,
					trace_vector *traces);
	/*
	 * May be NULL. Runs once, when all traces are open, and may join those of its own that are
	 * parts of one. It leaves in `traces` only those that are still open, also when it fails.
	 */
	struct tl_error *(*link)(trace_vector *traces);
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
	/* Appends where the reader stands between two reads. False at a place that is hard to say.
	 */
	bool (*save)(struct reader *reader, struct text *out);
	/* Puts a fresh reader there. `saved` is aligned for any type. */
	struct tl_error *(*restore)(struct reader *reader, const void *saved);

	/* For a format that counts much faster than it puts in order. May be NULL, or leave
	 * `is_done` unset. */
	struct tl_error *(*tally)(const struct stream *stream, struct tally *tally);
	/* Appends them, in any order. It is asked only if there is damage or a count of losses. */
	struct tl_error *(*find_gaps)(const struct stream *stream, gap_vector *gaps);
	/* For events of ROLE_MAP in a process with `space`. A mapping of no use is left empty. */
	struct tl_error *(*describe_mapping)(const struct event *event,
					     const struct address_space *space,
					     struct mapping *mapping, bool *in_kernel);
	/* Frees what a reader holds. May be NULL. */
	void (*release)(struct reader *reader);

	/* Appends the payload of an event that is no tracepoint. NULL for "name=value" for each
	 * field. */
	void (*print_payload)(const struct event *event, struct text *out);
	/* May append such an event as the kernel prints it, name and all. May be NULL. */
	bool (*print_as_kernel)(const struct event *event, struct text *out);
	/* Of a trace with a `heading`: the event's lines, or nothing if an earlier one had them. */
	struct span (*source_of)(const struct event *event);
	/* The count of its clock that an event's time was made from. NULL if that is the time. */
	uint64_t (*cycles)(const struct event *event);
	/* Writes out an instance whose `is_text` is set. */
	struct tl_error *(*copy_text)(const struct instance *instance, const struct sink *sink);
};

/* NULL if there is no memory. */
struct reader *reader_new(const struct stream *stream, size_t chunk_size, const bool *wanted);

/* Takes the address of the pointer, to suit CLEANUP(). */
void reader_free(struct reader **reader);

static inline const struct trace_format *reader_format(const struct reader *reader)
{
	return reader->stream->instance->trace->format;
}

/* The format's own three, on the instance's shifted times. */
struct tl_error *reader_seek(struct reader *reader, struct reader_scratch *scratch, int64_t time);
struct tl_error *reader_read(struct reader *reader, struct reader_scratch *scratch,
			     struct chunk *chunk);
struct tl_error *stream_tally(const struct stream *stream, struct tally *tally);

typedef struct tl_error *chunk_visitor(void *context, const struct chunk *chunk);
/* Reads a whole stream by itself, on this thread. `wanted` and `visit` may be NULL. */
struct tl_error *stream_read_all(const struct stream *stream, size_t chunk_size, const bool *wanted,
				 chunk_visitor *visit, void *context);

static inline uint64_t event_cycles(const struct event *event)
{
	const struct trace_format *format = event->class->trace->format;

	return format->cycles ? format->cycles(event) : (uint64_t)event->time;
}

void reader_scratch_free(struct reader_scratch *scratch);
void chunk_free(struct chunk *chunk);
