/* The commands that work on existing instances: stop, restart, clear, reset, show, snapshot, stat.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/plan_options.h"
#include "record/journal.h"
#include "record/reset.h"
#include "record/status.h"

#define COPY_SIZE (16 * KIB)

struct control {
	struct plan plan;
	struct setup setup;
	const struct sink *out;
	const char *cpu;
	uint64_t buffer_kb; /* for every instance of -a */
	bool removes_all, only_killed;
	bool pipe, snapshot, names_file, lists_options;
	bool takes, empties, frees;
	bool settings[11];
};

typedef struct tl_error *control_step(struct control *control,
				      const struct setup_instance *instance);

struct control_kind {
	const struct option_spec *options, *instance_options;
	struct tl_error *(*prepare)(struct control *control); /* or NULL */
	control_step *step;
};

#define IN_CONTROL(member) offsetof(struct control, member)

static struct tl_error *apply(struct control *control, const struct control_kind *kind)
{
	struct tl_error *error = NULL;

	if (kind->prepare)
		TRY(kind->prepare(control));
	if (control->only_killed)
		return NULL;
	TRY(setup_find(&control->setup, &control->plan));
	vector_each(instance, &control->setup.instances)
		error = error_first(error, kind->step(control, instance));
	return error;
}

static enum exit_status run(const struct invocation *invocation, struct control_kind kind)
{
	struct control control = { .out = &invocation->out };
	const struct option_group groups[] = {
		{ "Instances", kind.instance_options, &control.plan },
		{ "Options", kind.options, &control },
	};
	struct command_line line = { groups, kind.options ? 2 : 1, take_no_operand };
	bool helped;
	struct tl_error *error = command_parse(invocation, &line, &helped);

	if (!error && !helped)
		error = apply(&control, &kind);
	say_notices(&control.setup);
	setup_free(&control.setup);
	plan_free(&control.plan);
	return conclude(error);
}

static const struct option_spec one_instance[] = {
	{ 'B', NULL, "NAME", "this instance instead of the top one", take_instance },
	{ 0 },
};

static struct tl_error *stop(struct control *control, const struct setup_instance *instance)
{
	(void)control;
	return tracing_write(&instance->dir, "tracing_on", "0");
}

static enum exit_status run_stop(const struct invocation *invocation)
{
	return run(invocation, (struct control_kind){ NULL, instance_options, NULL, stop });
}

static struct tl_error *restart(struct control *control, const struct setup_instance *instance)
{
	(void)control;
	return tracing_write(&instance->dir, "tracing_on", "1");
}

static enum exit_status run_restart(const struct invocation *invocation)
{
	return run(invocation, (struct control_kind){ NULL, instance_options, NULL, restart });
}

static struct tl_error *include_top(struct control *control)
{
	return control->plan.all_instances ? plan_switch(&control->plan, "") : NULL;
}

static struct tl_error *clear(struct control *control, const struct setup_instance *instance)
{
	(void)control;
	return tracing_write(&instance->dir, "trace", "");
}

static enum exit_status run_clear(const struct invocation *invocation)
{
	static const struct option_spec instances[] = {
		{ 'B', NULL, "NAME", "this instance instead of the top one", take_instance },
		{ 'a', NULL, NULL, "all instances, the top one too", take_flag,
		  offsetof(struct plan, all_instances) },
		{ 0 },
	};

	return run(invocation, (struct control_kind){ NULL, instances, include_top, clear });
}

static struct tl_error *take_removal(void *target, const char *argument)
{
	struct control *control = target;
	struct instance_plan *last = control->plan.current;

	(void)argument;
	if (control->plan.all_instances)
		control->removes_all = true;
	else if (last && *last->name)
		last->removed = true;
	else
		return error_usage("it must follow -B or -a; the top instance cannot be removed");
	return NULL;
}

static struct tl_error *take_new_size(void *target, const char *argument)
{
	struct control *control = target;

	if (!control->plan.current && control->plan.all_instances)
		return take_positive(&control->buffer_kb, argument);
	TRY(plan_begin(&control->plan));
	return take_positive(&control->plan.current->buffer_kb, argument);
}

/* Only a reset of everything, or of the top instance, also cleans up after the killed. */
static struct tl_error *undo_killed(struct control *control)
{
	const struct plan *plan = &control->plan;
	struct setup *setup = &control->setup;
	bool undo = control->only_killed || (!plan->instances.count && !plan->all_instances);

	TRY(tracing_find_top(&setup->top));
	TRY(tracing_check_rights(&setup->top));
	return journal_find_abandoned(undo, &setup->arena, &setup->notices);
}

static struct tl_error *reset(struct control *control, const struct setup_instance *instance)
{
	bool is_top = !*instance->dir.name;
	uint64_t size = instance->plan->buffer_kb ? instance->plan->buffer_kb :
			is_top                    ? 0 :
						    control->buffer_kb;

	if (instance->plan->removed || (control->removes_all && !is_top))
		return instance_remove(&instance->dir);
	TRY(instance_reset(&instance->dir));
	return size ? tracing_resize(&instance->dir, size) : NULL;
}

static enum exit_status run_reset(const struct invocation *invocation)
{
	static const struct option_spec options[] = {
		{ 'b', NULL, "KIB", "resize the buffers of the instance before it", take_new_size },
		{ 'd', NULL, NULL, "remove the instance of -B before it, or all of -a",
		  take_removal },
		{ 0, "killed", NULL, "only put back what killed recordings had changed", take_flag,
		  IN_CONTROL(only_killed) },
		{ 0 },
	};

	return run(invocation,
		   (struct control_kind){ options, instance_options, undo_killed, reset });
}

static struct tl_error *take_cpu(void *target, const char *argument)
{
	if (!*argument || argument[strspn(argument, "0123456789")])
		return error_usage("'%s' is not the number of a CPU", argument);
	return take_string(target, argument);
}

/* The path of `file`, or of the chosen CPU's. */
static struct tl_error *locate(const struct control *control, const struct tracing_dir *dir,
			       const char *file, char path[PATH_MAX])
{
	if (!tracing_has(dir, file))
		return error_failed("this kernel has no %s in %s", file, dir->path);
	if (!control->cpu) {
		tracing_path(dir, file, path);
		return NULL;
	}
	snprintf(path, PATH_MAX, "%s/per_cpu/cpu%s/%s", dir->path, control->cpu, file);
	return tracing_has(dir, path) ? NULL : error_failed("there is no CPU %s", control->cpu);
}

/* A piece at a time, as a buffer may be huge and a pipe has no end. */
static struct tl_error *print_file(const struct control *control, const struct tracing_dir *dir,
				   const char *file)
{
	struct tl_error *error = NULL;
	char path[PATH_MAX], bytes[COPY_SIZE];
	ssize_t count = 0;
	int fd;

	TRY(locate(control, dir, file, path));
	if (control->names_file) {
		TRY(sink_write(control->out, span_of(path)));
		TRY(sink_write(control->out, SPAN("\n")));
	}
	TRY(tracing_open(dir, path, O_RDONLY, &fd));
	while (!error && (count = TEMP_FAILURE_RETRY(read(fd, bytes, sizeof(bytes)))) > 0)
		error = sink_write(control->out, (struct span){ bytes, (size_t)count });
	if (count < 0)
		error = error_system("cannot read %s", path);
	close(fd);
	return error;
}

/* The help of such an option ends with the name of its file. */
#define SETTING(index, name, file)                                                   \
	{                                                                            \
		0, name, NULL, "print " file, take_flag, IN_CONTROL(settings[index]) \
	}

static const struct option_spec show_options[] = {
	SETTING(0, "tracing_on", "tracing_on"),
	SETTING(1, "current_tracer", "current_tracer"),
	SETTING(2, "buffer_size", "buffer_size_kb"),
	SETTING(3, "buffer_total_size", "buffer_total_size_kb"),
	SETTING(4, "buffer_subbuf_size", "buffer_subbuf_size_kb"),
	SETTING(5, "ftrace_filter", "set_ftrace_filter"),
	SETTING(6, "ftrace_notrace", "set_ftrace_notrace"),
	SETTING(7, "ftrace_pid", "set_ftrace_pid"),
	SETTING(8, "graph_function", "set_graph_function"),
	SETTING(9, "graph_notrace", "set_graph_notrace"),
	SETTING(10, "cpumask", "tracing_cpumask"),
	{ 'p', NULL, NULL, "consume the events, and wait for more", take_flag, IN_CONTROL(pipe) },
	{ 's', NULL, NULL, "print the snapshot", take_flag, IN_CONTROL(snapshot) },
	{ 'c', NULL, "CPU", "only this CPU", take_cpu, IN_CONTROL(cpu) },
	{ 'f', NULL, NULL, "print the file's path first", take_flag, IN_CONTROL(names_file) },
	{ 0 },
};

static struct tl_error *check_source(struct control *control)
{
	return control->pipe && control->snapshot ? error_usage("give -p or -s, not both") : NULL;
}

static struct tl_error *show(struct control *control, const struct setup_instance *instance)
{
	const char *file = control->pipe ? "trace_pipe" : control->snapshot ? "snapshot" : "trace";

	for (size_t i = 0; i < ARRAY_SIZE(control->settings); i++) {
		if (!control->settings[i])
			continue;
		TRY(print_file(control, &instance->dir, strchr(show_options[i].help, ' ') + 1));
		file = NULL;
	}
	return file ? print_file(control, &instance->dir, file) : NULL;
}

static enum exit_status run_show(const struct invocation *invocation)
{
	return run(invocation,
		   (struct control_kind){ show_options, one_instance, check_source, show });
}

static struct tl_error *check_action(struct control *control)
{
	return control->takes + control->empties + control->frees > 1 ?
		       error_usage("give only one of -s, -r and -f") :
		       NULL;
}

static struct tl_error *snapshot(struct control *control, const struct setup_instance *instance)
{
	const char *order = control->takes ? "1" : control->empties ? "2" : "0";
	char path[PATH_MAX];

	if (!control->takes && !control->empties && !control->frees)
		return print_file(control, &instance->dir, "snapshot");
	TRY(locate(control, &instance->dir, "snapshot", path));
	return tracing_append(&instance->dir, path, order);
}

static enum exit_status run_snapshot(const struct invocation *invocation)
{
	static const struct option_spec options[] = {
		{ 's', NULL, NULL, "take a snapshot", take_flag, IN_CONTROL(takes) },
		{ 'r', NULL, NULL, "empty it", take_flag, IN_CONTROL(empties) },
		{ 'f', NULL, NULL, "free its memory", take_flag, IN_CONTROL(frees) },
		{ 'c', NULL, "CPU", "only this CPU", take_cpu, IN_CONTROL(cpu) },
		{ 0 },
	};

	return run(invocation,
		   (struct control_kind){ options, one_instance, check_action, snapshot });
}

static struct tl_error *mention_killed(struct control *control)
{
	return journal_find_abandoned(false, &control->setup.arena, &control->setup.notices);
}

static struct tl_error *describe(struct control *control, const struct setup_instance *instance)
{
	CLEANUP(text_free) struct text out = { 0 };

	if (instance != control->setup.instances.items)
		text_string(&out, "---------------\n");
	TRY(status_describe(&instance->dir, &out));
	if (control->lists_options) {
		text_string(&out, "\nOptions:\n");
		TRY(tracing_read(&instance->dir, "trace_options", &out));
	}
	return sink_flush(control->out, &out);
}

static enum exit_status run_stat(const struct invocation *invocation)
{
	static const struct option_spec options[] = {
		{ 'o', NULL, NULL, "list the options too", take_flag, IN_CONTROL(lists_options) },
		{ 0 },
	};

	return run(invocation,
		   (struct control_kind){ options, instance_options, mention_killed, describe });
}

const struct command stop_command = {
	.name = "stop",
	.summary = "Stop the kernel from adding events to its buffers",
	.description = "Pauses tracing, so that nothing overwrites the events in the buffers. The\n"
		       "settings stay: 'restart' goes on, and 'reset' ends it.\n",
	.see_also = "restart extract reset record.md",
	.operands = "",
	.examples = "  tracelathe stop && tracelathe extract\n  tracelathe stop -a -t\n",
	.run = run_stop,
};

const struct command restart_command = {
	.name = "restart",
	.summary = "Go on tracing after a stop",
	.description =
		"Lets the kernel add events to its buffers again, with the settings and after\n"
		"the events that they had.\n",
	.see_also = "stop start record.md",
	.operands = "",
	.examples = "  tracelathe restart\n  tracelathe restart -B disk\n",
	.run = run_restart,
};

const struct command clear_command = {
	.name = "clear",
	.summary = "Empty the kernel's buffers",
	.description =
		"Drops the events that the buffers hold. The settings stay, and tracing that is\n"
		"on goes on.\n",
	.see_also = "reset extract record.md",
	.operands = "",
	.examples = "  tracelathe clear\n  tracelathe clear -a\n",
	.run = run_clear,
};

const struct command reset_command = {
	.name = "reset",
	.summary = "End all tracing in an instance, and drop its events and settings",
	.description = "Switches off the tracer and the events of an instance, and drops what its\n"
		       "buffers hold. With --killed it only undoes what a killed recording had\n"
		       "changed.\n",
	.see_also = "start clear restore record.md",
	.operands = "",
	.examples =
		"  tracelathe reset\n  tracelathe reset -B disk -d\n  tracelathe reset --killed\n",
	.run = run_reset,
};

const struct command show_command = {
	.name = "show",
	.summary = "Print the kernel's own text of its buffers",
	.description =
		"Prints the buffers as the kernel formats them, and leaves the events there\n"
		"unless -p is given. Other flags print one of the kernel's settings instead.\n",
	.see_also = "stream extract stat record.md",
	.operands = "",
	.examples = "  tracelathe show\n  tracelathe show -p -B disk\n",
	.run = run_show,
};

const struct command snapshot_command = {
	.name = "snapshot",
	.summary = "Take, print or free a snapshot of the kernel's buffers",
	.description =
		"A snapshot sets the buffer's events aside while tracing goes on. Without a\n"
		"flag this prints it; 'extract -s' saves it.\n",
	.see_also = "extract show record.md",
	.operands = "",
	.examples = "  tracelathe snapshot -s\n  tracelathe snapshot\n",
	.run = run_snapshot,
};

const struct command stat_command = {
	.name = "stat",
	.summary = "Show what the kernel is set to trace",
	.description =
		"Shows an instance's tracer, events, filters and buffers, and whether tracing\n"
		"is on. It changes nothing.\n",
	.see_also = "list set show record.md",
	.operands = "",
	.examples = "  tracelathe stat\n  tracelathe stat -t -B disk\n",
	.run = run_stat,
};
