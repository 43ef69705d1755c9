/* Feeds events to those who pair them for the analyses, and puts their spans into lanes. */
#pragma once

#include "index/lanes/store.h"

struct tracker;

/* Call tracker_free() whatever this returns. */
struct tl_error *tracker_new(struct lane_store *store, struct scan *scan, struct tracker **tracker);
void tracker_free(struct tracker *tracker);

/* Whether a class tells which process a thread is in, and the selection asks for that. */
static inline bool tracker_needs_process(const struct selection *selection,
					 const struct event_class *class)
{
	return selection->pids.ids.count && threads_want(NULL, class);
}

/* Takes all events, and draws what is selected. The scan must know of every loss that begins before
 * the batch's end. */
struct tl_error *tracker_follow(struct tracker *tracker, const struct batch *batch);
/* Adds the spans that last to the end. */
struct tl_error *tracker_finish(struct tracker *tracker);
