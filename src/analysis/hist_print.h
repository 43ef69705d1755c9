/* Counted call chains as trees of callers, in the layout of trace-cmd hist, and as tables. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/call_tree.h"

struct hist_task {
	int32_t tid;
	struct label
		as_label; /* of `root`: it has the task's last name, and the task as its `own` */
	struct call_node *root;
};

/* Each node with a weight ends a chain, and lies below the root of a task. 0 threads are one for
 * each core. */
struct tl_error *hist_print(const struct call_tree *tree, bool joins_tasks, uint64_t threads,
			    const struct request *request, struct result *result);
