/* Follows the kernel's allocations from their call sites to their frees. */
#pragma once

#include "analysis/call_tree.h"
#include "analysis/scan.h"

struct amount {
	uint64_t allocated, requested;
};

/* The `own` of a calling function's label. */
struct site {
	struct label *function;
	struct amount held, peak, total;
	uint64_t allocations;
	/* Blocks whose address was given out again, so that they must have been freed unseen. */
	uint64_t missed_frees, missed_bytes;
	uint64_t unvouched_bytes;
};

struct block {
	union {
		struct site *site;
		struct block *next_spare;
	};
	struct amount size;
	int64_t time;
	/* Only with `keeps_origins`. */
	struct call_node *stack;
	const struct label *task;
	int32_t tid;
};

/* Of one machine. The maps are from an address to its block. */
struct heap {
	struct map held;
	struct map unvouched; /* their frees may be among lost events */
	int64_t time;         /* nothing in `held` was lost sight of until then */
};

/* Set the first two, and zero the rest. */
struct allocations {
	struct scan *scan;
	bool keeps_origins;
	struct call_tree tree;
	struct heap *heaps; /* for each machine */

	struct call_node *root;
	struct block *spare;
	const char *task_name;
	const struct label *task;
};

/* Call allocations_free() whatever this returns. */
struct tl_error *allocations_scan(struct allocations *allocations,
				  const struct symbol_options *symbols);
void allocations_free(struct allocations *allocations);

/* The function that an event of ROLE_ALLOCATE was called from. */
struct label *allocation_site(struct call_tree *tree, const struct event *event,
			      const struct annotation *note);
/* After a pass: says how to record allocations, unless it saw some. */
struct tl_error *allocations_require(const struct scan *scan);
