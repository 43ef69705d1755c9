/* One delay, and what is known of its causes. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/threads.h"

#define LONGEST_CHAIN 16

/* A wait for a CPU. */
struct delay {
	int32_t tid;
	uint32_t machine;
	const char *name;
	int16_t priority;
	int16_t first_cpu, cpu; /* whose queue it joined, and that ran it */
	enum thread_state state, previous_state;
	int64_t begin, end;
	int64_t previous_begin; /* of the state before */
	int64_t waking;         /* when its waker acted */
};

enum actor_kind {
	ACTOR_TASK,
	ACTOR_IRQ,
	ACTOR_SOFTIRQ,
	ACTOR_TIMER,
};

/* Whatever can hold a CPU or wake a task. */
struct actor {
	enum actor_kind kind;
	int32_t number; /* of the thread, IRQ or softirq; or UNKNOWN_ID */
	const char *name;
	uint64_t function; /* a timer's, where it has no name yet */
	int64_t time;
	int16_t cpu, priority;
	bool is_hard; /* it runs in a hardware interrupt */
};

/* Each set off the one before it; the first woke the task. */
struct chain {
	size_t count;
	struct actor actors[LONGEST_CHAIN];
};

/* Who had the CPU during the delay. A task's time includes that of its interrupts. */
struct share {
	struct actor actor;
	uint64_t time, count;
};

enum stack_kind {
	STACK_OF_TASK, /* as it left the CPU */
	STACK_OF_WAKER,
	STACK_SAMPLED, /* the commonest during the delay */
	STACK_OF_LAST, /* of the task that gave up the CPU */
	STACK_KINDS,
};

struct named_stack {
	int32_t tid;
	const char *task;
	const char *functions; /* a line for each, innermost first; NULL if there is no stack */
	uint64_t count;
};

/* Starts zeroed. */
struct causes {
	struct chain chain;
	VECTOR(struct share *) shares;
	struct named_stack stacks[STACK_KINDS];
	struct threads threads; /* owns the rest */
};

/* Call causes_free() whatever this returns. */
struct tl_error *causes_find(struct causes *causes, struct scan *scan, const struct delay *delay,
			     const struct symbol_options *symbols);
void causes_free(struct causes *causes);

/* Fills the result: its tables, and the same as a story. */
void delay_describe(const struct delay *delay, const struct causes *causes, const struct scan *scan,
		    const char *inputs, struct result *result);
