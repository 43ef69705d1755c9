/* What an event's print format makes of single fields. */
#pragma once

#include "tracepoint/print/program.h"

/* Starts zeroed, which is a format that shows nothing. */
struct own_format {
	struct print_parser parser;
	piece_vector pieces;
};

/* `class` is a tracepoint. A format that cannot be parsed shows nothing. */
void own_format_parse(struct own_format *format, const struct event_class *class,
		      struct arena *arena);
void own_format_free(struct own_format *format);

/*
 * Prints the name that the field's number stands for: a state, flags, a function or a constant
 * string; for trace_printk's arguments, the message. NULL if the format shows no such name.
 */
const struct print_op *symbolic_program(struct own_format *format, const struct field *field);
/* Prints `label`, then the field as trace-cmd report -R does. NULL if there is no memory. */
const struct print_op *raw_field_program(struct own_format *format, const struct field *field,
					 struct span label, bool *is_number);
