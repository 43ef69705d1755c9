/* What the numbers in a switch or a wake-up mean, whatever the kernel and tracer. */
#pragma once

#include "model/trace.h"

#define UNKNOWN_PRIORITY INT16_MIN
#define FIRST_NORMAL_PRIORITY 100

enum switch_reason {
	LEFT_RUNNABLE,
	LEFT_ASLEEP,
	LEFT_BLOCKED, /* uninterruptibly */
	LEFT_DEAD,
};

enum switch_reason switch_reason(const struct event *event);
/* Whether its states have the numbers from before Linux 4.14. */
bool switch_has_old_states(const struct event_class *class);

/* On the kernel's scale. LTTng, whose classes have no system, counts from the first normal one. */
static inline int16_t switch_priority(const struct event *event, enum part part)
{
	if (!event->class->parts[part])
		return UNKNOWN_PRIORITY;
	return (int16_t)(event_part(event, part) +
			 (*event->class->system ? 0 : FIRST_NORMAL_PRIORITY));
}

/* Old kernels also report attempts to wake a task that is awake. */
static inline bool wake_failed(const struct event *event)
{
	return !field_integer_or(event->class->parts[PART_RESULT], event, 1);
}
