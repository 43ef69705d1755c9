/*
 * The latencies of `trace-cmd report -w`: from the last wake-up that the report shows to the task's
 * next switch-in, whatever the task was doing.
 */
#pragma once

#include "model/trace.h"

struct wakeup_totals {
	uint64_t count, sum;
	struct wakeup_case {
		uint64_t latency;
		int64_t time;
	} longest, shortest;
};

/* Starts zeroed. */
struct wakeup_timer {
	struct wakeup_totals all, real_time;
	struct map pending; /* by trace and thread */
	uint64_t losses;
	struct arena arena;
};

/* Sets `has_result` in the note of each switch, and if it ends a wait, `duration`. */
struct tl_error *wakeup_timer_follow(struct wakeup_timer *timer, struct batch *batch);
void wakeup_timer_free(struct wakeup_timer *timer);
