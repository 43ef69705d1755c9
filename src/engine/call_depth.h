/* How deep in calls one CPU is, for indenting. Starts zeroed. */
#pragma once

#include "base/intern.h"
#include "model/trace.h"

struct call_stack {
	VECTOR(uintptr_t) calls; /* by depth: a function's name, or its address */
	int32_t depth;
};

/* The names of a trace's functions, as pointers that are equal when the names are. */
struct function_names {
	struct map by_address;
	struct intern_table strings;
};

void function_names_free(struct function_names *names);

/* The function tracer records no depth. This guesses it from callers' names, as trace-cmd does. */
struct tl_error *guess_call_depth(struct call_stack *stack, struct function_names *names,
				  const struct event *event, int32_t *depth);

/* Adds a call that was guessed with other `function_names`. False if there is no memory. */
bool call_stack_adopt(struct call_stack *stack, struct function_names *names, const char *call);

/* Follows function_graph's entries and exits, and marks an exit whose entry was not seen. */
struct tl_error *follow_graph(struct call_stack *stack, struct event *event);
