/* The public handles for events, classes and fields are the model's own structures. */
#pragma once

#include "api/handle.h"

static inline const struct event *event_of(const tl_event *event)
{
	return (const struct event *)event;
}

static inline const struct event_class *class_of(const tl_class *type)
{
	return (const struct event_class *)type;
}

static inline const struct field *field_of(const tl_field *field)
{
	return (const struct field *)field;
}

/* Exactly: by "name" or "system:name". */
bool class_is_called(const struct event_class *class, struct span name);
