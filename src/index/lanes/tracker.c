#include "index/lanes/tracker.h"

#include "analysis/calls.h"
#include "analysis/pairing.h"
#include "base/wide.h"
#include "index/lanes/markers.h"

/* Without switches, a task is taken to run between two of its events that are no further apart. */
#define LONGEST_GUESS (12 * (int64_t)NS_PER_MS)

enum follower {
	FOLLOW_NOTHING,
	FOLLOW_THREADS,
	FOLLOW_IRQS,
	FOLLOW_SYSCALLS,
	FOLLOW_CALLS,
	FOLLOW_MARKERS,
	FOLLOW_SAMPLES,
	FOLLOW_POWER,
};

/* The data of a struct processor: the latest events in a row that one task had there. */
struct guess {
	struct lane *cpu, *task; /* `task` is NULL if there are none */
	struct thread *thread;
	const char *name;
	int64_t begin, end;
	bool is_selected; /* one of those events is */
};

struct tracker {
	struct lane_store *store;
	struct scan *scan;
	uint8_t *followers; /* by class number */
	bool *has_switches; /* by machine */
	bool *is_settled;   /* by stream index: its CPU has had a switch, so nothing is guessed */
	bool has_syscall_exits;
	bool keeps_switches; /* --event and --filter do, so that a state needs no event to end it */
	const struct event *event;
	struct processor **processors; /* by stream index: that of its last event */

	struct threads threads;
	struct call_tree functions;
	struct calls calls;
	struct interval_sink irq_sink, syscall_sink;
	struct interval_follower irqs, syscalls;
	struct markers markers;
	struct map labels; /* by the address of a follower's name */
	struct arena arena;
};

/* `name` lasts as long as the tracker, and is only ever of one kind. */
static const struct span_label *label_of(struct tracker *tracker, enum span_kind kind,
					 const char *name)
{
	struct lane_store *store = tracker->store;
	const struct span_label *label = map_get(&tracker->labels, (uintptr_t)name);

	if (likely(label))
		return label;
	uint32_t index = store_label(store, kind, span_of(name), UNKNOWN_ID);

	store->failed |= !map_put(&tracker->labels, (uintptr_t)name, store->labels.items[index]);
	return store->labels.items[index];
}

static void add_running(struct tracker *tracker, struct lane *task, struct lane *cpu, int64_t begin,
			int64_t end)
{
	store_add(tracker->store, cpu, 0, (struct item){ begin, end, task->label });
	store_add(tracker->store, task, 0,
		  (struct item){ begin, end, state_value(THREAD_RUNNING, (int)cpu->number) });
	task->busy += time_between(begin, end) + 1;
}

static void add_waker(struct tracker *tracker, const struct thread *thread, int64_t end)
{
	struct lane_store *store = tracker->store;
	const struct waker *waker = &thread->waker;
	uint32_t label = store_task_label(store, waker->tid, waker->name);

	store_add(
		store, store_lane(store, LANE_WAKES, thread->machine, thread->tid), 0,
		(struct item){ waker->time, end, waker_value(label, waker->cpu, waker->context) });
}

static struct tl_error *take_state(void *context, const struct thread_span *span)
{
	struct tracker *tracker = context;
	struct lane_store *store = tracker->store;
	const struct thread *thread = span->thread;

	if (!thread->tid || !threads_select(tracker->scan, span) ||
	    (!span->closing && !tracker->keeps_switches))
		return NULL;
	struct lane *task = store_lane(store, LANE_TASK, thread->machine, thread->tid);

	store_name_task(store, task, thread->name);
	if (span->state == THREAD_RUNNING)
		add_running(tracker, task,
			    store_lane(store, LANE_CPU, thread->machine, thread->cpu), span->begin,
			    span->end);
	else
		store_add(store, task, 0,
			  (struct item){ span->begin, span->end,
					 state_value(span->state, UNKNOWN_ID) });
	if (span->state == THREAD_WOKEN && thread->has_waker)
		add_waker(tracker, thread, span->end);
	return NULL;
}

/* What a switch tells is better, so a guess is not drawn while one may still cover its time. */
static void end_guess(struct tracker *tracker, struct guess *guess, bool is_drawn)
{
	if (guess->task && guess->is_selected && is_drawn)
		add_running(tracker, guess->task, guess->cpu, guess->begin, guess->end);
	guess->task = NULL;
}

/* A thread's data is its latest guess, which must end before it has one on another CPU. */
static NO_INLINE struct tl_error *begin_guess(struct tracker *tracker, struct guess *guess,
					      const struct event *event,
					      const struct annotation *note)
{
	struct lane_store *store = tracker->store;
	struct thread *thread = threads_get(&tracker->threads, event, event->tid);

	if (!thread)
		return error_no_memory();
	struct guess **latest = (void *)thread->data;

	if (*latest && (*latest)->thread == thread)
		end_guess(tracker, *latest, !tracker->has_switches[thread->machine]);
	*latest = guess;
	*guess = (struct guess){ store_lane(store, LANE_CPU, thread->machine, event->cpu),
				 store_lane(store, LANE_TASK, thread->machine, event->tid),
				 thread,
				 note->name,
				 event->time,
				 event->time,
				 scan_selects_at_any_time(tracker->scan, event, note) };
	store_name_task(store, guess->task, note->name);
	return NULL;
}

static struct tl_error *guess_task(struct tracker *tracker, const struct event *event,
				   const struct annotation *note)
{
	if (class_is_remark(event->class) || event->class->is_side)
		return NULL;
	struct processor **processor = &tracker->processors[event->stream->index];

	if (unlikely(!*processor || (*processor)->number != event->cpu) &&
	    !(*processor = threads_processor(&tracker->threads, event, event->cpu)))
		return error_no_memory();
	struct guess *guess = (void *)(*processor)->data;

	if ((*processor)->source) {
		tracker->is_settled[event->stream->index] = event->stream->cpu != UNKNOWN_ID;
		return NULL;
	}
	/* Where switches are recorded, a CPU without one has kept its task. */
	bool has_switches = tracker->has_switches[(*processor)->machine];

	if (guess->task && guess->task->number == event->tid &&
	    (has_switches || event->class->role == ROLE_SWITCH ||
	     (guess->name == note->name &&
	      time_between(guess->end, event->time) <= LONGEST_GUESS)) &&
	    scan_vouches(tracker->scan, event, event->cpu, guess->end)) {
		guess->end = event->time;
		if (!guess->is_selected)
			guess->is_selected = scan_selects_at_any_time(tracker->scan, event, note);
		return NULL;
	}
	end_guess(tracker, guess, !has_switches);
	return event->tid > 0 ? begin_guess(tracker, guess, event, note) : NULL;
}

/* From here on, a CPU's first switch tells what ran before it. */
static NO_INLINE void meet_first_switch(struct tracker *tracker, uint32_t machine)
{
	tracker->has_switches[machine] = true;
	vector_each(processor, &tracker->threads.processors) {
		struct guess *guess = (void *)(*processor)->data;

		if ((*processor)->machine == machine)
			end_guess(tracker, guess, guess->end > guess->begin);
	}
}

static struct tl_error *follow_threads(struct tracker *tracker, const struct event *event,
				       const struct annotation *note)
{
	const struct event_class *class = event->class;
	uint32_t machine = scan_machine(tracker->scan, event);

	if (unlikely(!tracker->has_switches[machine]) && class->role == ROLE_SWITCH &&
	    class->parts[PART_TID] && class->parts[PART_OTHER_TID])
		meet_first_switch(tracker, machine);
	return threads_follow(&tracker->threads, event, note);
}

static struct item item_of_row(const struct cell *row, uint32_t label)
{
	return (struct item){ row[INTERVAL_START].integer, row[INTERVAL_END].integer, label };
}

static struct tl_error *take_irq(struct interval_sink *sink, const struct cell *row)
{
	struct tracker *tracker = container_of(sink, struct tracker, irq_sink);
	struct lane_store *store = tracker->store;
	const struct event *exit = tracker->event;
	bool is_soft = exit->class->role == ROLE_SOFTIRQ_EXIT;
	enum span_kind kind = is_soft ? SPAN_SOFTIRQ : SPAN_IRQ;
	const char *name = row[INTERVAL_NAME].text;

	name = *name ? name : is_soft ? "(softirq)" : "(irq)";
	store_add(store, store_lane(store, LANE_IRQ, scan_machine(tracker->scan, exit), exit->cpu),
		  !is_soft, item_of_row(row, label_of(tracker, kind, name)->index));
	return NULL;
}

static struct tl_error *take_syscall(struct interval_sink *sink, const struct cell *row)
{
	struct tracker *tracker = container_of(sink, struct tracker, syscall_sink);
	const struct cell *comm = &row[INTERVAL_COMM];

	store_add(
		tracker->store,
		store_lane_of(tracker->store, LANE_SYSCALLS, LANE_IDLE_CALLS, tracker->event,
			      comm->kind == CELL_TEXT ? comm->text : NULL),
		0,
		item_of_row(row, label_of(tracker, SPAN_SYSCALL, row[INTERVAL_NAME].text)->index));
	return NULL;
}

static struct tl_error *follow_call(struct tracker *tracker, const struct event *event,
				    const struct annotation *note)
{
	struct thread_calls *thread = calls_thread(&tracker->calls, event);
	bool is_selected = scan_selects_at_any_time(tracker->scan, event, note);
	enum role role = event->class->role;
	int64_t end = event->time;
	struct call_span call;

	if (!thread)
		return error_no_memory();
	if (unlikely(!thread->own) && is_selected) {
		bool is_user = role == ROLE_USER_CALL_ENTRY || role == ROLE_USER_CALL_EXIT;

		thread->own = store_lane_of(tracker->store, is_user ? LANE_USER_CALLS : LANE_CALLS,
					    LANE_IDLE_CALLS, event, note->name);
	}
	if (event->flags & EVENT_LEAF) {
		call = (struct call_span){
			call_tree_function(&tracker->functions, event, note, PART_ADDRESS),
			event->time, .depth = (int32_t)event_part(event, PART_DEPTH)
		};
		if (event->stream->instance->clock.unit == UNIT_NANOSECONDS)
			end = add_saturating(end, MAX((int64_t)note->duration, 0));
	} else if (ROLE_BIT(role) & CALL_ENTRY_ROLES) {
		return calls_enter(&tracker->calls, thread, NULL, event, note);
	} else {
		call = calls_exit(&tracker->calls, thread, event, note);
	}
	if (!call.function || !is_selected)
		return NULL;
	if (unlikely(!call.function->own))
		call.function->own = (void *)label_of(tracker, SPAN_FUNCTION, call.function->name);
	const struct span_label *label = call.function->own;

	store_add(tracker->store, thread->own, (uint32_t)call.depth,
		  (struct item){ call.start, end, label->index });
	return NULL;
}

static bool ends_thread(const char *call)
{
	return !strcmp(call, "exit") || !strcmp(call, "exit_group") || !strcmp(call, "do_exit");
}

/*
 * Until when a lane's calls went on that never returned: the death of its thread, or the end of the
 * traces. `known->last` is its last sign of life. False if lost events may have ended them.
 */
static bool extend_unfinished(const struct tracker *tracker, const struct lane *lane,
			      bool is_exiting, struct time_span *known)
{
	bool is_of_task = lane->kind != LANE_IDLE_CALLS;
	uint64_t key = (uint64_t)lane->machine << 32 | (uint32_t)lane->number;
	const struct thread *thread = is_of_task ? map_get(&tracker->threads.by_id, key) : NULL;

	if (thread && thread->state == THREAD_DEAD && thread->since >= known->last)
		known->last = thread->since;
	else if (!is_exiting)
		known->last = scan_end(tracker->scan, lane->machine);
	return !scan_lost_between(tracker->scan, lane->machine,
				  is_of_task ? ANY_CPU : (int)lane->number, *known);
}

static void take_unfinished_syscall(struct interval_sink *sink, const struct opening *start)
{
	struct tracker *tracker = container_of(sink, struct tracker, syscall_sink);
	struct lane_store *store = tracker->store;
	struct time_span span = { start->time, start->time };

	if (start->tid <= 0 || !start->is_selected)
		return;
	struct lane *lane =
		store_task_lane(store, LANE_SYSCALLS, start->key.machine, start->tid, NULL);

	if (extend_unfinished(tracker, lane, ends_thread(start->name), &span))
		store_add(
			store, lane, 0,
			(struct item){ span.first, span.last,
				       store_unfinished_label(store, SPAN_SYSCALL, start->name) });
}

static void add_unfinished_calls(struct tracker *tracker, const struct thread_calls *thread)
{
	struct lane_store *store = tracker->store;
	struct time_span rest = { thread->last_time, thread->last_time };
	bool is_exiting = false;

	vector_each(call, &thread->open)
		is_exiting |= ends_thread(call->function->name);
	if (!thread->own || !thread->open.count ||
	    !extend_unfinished(tracker, thread->own, is_exiting, &rest))
		return;
	vector_each(call, &thread->open)
		store_add(store, thread->own, (uint32_t)call->depth,
			  (struct item){ call->start, rest.last,
					 store_unfinished_label(store, SPAN_FUNCTION,
								call->function->name) });
}

static void follow_sample(struct lane_store *store, const struct event *event,
			  const struct annotation *note)
{
	struct item item = { event->time, event->time, 1 };

	store_add(store,
		  store_lane(store, LANE_CPU_SAMPLES, scan_machine(store->scan, event), event->cpu),
		  0, item);
	if (event->tid > 0)
		store_add(store,
			  store_lane_of(store, LANE_SAMPLES, LANE_CPU_SAMPLES, event, note->name),
			  0, item);
}

static void follow_power(struct lane_store *store, const struct event *event)
{
	const struct selection *selection = store->scan->selection;
	const struct field *const *parts = event->class->parts;
	uint64_t cpu = field_integer_or(parts[PART_CPU], event, (uint64_t)event->cpu);
	enum lane_kind kind = event->class->role == ROLE_CPU_IDLE ? LANE_IDLE : LANE_FREQUENCY;

	if (parts[PART_STATE] && cpu < MAX_CPUS && selection_keeps_cpu(selection, (int)cpu) &&
	    selection_may_keep(selection, event->class))
		store_set_level(
			store,
			store_lane(store, kind, scan_machine(store->scan, event), (int64_t)cpu),
			event->time, (int32_t)event_part(event, PART_STATE));
}

static struct tl_error *follow(struct tracker *tracker, enum follower follower,
			       const struct event *event, const struct annotation *note)
{
	tracker->event = event;
	switch (follower) {
	case FOLLOW_THREADS:
		return follow_threads(tracker, event, note);
	case FOLLOW_IRQS:
		return tracker->irqs.pass.event(tracker->irqs.pass.state, event, note);
	case FOLLOW_SYSCALLS:
		tracker->has_syscall_exits |= event->class->role == ROLE_SYSCALL_EXIT;
		return tracker->syscalls.pass.event(tracker->syscalls.pass.state, event, note);
	case FOLLOW_CALLS:
		return follow_call(tracker, event, note);
	case FOLLOW_MARKERS:
		return markers_follow(&tracker->markers, event, note);
	case FOLLOW_SAMPLES:
		if (scan_selects_at_any_time(tracker->scan, event, note))
			follow_sample(tracker->store, event, note);
		return NULL;
	default:
		follow_power(tracker->store, event);
		return NULL;
	}
}

/* Most events concern nobody, in no order that a branch predictor can learn. */
static uint64_t concerning(const struct tracker *tracker, const struct event *events, size_t count)
{
	uint64_t bits = 0;

	for (size_t i = count; i--;)
		bits = bits << 1 | (tracker->followers[events[i].class->number] != FOLLOW_NOTHING) |
		       !tracker->is_settled[events[i].stream->index];
	return bits;
}

static struct tl_error *follow_event(struct tracker *tracker, const struct event *event,
				     const struct annotation *note)
{
	enum follower follower = tracker->followers[event->class->number];

	if (unlikely(!tracker->is_settled[event->stream->index]))
		TRY(guess_task(tracker, event, note));
	return follower && likely(!(event->flags & EVENT_REPEAT)) ?
		       follow(tracker, follower, event, note) :
		       NULL;
}

struct tl_error *tracker_follow(struct tracker *tracker, const struct batch *batch)
{
	for (size_t first = 0; first < batch->count; first += 64) {
		uint64_t bits =
			concerning(tracker, batch->events + first, MIN(batch->count - first, 64));

		for (; bits; bits &= bits - 1) {
			size_t i = first + (size_t)__builtin_ctzll(bits);

			TRY(follow_event(tracker, &batch->events[i], &batch->notes[i]));
		}
	}
	return store_error(tracker->store) ?: call_tree_error(&tracker->functions);
}

struct tl_error *tracker_finish(struct tracker *tracker)
{
	vector_each(processor, &tracker->threads.processors)
		end_guess(tracker, (void *)(*processor)->data, !(*processor)->source);
	/* With entries alone, every task's last call would seem to hang. */
	if (tracker->has_syscall_exits)
		TRY(tracker->syscalls.pass.end(tracker->syscalls.pass.state));
	vector_each(thread, &tracker->calls.threads)
		add_unfinished_calls(tracker, *thread);
	/* A wake-up alone does not say how long a task then waited. */
	vector_each(thread, &tracker->threads.all) {
		if (!tracker->has_switches[(*thread)->machine])
			**thread = (struct thread){ .machine = (*thread)->machine };
	}
	TRY(threads_finish(&tracker->threads));
	markers_finish(&tracker->markers);
	vector_each(top, &tracker->store->tops) {
		store_end_level(tracker->store, *top);
		for (struct lane *lane = (*top)->child; lane; lane = lane->next)
			store_end_level(tracker->store, lane);
	}
	return store_error(tracker->store);
}

static enum follower follower_of(const struct tracker *tracker, const struct event_class *class)
{
	const struct pass *irqs = &tracker->irqs.pass;
	uint64_t role = ROLE_BIT(class->role);

	if (tracker_needs_process(tracker->scan->selection, class))
		return FOLLOW_THREADS;
	if (class->is_side || class->role == ROLE_SOFTIRQ_RAISE)
		return FOLLOW_NOTHING;
	if (role & THREAD_ROLES)
		return FOLLOW_THREADS;
	if (role & irqs->roles || irqs->wants(irqs->state, class))
		return FOLLOW_IRQS;
	if (role & tracker->syscalls.pass.roles)
		return FOLLOW_SYSCALLS;
	if (role & CALL_ROLES)
		return FOLLOW_CALLS;
	if (class->role == ROLE_SAMPLE)
		return FOLLOW_SAMPLES;
	if (class->role == ROLE_CPU_IDLE || class->role == ROLE_CPU_FREQUENCY)
		return FOLLOW_POWER;
	return class->role == ROLE_MARKER ? FOLLOW_MARKERS : FOLLOW_NOTHING;
}

struct tl_error *tracker_new(struct lane_store *store, struct scan *scan, struct tracker **made)
{
	const struct session *session = scan->selection->session;
	struct tracker *tracker = *made = calloc(1, sizeof(*tracker));

	if (!tracker)
		return error_no_memory();
	tracker->store = tracker->markers.store = store;
	tracker->scan = scan;
	tracker->threads =
		(struct threads){ scan, tracker, take_state, .data_size = sizeof(struct guess *),
				  .processor_data_size = sizeof(struct guess) };
	tracker->calls = (struct calls){ scan, &tracker->functions };
	tracker->irq_sink.take = take_irq;
	tracker->syscall_sink.take = take_syscall;
	tracker->syscall_sink.take_unfinished = take_unfinished_syscall;
	tracker->followers = arena_array(&tracker->arena, uint8_t, session->class_count);
	tracker->has_switches = arena_array(&tracker->arena, bool, scan->machines.count);
	tracker->is_settled = arena_array(&tracker->arena, bool, session->streams.count);
	tracker->processors =
		arena_array(&tracker->arena, struct processor *, session->streams.count);
	if (!tracker->followers || !tracker->has_switches || !tracker->is_settled ||
	    !tracker->processors)
		return error_no_memory();
	TRY(call_tree_init(&tracker->functions, session, NULL));
	TRY(irq_source.follow(scan, NULL, &tracker->irq_sink, &tracker->irqs));
	TRY(syscall_source.follow(scan, NULL, &tracker->syscall_sink, &tracker->syscalls));
	vector_each(trace, &session->traces) {
		vector_each(class, &(*trace)->classes) {
			const struct class_rule *rule = &scan->selection->rules[(*class)->number];

			tracker->followers[(*class)->number] = follower_of(tracker, *class);
			tracker->keeps_switches |=
				(*class)->role == ROLE_SWITCH && rule->is_listed && !rule->keep;
		}
	}
	return NULL;
}

void tracker_free(struct tracker *tracker)
{
	if (!tracker)
		return;
	threads_free(&tracker->threads);
	calls_free(&tracker->calls);
	call_tree_free(&tracker->functions);
	interval_follower_free(&tracker->irqs);
	interval_follower_free(&tracker->syscalls);
	markers_free(&tracker->markers);
	map_free(&tracker->labels);
	arena_free(&tracker->arena);
	free(tracker);
}
