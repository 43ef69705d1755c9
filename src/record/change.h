/* Changes to an instance's files, each noted in the journal before it is made. */
#pragma once

#include "record/journal.h"
#include "record/setup.h"

/* All instances share the names of tasks, and a new size drops them. */
#define NAMES_FILE "saved_cmdlines_size"

/* An instance that is being set up. */
struct change {
	struct setup *setup;
	const struct instance_plan *plan;
	const struct tracing_dir *dir;
	bool created;  /* so nothing in it needs undoing */
	bool amending; /* what the plan does not mention stays */
	bool ignore_missing;
	bool follows_children;   /* of the command, in all instances */
	const char *usual_clock; /* for an instance without one of its own; or NULL */
};

struct tl_error *change_note(const struct change *change, enum undo_action action, const char *file,
			     const char *value);
/* For a file of one value. It is not written if it has that value. */
struct tl_error *change_value(const struct change *change, const char *file, const char *value);
/* For a file that is a list of events, functions or pids: notes its items, and may remove them. */
struct tl_error *change_list(const struct change *change, const char *file, bool empty);
/* Adds to a list that has been noted. Leaves the kernel's reason in errno. */
struct tl_error *change_add(const struct change *change, const char *file, const char *item);
/* The same change, but to the top instance if only that has `file`. */
struct change change_owner(const struct change *change, const char *file);

PRINTF_LIKE(2, 3) struct tl_error *setup_notice(struct setup *setup, const char *format, ...);

/* The parts of a set-up that have files of their own. */
struct tl_error *change_events(const struct change *change);
struct tl_error *change_functions(const struct change *change);
struct tl_error *check_settings(const struct change *change);
struct tl_error *change_options(const struct change *change);
struct tl_error *change_sizes(const struct change *change);
/* Of those, only a growth of the buffer, which keeps its events. */
struct tl_error *change_to_larger(const struct change *change);
/* Up to `least_names`, unless another trace needs those that are there. */
struct tl_error *change_room_for_names(struct setup *setup);
/* And the clock. */
struct tl_error *change_tracer(const struct change *change);
