/* The text of a tracefs "format" file, turned into fields. */
#pragma once

#include "model/class.h"

/* An event_class's `prepare`, for the class in a struct tracepoint. */
void event_format_prepare(struct event_class *class);
