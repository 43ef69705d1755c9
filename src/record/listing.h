/* What a kernel can trace, as `trace-cmd list` shows it. */
#pragma once

#include "record/tracing.h"

struct listing {
	bool events, systems, tracers, options, functions, instances, clocks, compressions;
	const char *event_pattern, *function_pattern;   /* regular expressions; or NULL */
	bool formats, print_formats, filters, triggers; /* of each event */
};

/* A listing that asks for nothing gets an overview. */
struct tl_error *listing_print(const struct listing *listing, struct text *out);
