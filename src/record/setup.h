/*
 * Makes the kernel trace what a plan says, and puts back what that changed. A recording goes:
 *
 *	setup_apply()  [setup_follow()]  setup_switch(true) ... setup_switch(false)  setup_restore()
 *
 * with setup_free() at the end whatever happened. Instances of agents are passed over.
 */
#pragma once

#include <sys/types.h>

#include "record/plan.h"
#include "record/tracing.h"

struct setup_instance {
	const struct instance_plan *plan;
	struct tracing_dir dir;
	bool created, was_running;
	int lock; /* keeps other runs out, or is -1 */
};

/* Starts zeroed. A recorder sets the first three members. */
struct setup {
	bool drains;
	uint64_t least_names;    /* of tasks, that the kernel should keep */
	const char *rescue_stem; /* of the files for earlier traces; NULL for TMPDIR */

	bool has_more_names;
	struct tracing_dir top;
	VECTOR(struct setup_instance) instances; /* the top one first, if the plan uses it */
	string_vector notices;                   /* for the user; see say_notices() */
	struct journal *journal;
	struct arena arena;
};

/*
 * Only finds the instances that -B, -t and -a name, which must exist, or else the top one. It
 * changes nothing, and is for commands such as extract and stop.
 */
struct tl_error *setup_find(struct setup *setup, struct plan *plan);
/*
 * Checks the plan and applies it. The instances are then switched off and empty, and trace nothing
 * but the plan; events that they held are saved. If it fails, the settings are as they were.
 */
struct tl_error *setup_apply(struct setup *setup, const struct plan *plan);
/* The same on top of what is set already: nothing is switched on or off. */
struct tl_error *setup_amend(struct setup *setup, const struct plan *plan);

/* Narrows all instances to this task, beside those of -P. For -F, before the command's exec. */
struct tl_error *setup_follow(struct setup *setup, pid_t pid);
/* Leaves a thread of the recorder out of the trace, if the kernel can. With -c, later children too.
 */
struct tl_error *setup_exclude(struct setup *setup, pid_t tid);
struct tl_error *setup_switch(const struct setup *setup, bool on);
/* Switches off, and drops what a recorder that gives up has not read. */
void setup_discard(const struct setup *setup);
/* A sentence for the next run to say if this one is killed, such as how to recover its data. */
struct tl_error *setup_leave_advice(struct setup *setup, const char *advice);

/*
 * Undoes every change, and removes the instances that were created: close their files first. It
 * goes on after an error and returns the first. A second call does nothing.
 */
struct tl_error *setup_restore(struct setup *setup);
/* Makes the changes last, as `start` and -k do. */
void setup_keep(struct setup *setup);
/* Restores too, unless that or setup_keep() was done. */
void setup_free(struct setup *setup);
