/* Takes an event's message apart into named values. */
#pragma once

#include "base/arena.h"
#include "formats/ftrace_text/scan.h"

#define MAX_VALUES 64

/* How a value is written. The letters are those of a form's template. */
enum notation {
	NOTATION_UNKNOWN = 0, /* the values of the whole file decide */
	NOTATION_TEXT = 's',
	NOTATION_DECIMAL = 'd', /* or hexadecimal after "0x" */
	NOTATION_HEX = 'x',
	NOTATION_SIGNED_HEX = 'r',
	NOTATION_DEVICE = 'v',      /* "8,16" */
	NOTATION_HANDLED = 'h',     /* "handled" or "unhandled" */
	NOTATION_STATE = 't',       /* a task's, in the kernel's letters */
	NOTATION_SHORT_STATE = 'T', /* in those of trace-cmd's short form */
};

struct value {
	struct span name, text;
	enum notation notation;
};

/* One way in which a well-known event is printed. */
struct form {
	struct form_step *steps;
	size_t step_count;
	struct span ending;
	bool is_short; /* the kernel prints it otherwise */
	const struct form *next;
};

struct message {
	struct value values[MAX_VALUES];
	size_t count;
	const struct form *form; /* that fitted, or NULL */
	bool has_prose;          /* there is text that belongs to no value */
};

/* `template` is like "{comm:s}:{pid:d}", and must last. NULL if there is no memory. */
struct form *form_compile(struct arena *arena, const char *template);

/* By the first of `forms` that fits, else as "name=value name=value". */
void message_split(struct message *message, struct span text, const struct form *forms);
/* "name: value, name: value" */
void message_split_arguments(struct message *message, struct span text);
bool message_starts_with_value(struct span text);
