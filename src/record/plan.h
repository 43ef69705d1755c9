/* What to trace, for each instance. A plan only holds wishes: record/setup.h checks and applies it.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"

/* One -e, with the -f and -R that follow it. */
struct event_request {
	const char *pattern; /* all, SYSTEM, EVENT or SYSTEM:EVENT, with globs */
	const char *filter;  /* or NULL */
	string_vector triggers;
	bool negated;  /* after -v */
	bool optional; /* the kernel may lack it */
};

/* A member that is zero was not asked for. */
struct instance_plan {
	const char *name;  /* "" for the top instance, and for an agent's */
	const char *agent; /* the argument of -A, for another machine's instance */
	const char *alias; /* what to call that machine */
	bool removed;      /* -v -B of `set`, or -B -d of `reset` */

	VECTOR(struct event_request) events;
	const char *tracer, *clock, *cpu_mask;
	string_vector functions, graph_functions, skipped_functions, options;
	VECTOR(uint64_t) pids;
	bool children, function_stacks;
	bool no_functions, no_functions_at_all; /* -d and -D */
	uint64_t buffer_kb, subbuffer_kb, graph_depth, cmdlines_size;
};

/* Starts zeroed. It points to the strings that it is given, and does not copy them. */
struct plan {
	VECTOR(struct instance_plan *) instances; /* in the order of their first mention */
	struct instance_plan *current;            /* the one that options now go to */
	bool negating;                            /* -v was seen since the last -B */
	bool ignore_missing;                      /* -i */
	bool follow_command;                      /* -F */
	bool all_instances;                       /* -a */
	string_vector command;                    /* ends with a NULL that is not counted */
	struct arena arena;
};

/* Makes the instance of this name the current one, as -B does. "" is the top one. */
struct tl_error *plan_switch(struct plan *plan, const char *name);
/* Makes a new instance on another machine the current one, as -A does. */
struct tl_error *plan_add_agent(struct plan *plan, const char *address);
/* Makes sure that there is a current instance: the top one, if none was named. */
struct tl_error *plan_begin(struct plan *plan);

/* These go to the current instance. */
struct tl_error *plan_add_event(struct plan *plan, const char *pattern);
struct tl_error *plan_add_preset(struct plan *plan, const char *name);

/* Whether it asks for an event or a tracer. */
bool instance_plan_traces(const struct instance_plan *instance);
/* Refuses what makes no sense on any kernel. Only `amending` may trace nothing. */
struct tl_error *plan_check(const struct plan *plan, bool amending);
struct tl_error *error_stacks_everywhere(void);
/* Appends the options that ask trace-cmd's agent or ours for `instance`. The plan owns the words.
 */
struct tl_error *plan_words(struct plan *plan, const struct instance_plan *instance,
			    string_vector *words);

void plan_free(struct plan *plan);
