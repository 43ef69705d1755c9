/*
 * Spans of time as rows. Each source makes them once, for its own analysis, for the profile and for
 * SQL. (In this code a "span" is a piece of text.)
 */
#pragma once

#include "analysis/scan.h"
#include "model/table.h"

/* Every source's columns start with these. */
enum interval_column {
	INTERVAL_START,
	INTERVAL_END,
	INTERVAL_DURATION,
	INTERVAL_CPU,
	INTERVAL_PID,
	INTERVAL_TID,
	INTERVAL_COMM,
	INTERVAL_NAME,
	INTERVAL_OWN,
};

/* clang-format off */
#define INTERVAL_COLUMNS \
	{ "start_ns", COLUMN_TIME }, { "end_ns", COLUMN_TIME, COLUMN_DETAIL }, \
	{ "duration_ns", COLUMN_DURATION }, { "cpu", COLUMN_ID }, \
	{ "pid", COLUMN_ID, COLUMN_DETAIL }, { "tid", COLUMN_ID }, { "comm", COLUMN_TEXT }, \
	{ "name", COLUMN_TEXT }
/* clang-format on */

/* Events that made no span. Only those that are selected count. */
struct unpaired {
	uint64_t starts, stops;
	uint64_t across_losses; /* pairs */
};

struct opening;

struct interval_sink {
	/* A row and its texts last only for the call. */
	struct tl_error *(*take)(struct interval_sink *sink, const struct cell *row);
	struct unpaired unpaired; /* the source adds to it */
	/* May be NULL. Gets each start that still waits when the pass ends. */
	void (*take_unfinished)(struct interval_sink *sink, const struct opening *start);
};

/* The pass of a source, which may be fed beside other work. Starts zeroed. */
struct interval_follower {
	struct pass pass;
	void (*free)(void *state);
};

/* It gives the selected spans as they end. `settings` are the source's own, or NULL. */
struct interval_source {
	const char *name;
	const struct column *columns;
	size_t column_count;
	/* Call interval_follower_free() whatever this returns. */
	struct tl_error *(*follow)(struct scan *scan, const void *settings,
				   struct interval_sink *sink, struct interval_follower *follower);
	const char *record; /* the options of `record` that capture its events */
	/* In place of `follow`, for one that needs more than a pass. */
	struct tl_error *(*run)(struct scan *scan, const void *settings,
				struct interval_sink *sink);
};

struct tl_error *interval_source_run(const struct interval_source *source, struct scan *scan,
				     const void *settings, struct interval_sink *sink);
/* In one pass. No two of them want the same event. */
struct tl_error *interval_followers_run(struct scan *scan,
					const struct interval_follower *followers, size_t count);
void interval_follower_free(struct interval_follower *follower);

extern const struct interval_source state_source, irq_source, syscall_source, block_source,
	call_source;
/* All that need no settings. */
#define INTERVAL_SOURCES 5
extern const struct interval_source *const interval_sources[INTERVAL_SOURCES];
