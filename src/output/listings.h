/* What trace-cmd report can print instead of the events. */
#pragma once

#include "engine/selection.h"

/* The first that is set is printed. */
struct listing_options {
	bool page_size, byte_order, formats;
	const char *format_pattern; /* "REGEX" or "SYSTEM:EVENT" */
	bool symbols, constant_strings, event_names;
	bool cpus, first_event, last_event;
	bool statistics, machine, recorder;
	bool filters;
};

/* Sets `*listed` unless nothing is asked for. */
struct tl_error *print_listing(const struct listing_options *options,
			       const struct selection *selection, bool nanoseconds,
			       struct text *out, bool *listed);

/* Lists the events that are printed as bare fields, with the reason, and counts them. */
struct tl_error *list_unprintable(struct trace *trace, bool no_plugins, struct text *out,
				  size_t *count);
