/* Pairs function entries with their exits: those of function graph, and LTTng's in user space. */
#pragma once

#include "analysis/call_tree.h"
#include "analysis/scan.h"

#define CALL_ENTRY_ROLES (ROLE_BIT(ROLE_CALL_ENTRY) | ROLE_BIT(ROLE_USER_CALL_ENTRY))
#define CALL_EXIT_ROLES (ROLE_BIT(ROLE_CALL_EXIT) | ROLE_BIT(ROLE_USER_CALL_EXIT))
#define CALL_ROLES (CALL_ENTRY_ROLES | CALL_EXIT_ROLES)

struct call_span {
	struct label *function; /* NULL if the event ended no call whose duration is known */
	int64_t start;          /* on the trace's clock */
	uint64_t duration; /* function graph measures it in nanoseconds, on a clock of its own */
	uint64_t self;     /* without the calls inside it; only if `is_whole` */
	int32_t depth;
	bool is_whole;          /* its entry was seen, and nothing was lost since */
	struct call_node *node; /* if it is whole, and its entry was given a root */
};

struct open_call {
	struct label *function;
	struct call_node *node;
	uint64_t address, inside;
	int64_t start;
	int32_t depth;
};

/* A thread's open calls, wherever it runs. Each CPU's idle task has its own. */
struct thread_calls {
	VECTOR(struct open_call) open;
	int64_t last_time;
	void *own; /* the analysis's */
};

/* Set the first two, and zero the rest. */
struct calls {
	const struct scan *scan;
	struct call_tree *tree;
	struct map by_key;
	VECTOR(struct thread_calls *) threads;
	struct arena arena;
};

void calls_free(struct calls *calls);
/* That of the event. Forgets its open calls after a loss. NULL if there is no memory. */
struct thread_calls *calls_thread(struct calls *calls, const struct event *event);
/* The outermost call hangs below `root`, which may be NULL. */
struct tl_error *calls_enter(struct calls *calls, struct thread_calls *thread,
			     struct call_node *root, const struct event *event,
			     const struct annotation *note);
struct call_span calls_exit(struct calls *calls, struct thread_calls *thread,
			    const struct event *event, const struct annotation *note);

/* `exit` has the call's task, its last CPU and its end. */
typedef struct tl_error *call_visitor(void *state, const struct call_span *call,
				      const struct event *exit, const struct annotation *note);

struct call_visit {
	struct calls calls;
	call_visitor *visitor;
	void *state;
};

/* It visits the selected calls, in the order in which they end. */
struct pass calls_pass(struct call_visit *visit);
/* Runs such a pass. */
struct tl_error *calls_scan(struct scan *scan, struct call_tree *tree, call_visitor *visit,
			    void *state);
/* After a pass: says how to record calls, unless it saw some. */
struct tl_error *calls_require(const struct scan *scan);
