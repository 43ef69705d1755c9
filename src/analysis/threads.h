/*
 * Follows what each thread does, from switches and wake-ups, and tells it as spans of one state.
 * A span across lost events, or one whose events contradict each other, is not told.
 */
#pragma once

#include "analysis/scan.h"
#include "engine/switches.h"
#include "model/table.h"

#define WAKE_ROLES (ROLE_BIT(ROLE_WAKING) | ROLE_BIT(ROLE_WAKEUP) | ROLE_BIT(ROLE_WAKEUP_NEW))
/* What a pass must ask for, with threads_want() as its `wants`, and hand to threads_follow(). */
#define THREAD_ROLES (ROLE_BIT(ROLE_SWITCH) | WAKE_ROLES)
#define RECORD_SCHEDULER "--preset latency, or -e sched_switch -e sched_waking -e 'sched_wakeup*'"

enum thread_state {
	THREAD_UNKNOWN,
	THREAD_RUNNING,
	THREAD_WOKEN,     /* waits for a CPU after a wake-up */
	THREAD_PREEMPTED, /* waits for a CPU that it had to give up */
	THREAD_SLEEPING,
	THREAD_IO, /* in uninterruptible sleep */
	THREAD_DEAD,
	THREAD_STATES,
};

enum wake_context {
	WAKE_UNKNOWN, /* the tracer does not say */
	WAKE_IN_TASK,
	WAKE_IN_SOFTIRQ,
	WAKE_IN_IRQ,
};

/* Names last as long as the `struct threads`, and may be NULL. */
struct waker {
	int64_t time;
	const char *name;
	int32_t tid; /* in an interrupt, of the task that was interrupted; or UNKNOWN_ID */
	int16_t cpu;
	enum wake_context context;
};

/* Each CPU has its own idle thread, whose id is 0 and whose only spans are THREAD_RUNNING. */
struct thread {
	int32_t tid, pid;
	uint32_t machine;
	int16_t priority; /* the kernel's: below 100 is real-time, 120 is usual */
	int16_t cpu;      /* that it runs on, last ran on, or is just getting */
	const char *name;
	enum thread_state state;
	int64_t since;
	struct waker waker;
	bool has_waker; /* since it last ran */
	bool has_switched;
	bool wakes_at_waking;    /* as no sched_wakeup is to be expected */
	_Alignas(8) char data[]; /* `data_size` zeroed bytes for the user */
};

struct thread_span {
	struct thread *thread;
	enum thread_state state;
	int64_t begin, end;          /* `begin` may lie before the window */
	const struct event *closing; /* NULL if it lasts to the end of the trace or window */
};

struct processor {
	uint32_t machine;
	int16_t number;
	struct thread *current; /* NULL if unknown */
	struct thread *idle;
	const struct thread *previous;
	const struct instance *source; /* of the last switch */
	bool has_later_switch;
	_Alignas(8) char data[]; /* `processor_data_size` zeroed bytes for the user */
};

/* Set those before the blank line, and zero the rest. The functions may be NULL. */
struct threads {
	struct scan *scan;
	void *context;
	struct tl_error *(*span)(void *context, const struct thread_span *span);
	/* Runs after the span of `from` is told, and before anything of `to` has changed. */
	struct tl_error *(*switched)(void *context, struct processor *processor,
				     struct thread *from, struct thread *to,
				     const struct event *event, const struct annotation *note);
	/* Runs when `thread->waker` has been set. */
	struct tl_error *(*woke)(void *context, struct thread *thread, const struct event *event,
				 const struct annotation *note);
	size_t data_size, processor_data_size;

	VECTOR(struct thread *) all;
	VECTOR(struct processor *) processors;
	struct map by_id, by_cpu;
	struct map first_switches, traces_with_wakeups;
	struct intern_table names;
	struct arena arena;
	uint64_t contradictions;
};

/* The classes that tell a thread's process. `state` is not used. */
bool threads_want(void *state, const struct event_class *class);
/* Takes any event. */
struct tl_error *threads_follow(struct threads *threads, const struct event *event,
				const struct annotation *note);
/* For a pass's `later_switch`: a CPU's next switch shows what ran on it at the window's end. */
struct tl_error *threads_follow_later(struct threads *threads, const struct event *event);
/* Tells the spans that are still open. */
struct tl_error *threads_finish(struct threads *threads);
/* A whole pass, for those who need no other events. Fails if the trace has no switches. */
struct tl_error *threads_run(struct threads *threads);
struct tl_error *threads_require(const struct scan *scan);
void threads_free(struct threads *threads);

/* Of the event's machine, and for the idle thread its CPU. NULL if there is no memory. */
struct thread *threads_get(struct threads *threads, const struct event *event, int32_t tid);
struct processor *threads_processor(struct threads *threads, const struct event *event, int cpu);

/* The one that a running thread is on. */
static inline struct processor *threads_processor_of(const struct threads *threads,
						     const struct thread *thread)
{
	return map_get(&threads->by_cpu, (uint64_t)thread->machine << 32 | (uint32_t)thread->cpu);
}

/* All tests but the window's. `event` may be NULL. */
bool threads_select_at(const struct scan *scan, const struct thread *thread, int cpu,
		       const struct event *event);

/* By the thread, its CPU, and the event that closes the span. The window is not tested. */
static inline bool threads_select(const struct scan *scan, const struct thread_span *span)
{
	return threads_select_at(scan, span->thread, span->thread->cpu, span->closing);
}

/* How much of the span lies in the window. */
static inline uint64_t thread_span_within(const struct scan *scan, const struct thread_span *span)
{
	return scan_time_within(scan, (struct time_span){ span->begin, span->end });
}

/* "running", "woken", "preempted", "sleeping", "io" or "dead". */
const char *thread_state_name(enum thread_state state);
/* "task", "softirq", "irq" or NULL. */
const char *wake_context_name(enum wake_context context);

/* What tells the threads of several machines or clocks apart. */
#define MACHINE_COLUMN                                           \
	{                                                        \
		"machine", COLUMN_ID, COLUMN_KEY | COLUMN_DETAIL \
	}

static inline struct cell cell_priority(int16_t priority)
{
	return priority == UNKNOWN_PRIORITY ? NO_CELL : cell_integer(priority);
}
