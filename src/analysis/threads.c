#include "analysis/threads.h"

#include <inttypes.h>

const char *thread_state_name(enum thread_state state)
{
	static const char *const names[THREAD_STATES] = {
		"unknown", "running", "woken", "preempted", "sleeping", "io", "dead",
	};

	return names[state];
}

const char *wake_context_name(enum wake_context context)
{
	static const char *const names[] = { NULL, "task", "softirq", "irq" };

	return names[context];
}

void threads_free(struct threads *threads)
{
	vector_free(&threads->all);
	vector_free(&threads->processors);
	map_free(&threads->by_id);
	map_free(&threads->by_cpu);
	map_free(&threads->first_switches);
	map_free(&threads->traces_with_wakeups);
	intern_free(&threads->names);
	arena_free(&threads->arena);
}

static struct thread *new_thread(struct threads *threads, uint32_t machine, int32_t tid)
{
	struct thread *thread =
		arena_alloc(&threads->arena, 1, sizeof(*thread) + threads->data_size);

	if (!thread || !vector_push(&threads->all, thread))
		return NULL;
	*thread = (struct thread){ tid,        tid ? UNKNOWN_ID : 0,
				   machine,    UNKNOWN_PRIORITY,
				   UNKNOWN_ID, .name = tid ? NULL : "<idle>" };
	return thread;
}

struct processor *threads_processor(struct threads *threads, const struct event *event, int cpu)
{
	uint64_t key = scan_key(threads->scan, event, cpu);
	struct processor *processor = map_get(&threads->by_cpu, key);

	if (likely(processor))
		return processor;
	processor =
		arena_alloc(&threads->arena, 1, sizeof(*processor) + threads->processor_data_size);
	if (!processor || !vector_push(&threads->processors, processor) ||
	    !map_put(&threads->by_cpu, key, processor))
		return NULL;
	processor->machine = scan_machine(threads->scan, event);
	processor->number = (int16_t)cpu;
	processor->idle = new_thread(threads, processor->machine, 0);
	return processor->idle ? processor : NULL;
}

struct thread *threads_get(struct threads *threads, const struct event *event, int32_t tid)
{
	uint64_t key = scan_key(threads->scan, event, tid);
	struct thread *thread = map_get(&threads->by_id, key);

	if (likely(thread))
		return thread;
	if (!tid) {
		struct processor *processor = threads_processor(threads, event, event->cpu);

		return processor ? processor->idle : NULL;
	}
	thread = new_thread(threads, scan_machine(threads->scan, event), tid);
	return thread && map_put(&threads->by_id, key, thread) ? thread : NULL;
}

/* The thread that the event names in those parts, with its name brought up to date. */
static struct thread *named_thread(struct threads *threads, const struct event *event,
				   enum part tid, enum part name)
{
	struct thread *thread = threads_get(threads, event, (int32_t)event_part(event, tid));
	const struct field *field = event->class->parts[name];

	if (!thread || !thread->tid || !field)
		return thread;
	struct span text = field_string(field, event);

	if (thread->name && span_is(text, thread->name))
		return thread;
	return (thread->name = intern(&threads->names, text)) ? thread : NULL;
}

/* Forgets a state that lost events may have changed. */
static void check_state(const struct threads *threads, struct thread *thread, int64_t now)
{
	if (likely(!threads->scan->has_losses) || !thread->state)
		return;
	int cpu = thread->state == THREAD_RUNNING ? thread->cpu : ANY_CPU;

	if (!scan_lost_between(threads->scan, thread->machine, cpu,
			       (struct time_span){ thread->since, now }))
		return;
	thread->state = THREAD_UNKNOWN;
	thread->has_waker &= !scan_lost_between(threads->scan, thread->machine, ANY_CPU,
						(struct time_span){ thread->waker.time, now });
}

/* Tells the span that ends here, and starts the next. */
static struct tl_error *enter(struct threads *threads, struct thread *thread,
			      enum thread_state state, int64_t time, const struct event *event)
{
	struct thread_span span = { thread, thread->state, thread->since, time, event };

	if (threads->span && span.state && span.state != THREAD_DEAD && span.begin <= span.end &&
	    (thread->tid || span.state == THREAD_RUNNING))
		TRY(threads->span(threads->context, &span));
	thread->state = state;
	thread->since = time;
	return NULL;
}

static bool is_runnable(const struct thread *thread)
{
	return thread->state == THREAD_RUNNING || thread->state == THREAD_WOKEN ||
	       thread->state == THREAD_PREEMPTED;
}

/* Only now is it certain that no sched_wakeup follows the sched_waking. */
static struct tl_error *settle_waking(struct threads *threads, struct thread *thread,
				      const struct event *event)
{
	if (!thread->has_waker || !thread->wakes_at_waking || is_runnable(thread))
		return NULL;
	return enter(threads, thread, THREAD_WOKEN, thread->waker.time, event);
}

static enum wake_context context_of(const struct event *event)
{
	uint64_t flags = event_part(event, PART_IRQ_FLAGS);

	if (flags & (IRQ_FLAG_HARDIRQ | IRQ_FLAG_NMI))
		return WAKE_IN_IRQ;
	if (flags & IRQ_FLAG_SOFTIRQ)
		return WAKE_IN_SOFTIRQ;
	/* Wake-ups happen with interrupts off, so no flags at all means that none were saved. */
	return flags ? WAKE_IN_TASK : WAKE_UNKNOWN;
}

static struct tl_error *set_waker(struct threads *threads, struct thread *thread,
				  const struct event *event, const struct annotation *note)
{
	const char *name = event->tid ? note->name : "<idle>";

	if (name && (!thread->waker.name || strcmp(name, thread->waker.name) != 0) &&
	    !(thread->waker.name = intern(&threads->names, span_of(name))))
		return error_no_memory();
	thread->waker = (struct waker){ event->time, name ? thread->waker.name : NULL, event->tid,
					event->cpu, context_of(event) };
	thread->has_waker = true;
	return threads->woke ? threads->woke(threads->context, thread, event, note) : NULL;
}

/* sched_waking runs in the waker, perhaps before the thread has left its CPU. */
static struct tl_error *follow_waking(struct threads *threads, struct thread *thread,
				      const struct event *event, const struct annotation *note)
{
	if (thread->state == THREAD_WOKEN || (thread->has_waker && thread->wakes_at_waking))
		return NULL;
	thread->wakes_at_waking =
		!is_runnable(thread) && event->tid != thread->tid &&
		!map_get(&threads->traces_with_wakeups, event->class->trace->index);
	return set_waker(threads, thread, event, note);
}

static struct tl_error *follow_wake(struct threads *threads, const struct event *event,
				    const struct annotation *note)
{
	struct thread *thread = named_thread(threads, event, PART_TID, PART_NAME);
	const struct trace *trace = event->class->trace;

	if (!thread)
		return error_no_memory();
	if (!thread->tid || wake_failed(event))
		return NULL;
	check_state(threads, thread, event->time);
	if (event->class->role == ROLE_WAKING)
		return follow_waking(threads, thread, event, note);
	if (event->class->role == ROLE_WAKEUP &&
	    !map_put(&threads->traces_with_wakeups, trace->index, trace))
		return error_no_memory();
	thread->wakes_at_waking = false;
	if (is_runnable(thread) || (!thread->state && event->tid == thread->tid)) {
		thread->has_waker &= thread->state == THREAD_WOKEN;
		return NULL;
	}
	if (!thread->has_waker)
		TRY(set_waker(threads, thread, event, note));
	return enter(threads, thread, THREAD_WOKEN, event->time, event);
}

static enum thread_state state_after(const struct event *event)
{
	static const enum thread_state states[] = {
		[LEFT_RUNNABLE] = THREAD_PREEMPTED,
		[LEFT_ASLEEP] = THREAD_SLEEPING,
		[LEFT_BLOCKED] = THREAD_IO,
		[LEFT_DEAD] = THREAD_DEAD,
	};

	return event->class->parts[PART_STATE] ? states[switch_reason(event)] : THREAD_UNKNOWN;
}

/* What a CPU's first switch takes off has run for as long as switches have been recorded. */
static struct tl_error *assume_running(struct threads *threads, struct processor *processor,
				       struct thread *thread, const struct event *event)
{
	int64_t *first = map_get(&threads->first_switches, processor->machine);

	if (!first) {
		if (!(first = arena_new(&threads->arena, int64_t)) ||
		    !map_put(&threads->first_switches, processor->machine, first))
			return error_no_memory();
		*first = event->time;
	}
	processor->current = thread;
	thread->state = thread->has_switched ? THREAD_UNKNOWN : THREAD_RUNNING;
	thread->since = *first;
	thread->cpu = processor->number;
	return NULL;
}

static void check_current(struct threads *threads, const struct processor *processor,
			  const struct thread *from)
{
	struct thread *current = processor->current;

	if (likely(current == from))
		return;
	threads->contradictions++;
	if (current->state == THREAD_RUNNING && current->cpu == processor->number)
		current->state = THREAD_UNKNOWN;
}

static void learn_process(struct thread *thread, const struct event *event)
{
	if (event->tid == thread->tid && event->pid != UNKNOWN_ID)
		thread->pid = event->pid;
}

static struct tl_error *switch_out(struct threads *threads, struct processor *processor,
				   struct thread *from, const struct event *event)
{
	if (!processor->source)
		TRY(assume_running(threads, processor, from, event));
	check_current(threads, processor, from);
	if (from->state != THREAD_RUNNING || from->cpu != processor->number)
		from->state = THREAD_UNKNOWN;
	check_state(threads, from, event->time);
	learn_process(from, event);
	from->cpu = processor->number;
	from->priority = switch_priority(event, PART_OTHER_PRIORITY);
	from->has_switched = true;
	from->wakes_at_waking = false;
	return enter(threads, from, state_after(event), event->time, event);
}

static struct tl_error *switch_in(struct threads *threads, struct processor *processor,
				  struct thread *to, const struct event *event)
{
	if (to->state == THREAD_RUNNING)
		to->state = THREAD_UNKNOWN;
	check_state(threads, to, event->time);
	to->priority = switch_priority(event, PART_PRIORITY);
	TRY(settle_waking(threads, to, event));
	to->cpu = processor->number;
	TRY(enter(threads, to, THREAD_RUNNING, event->time, event));
	to->has_switched = true;
	to->has_waker = to->wakes_at_waking = false;
	return NULL;
}

/* Two instances of one trace can hold the same switch. */
static bool repeats_last(const struct processor *processor, const struct thread *from,
			 const struct thread *to, const struct event *event)
{
	return processor->source != event->stream->instance && processor->current == to &&
	       processor->previous == from;
}

static struct tl_error *follow_switch(struct threads *threads, const struct event *event,
				      const struct annotation *note)
{
	struct processor *processor = threads_processor(threads, event, event->cpu);
	struct thread *from = named_thread(threads, event, PART_OTHER_TID, PART_OTHER_NAME);
	struct thread *to = named_thread(threads, event, PART_TID, PART_NAME);

	if (!processor || !from || !to)
		return error_no_memory();
	if (repeats_last(processor, from, to, event))
		return NULL;
	TRY(switch_out(threads, processor, from, event));
	if (threads->switched)
		TRY(threads->switched(threads->context, processor, from, to, event, note));
	processor->source = event->stream->instance;
	processor->previous = from;
	processor->current = to;
	return switch_in(threads, processor, to, event);
}

static struct tl_error *confirm_running(struct threads *threads, struct processor *processor,
					struct thread *from, const struct event *event)
{
	if (from->pid == UNKNOWN_ID)
		learn_process(from, event);
	if (processor->source) {
		check_current(threads, processor, from);
		return NULL;
	}
	if (from->has_switched)
		return NULL;
	if (!named_thread(threads, event, PART_OTHER_TID, PART_OTHER_NAME))
		return error_no_memory();
	return assume_running(threads, processor, from, event);
}

struct tl_error *threads_follow_later(struct threads *threads, const struct event *event)
{
	const struct scan *scan = threads->scan;

	if (!event->class->parts[PART_TID] || !event->class->parts[PART_OTHER_TID])
		return NULL;
	struct processor *processor = threads_processor(threads, event, event->cpu);
	struct thread *from =
		threads_get(threads, event, (int32_t)event_part(event, PART_OTHER_TID));
	struct thread *to = threads_get(threads, event, (int32_t)event_part(event, PART_TID));

	if (!processor || !from || !to)
		return error_no_memory();
	if (repeats_last(processor, from, to, event))
		return NULL;
	if (!processor->has_later_switch && scan_vouches(scan, event, event->cpu, scan->span.last))
		TRY(confirm_running(threads, processor, from, event));
	processor->has_later_switch = from->has_switched = to->has_switched = true;
	/* It gets this CPU without having left its own. */
	if (to->state == THREAD_RUNNING && !threads_processor_of(threads, to)->has_later_switch &&
	    scan_vouches(scan, event, to->cpu, scan->span.last))
		to->state = THREAD_UNKNOWN;
	return NULL;
}

static bool tells_process(const struct event_class *class)
{
	return class->role == ROLE_FORK || class->role == ROLE_RENAME ||
	       class->role == ROLE_TASK_STATE;
}

bool threads_want(void *state, const struct event_class *class)
{
	(void)state;
	return tells_process(class) && class->trace->knows_processes;
}

struct tl_error *threads_follow(struct threads *threads, const struct event *event,
				const struct annotation *note)
{
	const struct event_class *class = event->class;

	if (!class->parts[PART_TID])
		return NULL;
	if (class->role == ROLE_SWITCH && class->parts[PART_OTHER_TID])
		return follow_switch(threads, event, note);
	if (role_wakes(class->role))
		return follow_wake(threads, event, note);
	if (!tells_process(class) || !class->parts[PART_PID] || !event_part(event, PART_TID))
		return NULL;
	struct thread *thread = threads_get(threads, event, (int32_t)event_part(event, PART_TID));

	if (!thread)
		return error_no_memory();
	thread->pid = (int32_t)event_part(event, PART_PID);
	return NULL;
}

struct tl_error *threads_finish(struct threads *threads)
{
	struct scan *scan = threads->scan;

	vector_each(thread, &threads->all) {
		int64_t end = scan_end(scan, (*thread)->machine);

		check_state(threads, *thread, end);
		TRY(settle_waking(threads, *thread, NULL));
		TRY(enter(threads, *thread, THREAD_UNKNOWN, end, NULL));
	}
	if (threads->contradictions && !scan->has_losses)
		findings_notice(scan_findings(scan),
				"%" PRIu64 " switches do not follow from the one before, as when "
				"only some tasks are recorded; the time before each is left out",
				threads->contradictions);
	return NULL;
}

struct tl_error *threads_require(const struct scan *scan)
{
	return scan_require(scan, ROLE_BIT(ROLE_SWITCH), "scheduler switches", RECORD_SCHEDULER);
}

static struct tl_error *follow(void *threads, const struct event *event,
			       const struct annotation *note)
{
	return threads_follow(threads, event, note);
}

struct tl_error *threads_run(struct threads *threads)
{
	TRY(scan_run(threads->scan,
		     &(struct pass){ THREAD_ROLES, threads_want, follow, .state = threads }));
	TRY(threads_require(threads->scan));
	return threads_finish(threads);
}

bool threads_select_at(const struct scan *scan, const struct thread *thread, int cpu,
		       const struct event *event)
{
	const struct selection *selection = scan->selection;

	if (likely(!selection->tests_events))
		return true;
	return selection_keeps_task(selection, thread->tid, thread->pid, thread->name) &&
	       selection_keeps_cpu(selection, cpu) &&
	       (!event || selection_keeps_fields(selection, event, thread->name));
}
