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

/* The rest of the line for a class of CTF events, in two parts. */
struct babeltrace_line {
	const struct ctf_program *of_packet, *of_event;
};

struct tl_error *babeltrace_layout_parse(const struct babeltrace_options *options,
					 struct babeltrace_layout *layout);
/* False if there is no memory. */
bool babeltrace_line_compile(struct babeltrace_layout layout, const struct event_class *class,
			     struct arena *arena, struct babeltrace_line *line);
/* The same for an event of another format. */
void babeltrace_print_foreign(struct babeltrace_layout layout, const struct event *event,
			      const char *task_name, struct text *out);
