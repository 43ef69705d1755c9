/*
 * How an analysis sees events: in time order, each once, from the start of the trace to the end of
 * the window, whatever else is selected. The selection then picks among the results. A span counts
 * if it ends in the window.
 */
#pragma once

#include "engine/pipeline.h"

#define ROLE_BIT(role) ((uint64_t)1 << (role))
#define ALL_ROLES UINT64_MAX
#define ANY_CPU UNKNOWN_ID

/* One walk over the events. The functions get `state`, and run on one thread at a time. */
struct pass {
	uint64_t roles; /* only these are decoded */
	/* Unless NULL, asked once for each class of another role. */
	bool (*wants)(void *state, const struct event_class *class);
	/* `note->name` is the task's name at that moment. It lasts only until the pass ends. */
	struct tl_error *(*event)(void *state, const struct event *event,
				  const struct annotation *note);
	/* May be NULL. Events were lost on `loss->cpu`, which may be ANY_CPU, before this one. */
	struct tl_error *(*loss)(void *state, const struct event *loss);
	/* May be NULL. Runs after the last event. */
	struct tl_error *(*end)(void *state);
	void *state;
	/* Unless NULL, gets the switches after the window, until each CPU has had its next. */
	struct tl_error *(*later_switch)(void *state, const struct event *event);
	struct annotate_options annotate; /* the scan sets `mark_repeats` and `naming` */
	bool needs_no_names;              /* faster: they are the saved ones, unless selected by */
	bool needs_no_past;               /* nor the events before the window */
	const int64_t *until;             /* unless NULL, a later pass may stop at this time */
	/*
	 * Unless NULL, runs ahead for each selected event, on many threads with `worker_size`
	 * zeroed bytes each. While `event` then runs for it, `*prepared` starts with what it
	 * appended.
	 */
	void (*prepare)(void *state, void *worker, const struct event *event,
			const struct annotation *note, struct text *out);
	size_t worker_size;
	struct span *prepared;
};

static inline bool pass_wants(const struct pass *pass, const struct event_class *class)
{
	return (!class->is_side && pass->roles & ROLE_BIT(class->role)) ||
	       (pass->wants && pass->wants(pass->state, class));
}

/* Those whose events can be paired: of one kernel, on one clock. */
struct machine {
	const struct instance *instance; /* the first */
	struct time_span span;           /* of its events, whatever the window */
	stretch_vector blind;            /* in which any of its CPUs lost events */
	struct map blind_cpus;           /* the same for each CPU */
};

struct scan {
	const struct selection *selection;
	struct resources resources;
	VECTOR(struct machine) machines;
	int64_t *stream_ends;   /* by stream index */
	uint32_t *machine_of;   /* by stream index */
	struct time_span whole; /* of all events */
	struct time_span span;  /* the same, cut to the window */
	enum clock_unit unit;

	/* What the passes have found so far. */
	uint64_t seen_roles;
	struct loss_totals losses;
	bool has_losses;
	/*
	 * A tracer marks a loss where it ends, too late for what was paired meanwhile. So the first
	 * mark or damage fails the pass and sets this; after scan_survey() the analysis starts
	 * afresh.
	 */
	bool must_restart;
	bool is_surveyed;
	bool is_lossless;        /* known to be, so that a pass can stop at the window's end */
	stretch_vector silences; /* until the survey: where they may be */
	struct arena arena;
};

/* Call scan_free() whatever this returns. With `needs_span_late`, the spans of time may be
 * boundless until the first pass is over. */
struct tl_error *scan_init(struct scan *scan, const struct selection *selection,
			   struct resources resources, bool needs_span_late);
void scan_free(struct scan *scan);
struct tl_error *scan_run(struct scan *scan, const struct pass *pass);
/* Finds the losses and silences, if a pass has met signs of any and they are not known yet. */
struct tl_error *scan_survey(struct scan *scan);
/* Finds the losses ahead of a pass that cannot start afresh. */
struct tl_error *scan_find_losses(struct scan *scan);
/*
 * For one who sees every event anyway, and so does the survey. `count` events, or some if it is 0,
 * were lost on the CPU of `loss`, whose last event in that stream was at `since`.
 */
struct tl_error *scan_add_loss(struct scan *scan, const struct event *loss, int64_t since,
			       uint64_t count);
/* Gaps are losses without a mark, such as damage. Only a whole pass shows that there is none. */
bool scan_may_have_gaps(const struct scan *scan);
/* Replaces `gaps` with the stream's, for which it may read all of the stream. */
struct tl_error *scan_find_gaps(const struct scan *scan, const struct stream *stream,
				gap_vector *gaps);
struct tl_error *scan_add_gaps(struct scan *scan, const struct stream *stream,
			       const gap_vector *gaps);
/* Keeps what lies in the window. The gap between unrelated clocks is no silence. */
struct tl_error *scan_add_silence(struct scan *scan, struct time_span gap);

/*
 * After a pass: fails unless it saw one of the roles. `what` names the events, and `record` holds
 * the options of `record` that capture them.
 */
struct tl_error *scan_require(const struct scan *scan, uint64_t roles, const char *what,
			      const char *record);

static inline uint32_t scan_machine(const struct scan *scan, const struct event *event)
{
	return scan->machine_of[event->stream->index];
}

/* For maps by thread, CPU or the like: keeps machines and clocks apart. */
static inline uint64_t scan_key(const struct scan *scan, const struct event *event, int32_t id)
{
	return (uint64_t)scan_machine(scan, event) << 32 | (uint32_t)id;
}

bool scan_lost_between(const struct scan *scan, uint32_t machine, int cpu, struct time_span span);

/*
 * Ask before pairing `event` with one at `since`: whether nothing was lost in between on `cpu`.
 * What can move between CPUs, as a task can, needs ANY_CPU.
 */
static inline bool scan_vouches(const struct scan *scan, const struct event *event, int cpu,
				int64_t since)
{
	return likely(!scan->has_losses) ||
	       !scan_lost_between(scan, scan_machine(scan, event), cpu,
				  (struct time_span){ since, event->time });
}

/* How much of `span` lies in the window. */
static inline uint64_t scan_time_within(const struct scan *scan, struct time_span span)
{
	int64_t first = MAX(span.first, scan->span.first), last = MIN(span.last, scan->span.last);

	return last > first ? (uint64_t)last - (uint64_t)first : 0;
}

/* Where what is still open on a machine ends. */
static inline int64_t scan_end(const struct scan *scan, uint32_t machine)
{
	return MIN(scan->span.last, scan->machines.items[machine].span.last);
}

/* For notices about the traces as a whole. */
static inline struct findings *scan_findings(const struct scan *scan)
{
	return &scan->selection->session->traces.items[0]->findings;
}

/* Whether a result that this event stands for is selected. */
static inline bool scan_selects(const struct scan *scan, const struct event *event,
				const struct annotation *note)
{
	const struct selection *selection = scan->selection;

	return (!selection->has_window || selection_in_window(selection, event->time)) &&
	       (!selection->tests_events ||
		selection_keeps(selection, event, note->name, &(bool){ false }));
}

/* The same without the window, for an event that only starts what may become a result. */
static inline bool scan_selects_at_any_time(const struct scan *scan, const struct event *event,
					    const struct annotation *note)
{
	return !scan->selection->tests_events ||
	       selection_keeps(scan->selection, event, note->name, &(bool){ false });
}
