#include "engine/annotate.h"

#include <inttypes.h>

#include "engine/address_spaces.h"
#include "engine/call_depth.h"
#include "engine/repeats.h"
#include "engine/running_tasks.h"
#include "engine/stack_owners.h"
#include "engine/wakeup_timer.h"

#define MAX_ORDER_NOTICES 20

/* A selected function entry that the next event in its scope may close. */
struct open_entry {
	const struct stream *stream; /* NULL if there is none */
	struct event *event;
	struct annotation *note;
};

#define EVENTS_LEFT_OUT (EVENT_UNSELECTED | EVENT_FOLDED)

/* What annotate has to do for the events of a class. */
enum duty {
	DUTY_COUNT_LOSS = 1 << 0,
	DUTY_LEARN_NAMES = 1 << 1,
	DUTY_GUESS_DEPTH = 1 << 2,
	DUTY_OPENS_CALL = 1 << 3,
	DUTY_LEARN_MAPPINGS = 1 << 4,
};

struct trace_state {
	struct task_names names;
	struct function_names functions;
	struct address_spaces spaces;
};

struct stream_state {
	struct trace_state *trace;
	struct open_entry *entry; /* of the stream's scope */
	struct open_entry own_entry;
	/* The last name that was looked up: a task runs for many events. */
	int32_t tid;
	const char *name;
	uint64_t name_changes;
	bool kept_previous;
	uint8_t kept_owners;
	bool has_previous;
	int64_t previous_time;
	int32_t previous_tid;
	const char *previous_name;
	struct call_stack guessed, graph;
};

struct annotator {
	const struct selection *selection;
	struct annotate_options options;
	struct trace_state *traces;
	struct stream_state *streams;
	struct running_tasks *running; /* or NULL */
	struct repeats *repeats;       /* or NULL */
	bool met_loss;                 /* in this batch */
	uint8_t *duties;               /* by class number */
	bool folds;                    /* some entries can be selected and folded */
	bool learns_unselected;        /* names, from events that are not selected */
	bool names_first;              /* some events name a task as of their own moment */
	bool has_own_names;            /* some events hold the name of the task that they ran in */
	bool has_previous;
	int64_t previous_time;
	uint64_t previous_cycles;
	unsigned order_notices;
	struct loss_totals losses;
};

static unsigned duties_of(const struct annotator *annotator, const struct event_class *class)
{
	const struct annotate_options *options = &annotator->options;

	if (class->role == ROLE_LOSS)
		return DUTY_COUNT_LOSS;
	if (class->is_side)
		return (naming_learns_from(options->naming, class) ? DUTY_LEARN_NAMES : 0) |
		       (options->follow_spaces && address_spaces_learn_from(class) ?
				DUTY_LEARN_MAPPINGS :
				0);
	if (class->role == ROLE_MAP && options->follow_spaces)
		return DUTY_LEARN_MAPPINGS;
	if (options->ignored && options->ignored[class->number])
		return 0;
	if (class->role == ROLE_CALL && options->guess_depths)
		return DUTY_GUESS_DEPTH;
	if (class->role == ROLE_CALL_ENTRY && options->folding &&
	    selection_may_keep(annotator->selection, class))
		return DUTY_OPENS_CALL;
	return naming_learns_from(options->naming, class) ? DUTY_LEARN_NAMES : 0;
}

static void set_up_streams(struct annotator *annotator)
{
	const struct stream *previous = NULL;

	vector_each(stream, &annotator->selection->session->streams) {
		struct stream_state *state = &annotator->streams[(*stream)->index];
		bool shares_scope = annotator->options.folding == FOLD_IN_INSTANCE && previous &&
				    previous->instance == (*stream)->instance;

		state->trace = &annotator->traces[(*stream)->instance->trace->index];
		state->entry = shares_scope ? annotator->streams[previous->index].entry :
					      &state->own_entry;
		state->name_changes = UINT64_MAX;
		previous = *stream;
	}
}

/* A tracer that saves no names leaves only those of the moment. */
static enum naming naming_for(const struct session *session, const struct annotate_options *options)
{
	vector_each(trace, &session->traces) {
		if (!options->shows_no_tasks &&
		    ((*trace)->infers_threads || (*trace)->infers_processes ||
		     (*trace)->events_name_tasks))
			return NAMING_CURRENT;
	}
	return options->naming;
}

static bool has_mappings(const struct session *session)
{
	vector_each(trace, &session->traces) {
		vector_each(class, &(*trace)->classes) {
			if ((*class)->role == ROLE_MAP)
				return true;
		}
	}
	return false;
}

struct tl_error *annotator_new(const struct selection *selection,
			       const struct annotate_options *options, struct annotator **result)
{
	const struct session *session = selection->session;
	struct annotator *annotator = *result = calloc(1, sizeof(*annotator));

	if (!annotator)
		return error_no_memory();
	annotator->selection = selection;
	annotator->options = *options;
	annotator->options.naming = naming_for(session, options);
	annotator->options.follow_spaces |=
		(options->attach_stacks || options->names_addresses) && has_mappings(session);
	options = &annotator->options;
	annotator->names_first = options->naming == NAMING_CURRENT;
	annotator->learns_unselected = options->naming == NAMING_CURRENT ||
				       selection->needs_names || !selection->has_trace_cmd_tests;
	annotator->traces = calloc(session->traces.count + 1, sizeof(*annotator->traces));
	annotator->streams = calloc(session->streams.count + 1, sizeof(*annotator->streams));
	annotator->duties = calloc(session->class_count + 1, sizeof(*annotator->duties));
	if (!annotator->traces || !annotator->streams || !annotator->duties)
		return error_no_memory();
	vector_each(trace, &session->traces) {
		annotator->traces[(*trace)->index].names =
			(struct task_names){ *trace, options->naming, options->forget_at_exit };
		annotator->traces[(*trace)->index].spaces.forgets = options->forget_at_exit;
		annotator->names_first |= (*trace)->has_side_records;
		annotator->has_own_names |=
			(*trace)->events_name_tasks && options->naming == NAMING_CURRENT;
		vector_each(class, &(*trace)->classes) {
			unsigned duties = duties_of(annotator, *class);

			annotator->duties[(*class)->number] = (uint8_t)duties;
			annotator->folds |= duties == DUTY_OPENS_CALL;
		}
	}
	set_up_streams(annotator);
	if (options->mark_repeats)
		TRY(repeats_new(session, &annotator->repeats));
	return options->naming == NAMING_CURRENT ? running_tasks_new(session, &annotator->running) :
						   NULL;
}

void annotator_free(struct annotator *annotator)
{
	if (!annotator)
		return;
	const struct session *session = annotator->selection->session;

	for (size_t i = 0; annotator->traces && i < session->traces.count; i++) {
		task_names_free(&annotator->traces[i].names);
		function_names_free(&annotator->traces[i].functions);
		address_spaces_free(&annotator->traces[i].spaces);
	}
	for (size_t i = 0; annotator->streams && i < session->streams.count; i++) {
		vector_free(&annotator->streams[i].guessed.calls);
		vector_free(&annotator->streams[i].graph.calls);
	}
	running_tasks_free(annotator->running);
	repeats_free(annotator->repeats);
	free(annotator->traces);
	free(annotator->streams);
	free(annotator->duties);
	free(annotator);
}

enum linked_map {
	LINKED_NAMES,
	LINKED_SPACES,
	LINKED_THREADS,
	LINKED_PROCESSES
};

/* No map's own keys reach the bits that say which it is. */
static struct journal_link link_for(struct journal_link link, enum linked_map map, uint64_t trace)
{
	link.prefix = (uint64_t)map << 62 | trace << 40;
	return link;
}

void annotator_link(struct annotator *annotator, struct journal_link link)
{
	for (size_t i = 0; i < annotator->selection->session->traces.count; i++) {
		annotator->traces[i].names.learned.link = link_for(link, LINKED_NAMES, i);
		annotator->traces[i].spaces.processes.link = link_for(link, LINKED_SPACES, i);
	}
	if (annotator->running)
		running_tasks_link(annotator->running, link_for(link, LINKED_THREADS, 0),
				   link_for(link, LINKED_PROCESSES, 0));
}

/* Only for a stream that has any state. Its guessed calls follow. */
struct saved_stream {
	uint32_t index;
	uint16_t calls;
	bool kept_previous;
};

void annotator_save(const struct annotator *annotator, struct text *out)
{
	const struct session *session = annotator->selection->session;

	for (size_t i = 0; i < session->traces.count; i++) {
		const void *kernel = annotator->traces[i].spaces.kernel;

		text_object(out, kernel);
		text_object(out, annotator->traces[i].spaces.mapped);
	}
	for (uint32_t i = 0; i < session->streams.count; i++) {
		const struct stream_state *state = &annotator->streams[i];
		struct saved_stream saved = { i, (uint16_t)state->guessed.calls.count,
					      state->kept_previous };

		if (saved.calls || saved.kept_previous)
			text_object(out, saved);
		vector_each(call, &state->guessed.calls)
			text_object(out, *call);
	}
}

static void take_saved(struct span *saved, void *object, size_t size)
{
	memcpy(object, saved->data, size);
	*saved = span_from(*saved, size);
}

struct tl_error *annotator_restore(struct annotator *annotator, struct span saved)
{
	for (size_t i = 0; i < annotator->selection->session->traces.count; i++) {
		struct address_spaces *spaces = &annotator->traces[i].spaces;

		take_saved(&saved, (void *)&spaces->kernel, sizeof(void *));
		take_saved(&saved, &spaces->mapped, sizeof(spaces->mapped));
	}
	for (struct saved_stream stream; saved.size;) {
		take_saved(&saved, &stream, sizeof(stream));
		struct stream_state *state = &annotator->streams[stream.index];

		state->kept_previous = stream.kept_previous;
		for (const char *call; stream.calls; stream.calls--) {
			take_saved(&saved, (void *)&call, sizeof(call));
			if (!call_stack_adopt(&state->guessed, &state->trace->functions, call))
				return error_no_memory();
		}
	}
	return NULL;
}

static bool teaches_names(const struct annotator *annotator, const struct event_class *class)
{
	return annotator->duties[class->number] & DUTY_LEARN_NAMES;
}

bool annotator_needs_class(const struct annotator *annotator, const struct event_class *class)
{
	if (class->is_side || annotator->duties[class->number] & DUTY_LEARN_MAPPINGS)
		return annotator->duties[class->number] != 0;
	/* Any event at all keeps an entry and its exit apart. */
	return annotator->folds || (annotator->running && running_tasks_need(class)) ||
	       (annotator->learns_unselected && teaches_names(annotator, class));
}

bool annotator_needs_stream(const struct annotator *annotator, const struct stream *stream)
{
	return annotator_needs_past(annotator) ||
	       (annotator->folds && annotator->options.folding == FOLD_IN_INSTANCE &&
		annotator->selection->instances[stream->index]);
}

bool annotator_needs_stacks(const struct annotator *annotator)
{
	return annotator->options.attach_stacks;
}

bool annotator_needs_order(const struct annotator *annotator)
{
	return annotator->repeats || annotator_needs_past(annotator);
}

bool annotator_needs_past(const struct annotator *annotator)
{
	return annotator->options.naming == NAMING_CURRENT;
}

struct loss_totals annotator_losses(const struct annotator *annotator)
{
	return annotator->losses;
}

struct loss_totals loss_totals_complete(struct loss_totals totals,
					const struct selection *selection)
{
	uint64_t reported = 0;

	vector_each(stream, &selection->session->streams) {
		if (selection->has_window || !selection_may_read(selection, *stream))
			return totals;
	}
	vector_each(trace, &selection->session->traces) {
		vector_each(instance, &(*trace)->instances)
			reported += (*instance)->events_lost;
	}
	if (reported > totals.events) {
		totals.events = reported;
		totals.uncounted = 0;
	}
	return totals;
}

static ALWAYS_INLINE const char *name_of(struct stream_state *state, int32_t tid)
{
	const struct task_names *names = &state->trace->names;

	if (unlikely(tid != state->tid || names->changes != state->name_changes)) {
		state->tid = tid;
		state->name = task_name(names, tid);
		state->name_changes = names->changes;
	}
	return state->name;
}

/* Whether the event gives its task another name than is known. The idle task keeps ours. */
static ALWAYS_INLINE bool renames(struct stream_state *state, const struct event *event)
{
	const struct field *own = event->class->parts[PART_OWN_NAME];
	const char *known = name_of(state, event->tid);

	return own && event->tid && (!known || !span_is(field_string(own, event), known));
}

/* `next` is the event after the open entry in its scope. */
static ALWAYS_INLINE void try_fold(const struct open_entry *open, struct event *next)
{
	struct event *entry = open->event;

	/* Entries and exits come in no order that a branch predictor can learn, so ask only once.
	 */
	if (((uintptr_t)open->stream ^ (uintptr_t)next->stream) |
	    (next->class->role ^ ROLE_CALL_EXIT))
		return;
	if (next->tid != entry->tid ||
	    event_part(next, PART_ADDRESS) != event_part(entry, PART_ADDRESS))
		return;
	entry->flags |= EVENT_LEAF;
	next->flags |= EVENT_FOLDED;
	open->note->duration = event_part(next, PART_END) - event_part(next, PART_START);
	open->note->has_result = next->class->parts[PART_RESULT] != NULL;
	open->note->result = event_part(next, PART_RESULT);
}

static void count_loss(struct annotator *annotator, const struct event *event)
{
	uint64_t count = event_part(event, PART_COUNT);

	annotator->met_loss = true;
	if (!selection_in_window(annotator->selection, event->time) ||
	    !selection_may_read(annotator->selection, event->stream))
		return;
	annotator->losses.events += count;
	annotator->losses.uncounted += !count;
	annotator->losses.hidden += (event->flags & EVENT_UNSELECTED) != 0;
}

static void check_order(struct annotator *annotator, const struct stream_state *state,
			const struct event *event)
{
	if (!state->has_previous || event->time >= state->previous_time ||
	    annotator->order_notices > MAX_ORDER_NOTICES)
		return;
	struct findings *findings = &event->class->trace->findings;

	if (annotator->order_notices++ == MAX_ORDER_NOTICES)
		findings_notice(findings, "time went backwards in more places");
	else
		findings_notice(findings,
				"time on CPU %d went backwards, from %" PRId64 " to %" PRId64,
				event->cpu, state->previous_time, event->time);
}

/* What only some outputs ask for. */
static NO_INLINE struct tl_error *follow_stream(struct annotator *annotator,
						struct stream_state *state, struct event *event,
						struct annotation *note)
{
	enum role role = event->class->role;

	if (role == ROLE_LOSS)
		return NULL;
	note->user_space = address_space_of(&state->trace->spaces, event);
	note->kernel_space = state->trace->spaces.kernel;
	if (annotator->options.check_order)
		check_order(annotator, state, event);
	note->previous_tid = state->has_previous ? state->previous_tid : event->tid;
	note->previous_name = state->previous_name;
	note->depth = state->graph.depth;
	state->has_previous = true;
	state->previous_time = event->time;
	state->previous_tid = event->tid;
	state->previous_name = note->name;
	if (annotator->options.follow_graph && (role == ROLE_CALL_ENTRY || role == ROLE_CALL_EXIT))
		return follow_graph(&state->graph, event);
	return NULL;
}

static NO_INLINE struct tl_error *do_duties(struct annotator *annotator, struct stream_state *state,
					    const struct event *event, struct annotation *note,
					    unsigned duties)
{
	bool selected = !(event->flags & EVENT_UNSELECTED);

	if (duties & DUTY_COUNT_LOSS)
		count_loss(annotator, event);
	if (duties & DUTY_LEARN_MAPPINGS)
		TRY(address_spaces_learn(&state->trace->spaces, event));
	if (duties & DUTY_GUESS_DEPTH && selected)
		return guess_call_depth(&state->guessed, &state->trace->functions, event,
					&note->depth);
	if (duties & DUTY_LEARN_NAMES &&
	    (selected || annotator->learns_unselected || event->class->is_side))
		return task_names_learn_after(&state->trace->names, event);
	return NULL;
}

/* The selection's tests, where they had to wait for the task's name. */
static NO_INLINE struct tl_error *select_by_name(struct annotator *annotator,
						 struct stream_state *state, struct event *event)
{
	if (teaches_names(annotator, event->class) || event->class->parts[PART_OWN_NAME])
		TRY(task_names_learn_before(&state->trace->names, event));
	if (!annotator->selection->needs_names)
		return NULL;
	bool is_kept = selection_keeps(annotator->selection, event, name_of(state, event->tid),
				       &state->kept_previous);

	if (annotator->selection->keeps_stacks)
		is_kept = stack_owners_keep(&state->kept_owners, event, is_kept);
	event->flags |= is_kept ? 0 : EVENT_UNSELECTED;
	return NULL;
}

static void close_entries(struct annotator *annotator, const struct merge *merge)
{
	for (size_t i = 0; i < annotator->selection->session->streams.count; i++) {
		struct open_entry *open = &annotator->streams[i].own_entry;
		bool in_stream = annotator->options.folding == FOLD_IN_STREAM;
		struct event *next = open->stream ? merge_peek(merge, open->stream->instance,
							       in_stream ? open->stream : NULL) :
						    NULL;

		if (next)
			try_fold(open, next);
		open->stream = NULL;
	}
}

static void unpack_stacks(struct batch *batch)
{
	for (size_t i = 0; i < batch->count; i++) {
		if (unlikely(batch->events[i].flags & EVENT_HAS_STACKS))
			batch->notes[i].stacks = stack_owners_unpack(&batch->events[i]);
	}
}

/* Most events need nothing but their name. Returns the first that needs more, or `end`. */
static ALWAYS_INLINE struct event *name_plain_events(struct annotator *annotator,
						     bool has_own_names, struct event *event,
						     const struct event *end,
						     struct annotation *note)
{
	struct stream_state *streams = annotator->streams;
	const uint8_t *duties = annotator->duties;

	for (; event < end; event++) {
		struct stream_state *state = &streams[event->stream->index];

		if (duties[event->class->number] | (event->flags & EVENTS_LEFT_OUT) ||
		    (has_own_names && renames(state, event)))
			break;
		note++->name = name_of(state, event->tid);
	}
	return event;
}

struct tl_error *annotate(struct annotator *annotator, struct batch *batch,
			  const struct merge *merge)
{
	const struct annotate_options *options = &annotator->options;
	bool selects_late = annotator->selection->needs_names;
	bool follows = options->follow_graph || options->follow_spaces || options->check_order;
	bool is_plain = !selects_late && !follows;
	struct event *end = batch->events + batch->count;
	struct event *kept = batch->events;
	struct annotation *note = batch->notes;

	annotator->met_loss = false;
	if (options->attach_stacks)
		unpack_stacks(batch);
	if (annotator->running)
		TRY(running_tasks_fill(annotator->running, batch));
	for (struct event *event = batch->events; event < end; event++) {
		if (is_plain && kept == event) {
			kept = event =
				annotator->has_own_names ?
					name_plain_events(annotator, true, event, end, note) :
					name_plain_events(annotator, false, event, end, note);
			note = batch->notes + (kept - batch->events);
			if (event == end)
				break;
		}
		struct stream_state *state = &annotator->streams[event->stream->index];
		uint8_t duties = annotator->duties[event->class->number];

		try_fold(state->entry, event);
		state->entry->stream = NULL;
		if (unlikely(selects_late ||
			     (duties & DUTY_LEARN_NAMES && annotator->names_first) ||
			     (annotator->has_own_names && renames(state, event))))
			TRY(select_by_name(annotator, state, event));
		note->name = name_of(state, event->tid);
		if (unlikely(follows) &&
		    (event->flags & EVENT_FOLDED || !(event->flags & EVENT_UNSELECTED)))
			TRY(follow_stream(annotator, state, event, note));
		if (unlikely(duties & ~DUTY_OPENS_CALL))
			TRY(do_duties(annotator, state, event, note, duties));
		if (event->flags & EVENTS_LEFT_OUT)
			continue;
		/* From a first entry on, any event may be the one that ends it. */
		is_plain &= !(duties & DUTY_OPENS_CALL);
		if (kept != event) {
			*kept = *event;
			note->stacks = batch->notes[event - batch->events].stacks;
		}
		*state->entry = (struct open_entry){ duties & DUTY_OPENS_CALL ? kept->stream : NULL,
						     kept, note };
		kept++;
		note++;
	}
	close_entries(annotator, merge);
	batch->count = (size_t)(kept - batch->events);
	if (annotator->repeats)
		TRY(repeats_mark(annotator->repeats, batch->events, batch->count));
	if (options->wakeups)
		TRY(wakeup_timer_follow(options->wakeups, batch));
	batch->has_losses = annotator->met_loss;
	batch->has_previous = annotator->has_previous;
	batch->previous_time = annotator->previous_time;
	batch->previous_cycles = annotator->previous_cycles;
	while (kept > batch->events && kept[-1].class->role == ROLE_LOSS)
		kept--;
	if (kept > batch->events) {
		annotator->has_previous = true;
		annotator->previous_time = kept[-1].time;
		annotator->previous_cycles = event_cycles(&kept[-1]);
	}
	return NULL;
}
