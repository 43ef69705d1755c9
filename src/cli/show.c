/* tracelathe show */
#include "cli/control.h"

struct showing {
	struct control control;
	bool pipe, snapshot;
	bool settings[11];
};

/* The help of such an option ends with the name of its file. */
#define SETTING(index, name, file)                                                                 \
	{                                                                                          \
		0, name, NULL, "print " file, take_flag, offsetof(struct showing, settings[index]) \
	}

static const struct option_spec options[] = {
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
	{ 'p', NULL, NULL, "consume the events, and wait for more", take_flag,
	  offsetof(struct showing, pipe) },
	{ 's', NULL, NULL, "print the snapshot", take_flag, offsetof(struct showing, snapshot) },
	{ 'c', NULL, "CPU", "only this CPU", take_cpu_number, offsetof(struct control, cpu) },
	{ 'f', NULL, NULL, "print the file's path first", take_flag,
	  offsetof(struct control, names_file) },
	{ 0 },
};

static struct tl_error *check_source(struct control *control)
{
	const struct showing *showing = container_of(control, struct showing, control);

	return showing->pipe && showing->snapshot ? error_usage("give -p or -s, not both") : NULL;
}

static struct tl_error *show(struct control *control, const struct setup_instance *instance)
{
	const struct showing *showing = container_of(control, struct showing, control);
	const char *file = showing->pipe ? "trace_pipe" : showing->snapshot ? "snapshot" : "trace";

	for (size_t i = 0; i < ARRAY_SIZE(showing->settings); i++) {
		if (!showing->settings[i])
			continue;
		TRY(control_print(control, &instance->dir, strchr(options[i].help, ' ') + 1));
		file = NULL;
	}
	return file ? control_print(control, &instance->dir, file) : NULL;
}

static enum exit_status run_show(const struct invocation *invocation)
{
	struct showing showing = { { one_instance, show, options, check_source } };

	return control_run(invocation, &showing.control);
}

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
