/* Goes through the trace again, up to the end of one delay, and gathers what led to it. */
#include <inttypes.h>

#include "analysis/why.h"
#include "base/times.h"
#include "engine/stacks.h"
#include "tracepoint/softirqs.h"

#define DEEPEST_NESTING 4
#define DEEPEST_STACK 64

#define INTERRUPT_ROLES                                                                            \
	(ROLE_BIT(ROLE_IRQ_ENTRY) | ROLE_BIT(ROLE_IRQ_EXIT) | ROLE_BIT(ROLE_SOFTIRQ_RAISE) |       \
	 ROLE_BIT(ROLE_SOFTIRQ_ENTRY) | ROLE_BIT(ROLE_SOFTIRQ_EXIT) | ROLE_BIT(ROLE_TIMER_ENTRY) | \
	 ROLE_BIT(ROLE_TIMER_EXIT))

/* What a CPU is in the middle of, innermost last. */
struct nesting {
	size_t depth;
	struct actor open[DEEPEST_NESTING];
	struct actor raised_by[SOFTIRQS]; /* ACTOR_TASK unless an interrupt did */
};

struct inquiry {
	struct causes *causes;
	const struct delay *delay;
	struct namer *namer;
	const struct trace *timer_trace; /* which names the timers' functions */
	int queue;                       /* the CPU that the task waits for */
	int64_t charged;                 /* the time up to which somebody has a share */
	struct map shares, samples;
	struct text text;
	bool is_over;
};

static struct nesting *nesting_at(struct inquiry *inquiry, const struct event *event)
{
	struct processor *processor =
		threads_processor(&inquiry->causes->threads, event, event->cpu);

	return processor ? (void *)processor->data : NULL;
}

static struct tl_error *add_share(struct inquiry *inquiry, struct actor actor, uint64_t time)
{
	struct causes *causes = inquiry->causes;
	uint64_t key = actor.kind == ACTOR_TIMER ? (actor.function ^ (uintptr_t)actor.name) << 16 :
						   (uint64_t)(uint32_t)actor.number << 16;

	key |= (uint64_t)(actor.cpu & (MAX_CPUS - 1)) << 2 | actor.kind;
	struct share *share = map_get(&inquiry->shares, key);

	if (!share &&
	    (!(share = arena_new(&causes->threads.arena, struct share)) ||
	     !vector_push(&causes->shares, share) || !map_put(&inquiry->shares, key, share)))
		return error_no_memory();
	*share = (struct share){ actor, share->time + time, share->count + 1 };
	return NULL;
}

/* `thread` is NULL if unknown. */
static struct tl_error *charge(struct inquiry *inquiry, const struct thread *thread, int64_t until)
{
	struct actor actor = { ACTOR_TASK, thread ? thread->tid : UNKNOWN_ID,
			       thread ? thread->name : NULL, .cpu = (int16_t)inquiry->queue,
			       .priority = UNKNOWN_PRIORITY };
	int64_t since = inquiry->charged;

	if (until <= since)
		return NULL;
	if (thread && thread->tid)
		actor.priority = thread->priority;
	inquiry->charged = until;
	return add_share(inquiry, actor, time_between(since, until));
}

static bool is_tracer_frame(struct span function)
{
	return span_starts(function, "trace_event_") || span_starts(function, "__traceiter_") ||
	       span_starts(function, "perf_trace_");
}

static struct tl_error *name_stack(struct inquiry *inquiry, const struct event *event,
				   const struct annotation *note, struct named_stack *stack)
{
	struct intern_table *names = &inquiry->causes->threads.names;
	struct stack_frame frames[DEEPEST_STACK];
	size_t count = stack_frames(inquiry->namer, event, note, frames, ARRAY_SIZE(frames));

	inquiry->text.size = 0;
	for (size_t i = 0; i < count; i++) {
		if (!inquiry->text.size && is_tracer_frame(frames[i].name))
			continue;
		if (frames[i].name.size)
			text_span(&inquiry->text, span_to_nul(frames[i].name));
		else
			text_0x(&inquiry->text, frames[i].address);
		text_char(&inquiry->text, '\n');
	}
	if (!inquiry->text.size)
		return NULL;
	*stack = (struct named_stack){ event->tid,
				       intern(names, span_of(note->name ? note->name : "")),
				       intern(names, text_since(&inquiry->text, 0)), 1 };
	return stack->task && stack->functions ? text_error(&inquiry->text) : error_no_memory();
}

static struct tl_error *count_sample(struct inquiry *inquiry, const struct event *event,
				     const struct annotation *note)
{
	struct named_stack stack = { 0 }, *commonest = &inquiry->causes->stacks[STACK_SAMPLED];

	if (event->cpu == inquiry->queue && event->time >= inquiry->delay->begin)
		TRY(name_stack(inquiry, event, note, &stack));
	if (!stack.functions)
		return NULL;
	uint64_t *count = map_get(&inquiry->samples, (uintptr_t)stack.functions);

	if (!count && (!(count = arena_new(&inquiry->causes->threads.arena, uint64_t)) ||
		       !map_put(&inquiry->samples, (uintptr_t)stack.functions, count)))
		return error_no_memory();
	stack.count = ++*count;
	if (stack.count > commonest->count)
		*commonest = stack;
	return NULL;
}

static struct tl_error *switched(void *context, struct processor *processor, struct thread *from,
				 struct thread *to, const struct event *event,
				 const struct annotation *note)
{
	struct inquiry *inquiry = context;
	const struct delay *delay = inquiry->delay;
	struct named_stack *stacks = inquiry->causes->stacks;
	int64_t left = delay->state == THREAD_WOKEN ? delay->previous_begin : delay->begin;

	((struct nesting *)(void *)processor->data)->depth = 0;
	if (from->tid == delay->tid && event->time == left)
		TRY(name_stack(inquiry, event, note, &stacks[STACK_OF_TASK]));
	if (to->tid == delay->tid && event->time == delay->end)
		inquiry->is_over = true;
	if (processor->number == inquiry->queue)
		TRY(charge(inquiry, from, event->time));
	if (!inquiry->is_over)
		return NULL;
	if (delay->state == THREAD_WOKEN)
		inquiry->causes->chain = *(struct chain *)(void *)to->data;
	TRY(charge(inquiry, NULL, event->time));
	return from->tid ? name_stack(inquiry, event, note, &stacks[STACK_OF_LAST]) : NULL;
}

static struct tl_error *migrate(struct inquiry *inquiry, const struct event *event)
{
	if ((int32_t)event_part(event, PART_TID) != inquiry->delay->tid ||
	    event->time < inquiry->delay->begin)
		return NULL;
	struct processor *left =
		threads_processor(&inquiry->causes->threads, event, inquiry->queue);

	if (!left)
		return error_no_memory();
	TRY(charge(inquiry, left->current, event->time));
	inquiry->queue = (int16_t)event_part(event, PART_CPU);
	return NULL;
}

static void chain_interrupts(struct chain *chain, const struct nesting *nesting,
			     const struct waker *waker)
{
	for (size_t i = nesting->depth; i--;) {
		const struct actor *open = &nesting->open[i];

		/* An interrupt without events of its own may have cut into a softirq. */
		if (waker->context == WAKE_IN_IRQ && !open->is_hard)
			break;
		chain->actors[chain->count++] = *open;
		if (open->kind == ACTOR_SOFTIRQ && (uint32_t)open->number < SOFTIRQS &&
		    nesting->raised_by[open->number].kind != ACTOR_TASK)
			chain->actors[chain->count++] = nesting->raised_by[open->number];
		if (open->kind != ACTOR_TIMER)
			break;
	}
	if (!chain->count)
		chain->actors[chain->count++] =
			(struct actor){ waker->context == WAKE_IN_SOFTIRQ ? ACTOR_SOFTIRQ :
									    ACTOR_IRQ,
					UNKNOWN_ID, .cpu = waker->cpu };
	chain->actors[0].time = waker->time;
}

/* Ends where it comes back to the woken task, or where events were lost. */
static void chain_tasks(struct chain *chain, const struct thread *woken, const struct thread *task,
			const struct scan *scan, const struct event *event)
{
	const struct chain *earlier = (const void *)task->data;

	chain->actors[chain->count++] = (struct actor){ ACTOR_TASK, task->tid, woken->waker.name,
							.time = event->time, .cpu = event->cpu };
	for (size_t i = 0; task != woken && i < earlier->count && chain->count < LONGEST_CHAIN;
	     i++) {
		const struct actor *actor = &earlier->actors[i];

		if (!scan_vouches(scan, event, ANY_CPU, actor->time))
			break;
		chain->actors[chain->count++] = *actor;
		if (actor->kind == ACTOR_TASK && actor->number == woken->tid)
			break;
	}
}

static struct tl_error *woke(void *context, struct thread *thread, const struct event *event,
			     const struct annotation *note)
{
	struct inquiry *inquiry = context;
	struct threads *threads = &inquiry->causes->threads;
	const struct waker *waker = &thread->waker;
	struct chain *chain = (void *)thread->data;
	const struct nesting *nesting = nesting_at(inquiry, event);
	const struct thread *task = threads_get(threads, event, waker->tid);

	if (!nesting || !task)
		return error_no_memory();
	chain->count = 0;
	if (!waker->tid || (waker->context ? waker->context != WAKE_IN_TASK : nesting->depth))
		chain_interrupts(chain, nesting, waker);
	else if (waker->tid != UNKNOWN_ID)
		chain_tasks(chain, thread, task, threads->scan, event);
	if (inquiry->delay->state != THREAD_WOKEN || thread->tid != inquiry->delay->tid ||
	    event->time != inquiry->delay->waking)
		return NULL;
	return name_stack(inquiry, event, note, &inquiry->causes->stacks[STACK_OF_WAKER]);
}

static struct tl_error *open_interrupt(struct inquiry *inquiry, struct nesting *nesting,
				       enum actor_kind kind, const struct event *event)
{
	const struct field *label = event->class->parts[PART_LABEL];
	struct actor actor = {
		kind,
		kind == ACTOR_TIMER ? UNKNOWN_ID : (int32_t)event_part(event, PART_NUMBER),
		.function = event_part(event, PART_ADDRESS),
		.time = event->time,
		.cpu = event->cpu,
		.is_hard =
			kind == ACTOR_IRQ || event_part(event, PART_IRQ_FLAGS) & IRQ_FLAG_HARDIRQ,
	};

	if (kind == ACTOR_SOFTIRQ)
		actor.name = softirq_name((uint32_t)actor.number);
	else if (label && !(actor.name = intern(&inquiry->causes->threads.names,
						field_string(label, event))))
		return error_no_memory();
	if (actor.function)
		inquiry->timer_trace = event->class->trace;
	/* So deep a nesting means that exits are not recorded. */
	nesting->depth %= DEEPEST_NESTING;
	nesting->open[nesting->depth++] = actor;
	return NULL;
}

static struct tl_error *close_interrupt(struct inquiry *inquiry, struct nesting *nesting,
					enum actor_kind kind, const struct event *event)
{
	while (nesting->depth && nesting->open[nesting->depth - 1].kind != kind)
		nesting->depth--;
	if (!nesting->depth)
		return NULL;
	struct actor actor = nesting->open[--nesting->depth];
	int64_t since = MAX(actor.time, inquiry->delay->begin);

	if (kind == ACTOR_SOFTIRQ && (uint32_t)actor.number < SOFTIRQS)
		nesting->raised_by[actor.number].kind = ACTOR_TASK;
	if (event->cpu != inquiry->queue || event->time <= since)
		return NULL;
	return add_share(inquiry, actor, time_between(since, event->time));
}

static enum actor_kind kind_of(enum role role)
{
	if (role == ROLE_IRQ_ENTRY || role == ROLE_IRQ_EXIT)
		return ACTOR_IRQ;
	return role == ROLE_TIMER_ENTRY || role == ROLE_TIMER_EXIT ? ACTOR_TIMER : ACTOR_SOFTIRQ;
}

static struct tl_error *follow_interrupt(struct inquiry *inquiry, const struct event *event)
{
	struct nesting *nesting = nesting_at(inquiry, event);
	enum role role = event->class->role;
	uint64_t number = event_part(event, PART_NUMBER);

	if (!nesting)
		return error_no_memory();
	if (role == ROLE_SOFTIRQ_RAISE) {
		if (number < SOFTIRQS && nesting->depth &&
		    nesting->open[nesting->depth - 1].is_hard)
			nesting->raised_by[number] = nesting->open[nesting->depth - 1];
		return NULL;
	}
	if (role == ROLE_IRQ_ENTRY || role == ROLE_SOFTIRQ_ENTRY || role == ROLE_TIMER_ENTRY)
		return open_interrupt(inquiry, nesting, kind_of(role), event);
	return close_interrupt(inquiry, nesting, kind_of(role), event);
}

static struct tl_error *follow(void *state, const struct event *event,
			       const struct annotation *note)
{
	struct inquiry *inquiry = state;
	struct threads *threads = &inquiry->causes->threads;
	enum role role = event->class->role;

	if (inquiry->is_over || scan_machine(threads->scan, event) != inquiry->delay->machine)
		return NULL;
	if (ROLE_BIT(role) & INTERRUPT_ROLES)
		return follow_interrupt(inquiry, event);
	if (role == ROLE_MIGRATE)
		return migrate(inquiry, event);
	return role == ROLE_SAMPLE ? count_sample(inquiry, event, note) :
				     threads_follow(threads, event, note);
}

static struct tl_error *forget_nesting(void *state, const struct event *loss)
{
	struct nesting *nesting = nesting_at(state, loss);

	if (!nesting)
		return error_no_memory();
	*nesting = (struct nesting){ 0 };
	return NULL;
}

static struct tl_error *name_timer(struct inquiry *inquiry, struct actor *actor)
{
	if (actor->name || !actor->function)
		return NULL;
	struct threads *threads = &inquiry->causes->threads;
	struct span name =
		kernel_frame(inquiry->namer, inquiry->timer_trace, NULL, actor->function).name;

	actor->name = name.size ? arena_string(&threads->arena, name) :
				  arena_printf(&threads->arena, "0x%" PRIx64, actor->function);
	return actor->name ? NULL : error_no_memory();
}

static void inquiry_free(struct inquiry *inquiry)
{
	namer_free(inquiry->namer);
	map_free(&inquiry->shares);
	map_free(&inquiry->samples);
	text_free(&inquiry->text);
}

struct tl_error *causes_find(struct causes *causes, struct scan *scan, const struct delay *delay,
			     const struct symbol_options *symbols)
{
	CLEANUP(inquiry_free)
	struct inquiry inquiry = { causes, delay, .queue = delay->first_cpu,
				   .charged = delay->begin };
	struct pass pass = {
		THREAD_ROLES | INTERRUPT_ROLES | ROLE_BIT(ROLE_MIGRATE) | ROLE_BIT(ROLE_SAMPLE),
		.event = follow,
		.loss = forget_nesting,
		.state = &inquiry,
		.annotate.attach_stacks = true,
		.until = &delay->end,
	};

	causes->threads = (struct threads){
		scan, &inquiry, NULL, switched, woke, sizeof(struct chain), sizeof(struct nesting)
	};
	TRY(namer_new(scan->selection->session, symbols ? symbols : &(struct symbol_options){ 0 },
		      &inquiry.namer));
	TRY(scan_run(scan, &pass));
	for (size_t i = 0; i < causes->chain.count; i++)
		TRY(name_timer(&inquiry, &causes->chain.actors[i]));
	vector_each(share, &causes->shares)
		TRY(name_timer(&inquiry, &(*share)->actor));
	return NULL;
}

void causes_free(struct causes *causes)
{
	vector_free(&causes->shares);
	threads_free(&causes->threads);
}
