/*
 * Two ways to teach the printer something. A helper is a function that print formats can call. A
 * special format replaces an event's own, and may call helpers that the kernel does not have.
 */
#pragma once

#include "tracepoint/print/context.h"

struct print_parser;

struct print_helper {
	const char *name;
	size_t least_arguments;
	/* For one that yields text. `call` is the EXPR_PRINTED. */
	void (*print)(struct print_context *context, const struct expr *call);
	/* Or for one that stands for another expression. NULL if the arguments do not fit. */
	const struct expr *(*build)(struct print_parser *parser,
				    const struct expr *const *arguments);
	/* Its text depends on more than its arguments, and so must not be remembered. */
	bool varies;
};

/* Of an event's special formats the first that compiles is used, else the event's own. */
struct special_format { /* NOLINT(clang-analyzer-optin.performance.Padding): ordered to be read */
	const char *system;
	const char *name;  /* NULL for every event of the system */
	unsigned dialects; /* a set of enum dialect */
	const char *format;
	enum {
		SPECIAL_PLUGIN = 1 << 0,     /* -N and -n turn it off */
		SPECIAL_PREFIX = 1 << 1,     /* the event's own format follows */
		SPECIAL_WHOLE_LINE = 1 << 2, /* the kernel adds neither the name nor a newline */
	} traits;
};

/* Both lists end with a zeroed entry, and either may be NULL. */
struct printer_family {
	const struct print_helper *helpers;
	const struct special_format *formats;
};

/* Ends with NULL. */
extern const struct printer_family *const printer_families[];
