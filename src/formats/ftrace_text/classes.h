/* The classes of events that have a message, with the fields that their messages turn out to have.
 */
#pragma once

#include "formats/ftrace_text/file.h"
#include "formats/ftrace_text/message.h"

struct column {
	struct span name;
	unsigned traits;
};

struct text_class {
	struct event_class class;
	const struct form *forms;
	VECTOR(struct column) columns;
	bool has_arguments; /* of a system call */
	bool is_print;      /* a message from trace_printk() or trace_marker */
	bool has_prose;     /* so the whole message is a field too */
};

/* The class of an event's line, or NULL. With `may_add`, only if there are too many. */
struct tl_error *text_class_for(struct text_file *file, const struct line *line, bool may_add,
				struct text_class **class);
/* Takes note of the fields in the first line of a message. */
struct tl_error *text_class_learn(struct text_file *file, struct text_class *class,
				  struct span text);
/* After the survey: makes the fields, and adds the class to the trace. */
struct tl_error *text_class_finish(struct text_file *file, struct text_class *class);

/* For struct trace_format. */
void text_print_payload(const struct event *event, struct text *out);
bool text_print_as_kernel(const struct event *event, struct text *out);
