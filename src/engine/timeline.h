/* Puts all traces on the clock of the first. */
#pragma once

#include "engine/session.h"

/* From the most trusted to the least. */
enum match {
	MATCH_FIRST,     /* it keeps its times */
	MATCH_SWITCHES,  /* estimated from the switches that both traces hold */
	MATCH_CLOCK,     /* both say how their times relate to `base` */
	MATCH_AS_STORED, /* as its own tool merges them, or as the user says */
	MATCH_NONE,
};

/* How one trace came onto the timeline. */
struct placement {
	enum match match;
	const struct trace *partner; /* which was there before */
	int64_t shift;               /* what was added to its times */
	enum clock_base base;
	uint64_t switches, error; /* see struct clock_estimate */
};

/* Shifts the instances, and fills the session's `placements`. Needs the traces numbered. */
struct tl_error *timeline_align(struct session *session);
/* A sentence without its full stop. */
void placement_describe(const struct placement *placement, struct text *out);
/* Whether one tracer wrote both in one run, as it did the traces of one folder. */
bool are_one_recording(const struct trace *a, const struct trace *b);
/* False only if what they say about their machines differs. */
bool may_be_same_machine(const struct trace *a, const struct trace *b);

/* The same, where a host and each of its guests count as different, whatever their names. */
static inline bool may_share_kernel(const struct trace *a, const struct trace *b)
{
	return a->host_id == b->host_id && (!a->host_id || a->id == b->id) &&
	       may_be_same_machine(a, b);
}
