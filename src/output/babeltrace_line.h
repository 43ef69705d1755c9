/* What follows the time in a line of babeltrace2. */
#pragma once

#include "formats/ctf/print.h"
#include "model/trace.h"
#include "output/babeltrace.h"

/* Which values are printed with their names. */
enum babeltrace_name {
	NAME_HEADER = 1 << 0,
	NAME_SCOPE = 1 << 1,
	NAME_CONTEXT = 1 << 2,
	NAME_PAYLOAD = 1 << 3,
};

struct babeltrace_layout {
	unsigned names;
	unsigned fields; /* of the trace and the class, in front of the event's name */
};

struct tl_error *babeltrace_layout_parse(const struct babeltrace_options *options,
					 struct babeltrace_layout *layout);
/* The rest of the line for a class of CTF events. NULL if there is no memory. */
const struct ctf_program *babeltrace_line_compile(struct babeltrace_layout layout,
						  const struct event_class *class,
						  struct arena *arena);
/* The same for an event of another format. */
void babeltrace_print_foreign(struct babeltrace_layout layout, const struct event *event,
			      const char *task_name, struct text *out);
