/* What the commands share that work on existing instances, such as stop and show. */
#pragma once

#include "cli/plan_options.h"

/* A command sets the first four members. One with options of its own puts this first in a struct.
 */
struct control {
	const struct option_spec *instance_options;
	struct tl_error *(*step)(struct control *control, const struct setup_instance *instance);
	const struct option_spec *options;                    /* or NULL */
	struct tl_error *(*prepare)(struct control *control); /* or NULL */

	bool is_done; /* by `prepare`, so that no step is taken */
	const char *cpu;
	bool names_file;
	struct plan plan;
	struct setup setup;
	const struct sink *out;
};

/* Parses the command line, and takes the step for each instance that it names. */
enum exit_status control_run(const struct invocation *invocation, struct control *control);

/* Only -B. */
extern const struct option_spec one_instance[];
/* For `cpu`. */
struct tl_error *take_cpu_number(void *target, const char *argument);
/* The path of `file`, or of that of `cpu`. */
struct tl_error *control_locate(const struct control *control, const struct tracing_dir *dir,
				const char *file, char path[PATH_MAX]);
/* Prints that file; with `names_file`, after its path. */
struct tl_error *control_print(const struct control *control, const struct tracing_dir *dir,
			       const char *file);
