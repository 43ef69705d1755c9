/* A kind of event. A trace has thousands and uses few, so the details are worked out on demand. */
#pragma once

#include "base/once.h"
#include "model/field.h"
#include "model/role.h"

struct event_class {
	const char *system; /* "" if the tracer has no such grouping */
	const char *name;
	struct trace *trace;
	uint32_t index;  /* in trace->classes */
	uint32_t number; /* among the classes of all traces that are read together */
	enum role role;
	bool is_tracepoint; /* it is the start of a struct tracepoint */
	/* Fills in what follows. Runs once, with the trace's lock held. */
	void (*prepare)(struct event_class *class);
	atomic_bool prepared;

	uint32_t least_size; /* of a payload that holds all fixed integers */
	size_t field_count;
	const struct field *fields;
	/* NULL where the event lacks one. */
	const struct field *parts[PARTS];
};

void class_prepare_now(const struct event_class *class);

/* The classes of delivered events are always prepared. */
static inline void class_prepare(const struct event_class *class)
{
	if (!once_done(&class->prepared))
		class_prepare_now(class);
}

/* Prepares the class. NULL if it has no such field. */
const struct field *class_field(const struct event_class *class, struct span name);
/* The same, for use inside `prepare`. */
const struct field *class_find_field(const struct event_class *class, struct span name);

/* By system, then by name. */
int class_compare(const struct event_class *a, const struct event_class *b);

/* "system:name", or the name alone if it has no system. */
void class_print_name(const struct event_class *class, struct text *out);

/* Whether the class stands for something that the reader noticed, not for a recorded event. */
static inline bool class_is_remark(const struct event_class *class)
{
	return class->role == ROLE_LOSS || class->role == ROLE_UNREADABLE;
}

/* 0 if the event lacks the part. */
static ALWAYS_INLINE uint64_t event_part(const struct event *event, enum part part)
{
	return field_integer_or(event->class->parts[part], event, 0);
}
