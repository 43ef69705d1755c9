/* Which events the user wants. */
#pragma once

#include "engine/filter.h"

/* Either end may be NULL. */
struct time_range {
	const char *begin, *end;
};

/* As typed. Each string of a vector is a list with commas. */
struct selection_options {
	string_vector events, cpus, instances, tids, pids, comms, tasks;
	VECTOR(struct filter_spec) filters;
	const char *begin, *end;
	VECTOR(struct time_range) ranges; /* if there are any, only these parts of that window */
	string_vector side_records;       /* the names of those to select as well */
	bool exempts_side_records;        /* those, from the window and the tests of tasks */
	bool no_hardirq, no_softirq;
};

/* The tests for one class. */
struct class_rule {
	bool is_listed;          /* by --event, or there is none */
	bool is_exempt;          /* from the window and the tests of tasks */
	const struct expr *keep; /* the filters, joined; NULL if there are none to pass */
	const struct expr *drop; /* the negated filters; or NULL */
};

struct task_set {
	struct map ids;
	VECTOR(struct span) names;
};

/* Immutable, so threads share it. */
struct selection {
	const struct session *session;
	struct filter_store store;
	struct class_rule *rules; /* by class number */
	bool *instances;          /* by stream index */
	bool *cpus;               /* NULL for all */
	struct task_set tids, pids, comms, tasks;
	unsigned excluded_irq_flags;
	struct time_span window;
	VECTOR(struct time_span)
	ranges; /* only if there are several; the window then just spans them */
	struct time_span trace_span; /* only if there is a window */

	enum clock_unit unit; /* of both */

	/* Events before the window that are selected whatever the tests say, by context_key(). */
	struct map context;
	int64_t context_begin; /* the time of the first */

	bool has_window;
	bool has_exempt; /* some class is */
	bool tests_tasks;
	bool tests_events;        /* something besides the instance and the window decides */
	bool needs_names;         /* so the tests must wait for annotate */
	bool has_trace_cmd_tests; /* -F, -I, -S or --cpu: what they drop teaches trace-cmd nothing
				   */
	bool keeps_stacks; /* ftrace's, of the kept events, whatever else the tests say of them */
	bool hides_losses; /* with -F, a loss is shown only with the event after it */
};

/* Call selection_free() whatever this returns. */
struct tl_error *selection_compile(struct selection *selection, const struct session *session,
				   const struct selection_options *options);
/* Leaves out what lies outside `window`. Not for a selection with several ranges. */
struct tl_error *selection_narrow(struct selection *selection, struct time_span window);
void selection_free(struct selection *selection);
void selection_options_free(struct selection_options *options);

/* For an output that is a trace again. The copy borrows everything, and is not freed. */
static inline struct selection selection_with_stacks(const struct selection *selection)
{
	struct selection copy = *selection;

	copy.keeps_stacks = true;
	return copy;
}

/* Says where the trace lies if the window misses it altogether. Else NULL. */
struct tl_error *selection_check_window(const struct selection *selection);

/* False if no event of the class, or of the stream, can be selected. */
bool selection_may_keep(const struct selection *selection, const struct event_class *class);
bool selection_may_read(const struct selection *selection, const struct stream *stream);

static inline bool selection_in_window(const struct selection *selection, int64_t time)
{
	vector_each(range, &selection->ranges) {
		if (time >= range->first && time <= range->last)
			return true;
	}
	return !selection->ranges.count && time >= selection->window.first &&
	       time <= selection->window.last;
}

static inline bool is_context_class(const struct event_class *class)
{
	return class->role == ROLE_SWITCH || role_wakes(class->role);
}

/* Tells an event of such a class from all others. Never 0. */
uint64_t context_key(const struct event *event);

static inline bool selection_has_context(const struct selection *selection,
					 const struct event *event)
{
	if (likely(!selection->context.count))
		return false;
	/* Or what was added would pair with the window's events across it. */
	if (event->class->role == ROLE_LOSS)
		return event->time >= selection->context_begin &&
		       event->time < selection->window.first;
	return is_context_class(event->class) && map_get(&selection->context, context_key(event));
}

/* No selected event is earlier. */
static inline int64_t selection_begin(const struct selection *selection)
{
	return selection->context.count ? selection->context_begin : selection->window.first;
}

/* The tests of tasks and CPUs alone, for what is no event. The name may be NULL. */
bool selection_keeps_task(const struct selection *selection, int32_t tid, int32_t pid,
			  const char *task_name);
bool selection_keeps_cpu(const struct selection *selection, int cpu);
/* Those of --event and --filter alone. */
bool selection_keeps_fields(const struct selection *selection, const struct event *event,
			    const char *task_name);

/*
 * All tests but the window's. `name` is needed only with `needs_names`. `*kept_previous` belongs
 * to the event's stream: a stack is kept with the event that it follows.
 */
bool selection_keeps(const struct selection *selection, const struct event *event, const char *name,
		     bool *kept_previous);
