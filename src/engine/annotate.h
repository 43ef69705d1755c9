/*
 * The one stage with state. It walks the merged events, adds what depends on the past and removes
 * what was not selected, so that every later stage can work on any batch alone.
 */
#pragma once

#include "engine/merge.h"
#include "engine/selection.h"
#include "engine/task_names.h"

/* When a function's entry and exit become one event. */
enum folding {
	FOLD_NEVER,
	FOLD_IN_STREAM,   /* if nothing on that CPU falls between them, as the kernel does */
	FOLD_IN_INSTANCE, /* if nothing on any CPU does, as trace-cmd does */
};

struct annotate_options {
	enum naming naming;
	enum folding folding;
	bool shows_no_tasks;  /* so they are worked out only if `naming` is NAMING_CURRENT */
	bool guess_depths;    /* of the function tracer's calls */
	bool follow_graph;    /* the depth and the previous task, for every event */
	bool follow_spaces;   /* the address spaces, for every event */
	bool names_addresses; /* the same, but only where a trace has any */
	bool attach_stacks;   /* for engine/stacks.h; ftrace's then are no events of their own */
	bool forget_at_exit;  /* a task's name and mappings, as perf does */
	bool mark_repeats;    /* of events that two tracers recorded */
	bool check_order;     /* notice times that go backward */
	struct wakeup_timer *wakeups; /* unless NULL, follows the selected events */
	/* By class number, or NULL: events that teach no names and take no part in calls. */
	const bool *ignored;
};

/* Losses in the selected instances, CPUs and window. */
struct loss_totals {
	uint64_t events;    /* as far as the tracer counted them */
	uint64_t uncounted; /* places where it did not */
	uint64_t hidden;    /* places that a filter kept from the output */
};

struct annotator;

struct tl_error *annotator_new(const struct selection *selection,
			       const struct annotate_options *options,
			       struct annotator **annotator);
void annotator_free(struct annotator *annotator);

/* For engine/checkpoints.h. The maps go into the journal, and the rest of the state is saved. */
void annotator_link(struct annotator *annotator, struct journal_link link);
void annotator_save(const struct annotator *annotator, struct text *out);
struct tl_error *annotator_restore(struct annotator *annotator, struct span saved);

/* Whether events that are not selected must reach annotate all the same. */
bool annotator_needs_class(const struct annotator *annotator, const struct event_class *class);
bool annotator_needs_stream(const struct annotator *annotator, const struct stream *stream);
bool annotator_needs_past(const struct annotator *annotator);
bool annotator_needs_stacks(const struct annotator *annotator);
bool annotator_needs_order(const struct annotator *annotator);

/* `merge` is where the batch came from. */
struct tl_error *annotate(struct annotator *annotator, struct batch *batch,
			  const struct merge *merge);
struct loss_totals annotator_losses(const struct annotator *annotator);
/* Adds the losses that only the tracer's statistics know, where they can be told to be selected. */
struct loss_totals loss_totals_complete(struct loss_totals totals,
					const struct selection *selection);
