/* The traces that are read together. Starts zeroed. */
#pragma once

#include "model/format.h"

struct session {
	trace_vector traces;
	int argument_count;
	struct arena arena;
	struct session_archive *archives;
	/* Once linked. Of events with equal times, those of the earlier stream come first. */
	VECTOR(const struct stream *) streams;
	size_t class_count;
	struct placement *placements; /* by trace index */
};

/* Opens a file, or all traces in a folder or an archive. */
struct tl_error *session_add(struct session *session, const char *path,
			     const struct open_options *options);
/* Call it after the last trace is added. Numbers streams and classes; pairs hosts and guests;
 * puts all on one timeline. */
struct tl_error *session_link(struct session *session);
/* Before they are shown: puts archives' names into the findings, and into the error that it takes
 * over. */
struct tl_error *session_hide_temporary_paths(struct session *session, struct tl_error *error);
void session_free(struct session *session);

/* The times of a stream's first and last event, found without reading what lies between. */
struct tl_error *stream_span(const struct stream *stream, struct time_span *span);
struct tl_error *trace_span(const struct trace *trace, struct time_span *span);
/* The same over the streams whose `included` entry is true, or over all if it is NULL. */
struct tl_error *session_span(const struct session *session, const bool *included,
			      struct time_span *span);
/* That of the first instance with events. */
enum clock_unit session_unit(const struct session *session);
