/*
 * Builds the timeline's lanes from the index's pass. Any thread may look at them meanwhile.
 *
 * A tracer marks a loss too late for what was paired before the mark. So from the first loss on,
 * the pass only counts events and finds the other losses, and a second one makes the spans afresh.
 *
 * A selection picks spans, never their evidence. If it tests events, the index's pass only counts
 * those that it keeps, and the first pass for the spans is one of its own.
 */
#pragma once

#include "index/index.h"
#include "index/lanes/store.h"

struct lanes;

/* Call lanes_free() whatever this returns, but after index_free(). */
struct tl_error *lanes_new(const struct selection *selection, struct resources resources,
			   struct lanes **lanes);
void lanes_free(struct lanes *lanes);
/* For index_start(). */
struct index_listener *lanes_listener(struct lanes *lanes);

/* If the id is that of a field's lane, sees to it that it is built. Not while a view is open. */
struct tl_error *lanes_request(struct lanes *lanes, struct span id);

/* Nothing changes while one is open, so keep it short. */
struct lanes_view {
	struct lanes *lanes;
	struct index *index;
	const struct lane_store *store; /* has no lanes and no machines until the pass begins */
	bool is_complete;               /* but for the lanes that are pending */
	const char *error;              /* why lanes are missing; or NULL */
};

struct lanes_view lanes_view_open(struct lanes *lanes, struct index *index);
/* Lets the passes go on for a moment. Lanes and labels stay, but may gain or lose rows. */
void lanes_view_yield(const struct lanes_view *view);
void lanes_view_close(struct lanes_view *view);
