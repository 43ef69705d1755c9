/* The parts of what a trace says about its machine. */
#pragma once

#include "model/trace.h"

/* Each is empty if the trace does not say. */
struct uname_parts {
	struct span host, release, processor;
};

static inline struct uname_parts trace_uname(const struct trace *trace)
{
	struct span rest = span_of(trace->machine ? trace->machine : "");
	struct uname_parts parts;

	span_split(&rest, ' ');
	parts.host = span_split(&rest, ' ');
	parts.release = span_split(&rest, ' ');
	parts.processor = rest;
	return parts;
}
