/* Gives ftrace's stacks, which are events of their own, to the events that they were taken for. */
#pragma once

#include "base/error.h"
#include "model/trace.h"

/* Whether it may have stacks that are events of their own. */
bool trace_has_stack_events(const struct trace *trace);

/*
 * For those who keep stacks as events: whether to keep an event that by itself `is_kept` or not.
 * Takes each event of a CPU in turn, with the same `*owners`, which is 0 at first.
 */
bool stack_owners_keep(uint8_t *owners, const struct event *event, bool is_kept);

/*
 * Finds the owners of the stacks in `chunk` and at the start of `next`, which follows it in its
 * stream. Only classes that are `wanted`, by number, take stacks. Removes the stacks so taken.
 */
struct tl_error *stack_owners_find(struct chunk *chunk, struct chunk *next, const bool *wanted);
/* Packs the stacks into the events that are left after filtering, for their way through the merge.
 */
void stack_owners_pack(struct chunk *chunk);
/* Makes an event with EVENT_HAS_STACKS whole again. */
const struct attached_stacks *stack_owners_unpack(struct event *event);
