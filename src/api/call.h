/* One piece of work on a trace: its options, its selection and the thread that does it. */
#pragma once

#include "api/options.h"
#include "api/relay.h"

/* Starts zeroed, and must not move. */
struct call {
	tl_trace *trace;
	struct reading reading;  /* its inputs and session are borrowed from the trace */
	struct time_span bounds; /* from "begin-ns" and "end-ns" */
	struct relay relay;
	struct tl_error *(*work)(struct call *call);
};

/* For a struct time_span. */
extern const struct option_spec bound_options[];

/*
 * Applies the trace's options and these. `own` is NULL, or more groups that end with a zeroed one.
 * Call call_free() whatever this returns.
 */
struct tl_error *call_init(struct call *call, tl_trace *trace, const char *const *options,
			   const struct option_group *own);
void call_free(struct call *call);

bool call_has_bounds(const struct call *call);
/* For the work: compiles the selection, within the bounds. */
struct tl_error *call_select(struct call *call);
/* The same, with a notice if the window misses the trace. */
struct tl_error *call_select_leniently(struct call *call);

/* The work sets the reading's `losses` and `counted_losses`, if it has read events. */
struct tl_error *call_start(struct call *call, struct tl_error *(*work)(struct call *call));
/* The same, for work that offers nothing; and waits for it. */
struct tl_error *call_run(struct call *call, struct tl_error *(*work)(struct call *call));

/* Whether the option is one of every call, and so is kept by a handle. */
bool option_is_kept(const char *option);
/* Whether `options` has one of the same name. */
bool option_is_replaced(const char *option, const char *const *options);
