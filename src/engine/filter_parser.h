/* The expression part of a filter. It is parsed once for each event that it applies to. */
#pragma once

#include "base/lexer.h"
#include "engine/filter.h"

struct filter_parser {
	const struct filter_spec *spec;
	struct filter_store *store;
	const struct event_class *class;
	struct lexer lexer;
	unsigned nesting;
	bool regrouped;  /* "a || b && c" was read as trace-cmd does, not as C would */
	bool mismatched; /* in this class, it compares a number with text */
	struct tl_error *error;
};

struct tl_error *filter_parse(struct filter_parser *parser, struct span source,
			      const struct expr **test);
/* Whether the name stands for something in events of this class. */
bool filter_knows_name(const struct event_class *class, struct span name);
