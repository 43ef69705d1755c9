/* Puts the events of many streams in time order, with a loser tree. */
#pragma once

#include "base/error.h"
#include "model/trace.h"

/* The events of one stream that are at hand. Empty only when the stream has ended. */
struct run {
	struct event *next, *end;
};

struct merge {
	size_t count;
	struct run *runs;
	/* The overall winner, then for each inner node the one that lost there. */
	uint64_t *tree;
	int64_t base; /* the time that keys count from */
	bool started;
	bool has_bursts; /* of late, a run has tended to give many events in a row */
	bool is_coarse;  /* whole runs take turns, so only each stream's own order is kept */
	/* Gives a run its next events, or leaves it empty. May set `*pause` to end the batch. */
	struct tl_error *(*refill)(void *context, size_t index, struct run *run, bool *pause);
	void *context;
};

/* Needs `count`, `refill` and `context` set. Call merge_free() whatever this returns. */
struct tl_error *merge_init(struct merge *merge);
void merge_free(struct merge *merge);

/* Copies up to `capacity` events. Gives none only when all runs have ended. */
struct tl_error *merge_take(struct merge *merge, struct event *events, size_t capacity,
			    size_t *count);

/* The event that comes next from that instance and stream, where NULL means any. Or NULL. */
struct event *merge_peek(const struct merge *merge, const struct instance *instance,
			 const struct stream *stream);
