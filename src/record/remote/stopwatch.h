/*
 * Reads a trace clock. Most have no system call, so it writes markers into an instance of its own
 * and reads their times back afterwards.
 */
#pragma once

#include "record/tracing.h"

/* Starts zeroed. */
struct stopwatch {
	struct tracing_dir dir;
	bool is_made;
	int marker, pipe;
	struct text lines;
};

/* Call stopwatch_close() whatever this returns. */
struct tl_error *stopwatch_open(struct stopwatch *watch, const struct tracing_dir *top,
				const char *clock);
void stopwatch_mark(const struct stopwatch *watch, size_t number);
/* The times of the marks since the last call, by number. A mark that is missing has 0. */
struct tl_error *stopwatch_collect(struct stopwatch *watch, uint64_t *times, size_t count);
void stopwatch_close(struct stopwatch *watch);
