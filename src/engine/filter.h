/* trace-cmd's filter language, "EVENTS: EXPRESSION", for every format. */
#pragma once

#include "base/pattern.h"
#include "engine/session.h"
#include "model/expr.h"

#define ALL_TRACES (-1)

struct filter_spec {
	const char *text;
	bool negated;
	/* Given with -F: && and || have one rank, and a field that no event has is only noted. */
	bool as_trace_cmd;
	int trace; /* the `argument` of those that it is for, or ALL_TRACES */
};

/* What compiled filters point into. Starts zeroed. */
struct filter_store {
	struct arena arena;
	struct map patterns; /* by where in a filter's text they stand */
	bool needs_names;    /* a filter asks for the task's name */
};

/*
 * Sets the entry of `tests` for each event that the filter names, and leaves the others alone.
 * An event without an expression gets the constant 1.
 */
struct tl_error *filter_compile(const struct filter_spec *spec, const struct session *session,
				struct filter_store *store, const struct expr **tests);
void filter_store_free(struct filter_store *store);

/* A compiled test as text, with all its grouping shown. */
void filter_describe(const struct expr *test, struct text *out);
