#include "record/status.h"

#include "record/events.h"

struct status {
	const struct tracing_dir *dir;
	struct text *out;
	struct arena arena;
	kernel_events events;
};

static void status_free(struct status *status)
{
	vector_free(&status->events);
	arena_free(&status->arena);
}

/* Empty if the kernel lacks the file. */
static const char *value_of(struct status *status, const char *file)
{
	const char *value = NULL;

	error_free(tracing_get(status->dir, file, &status->arena, &value));
	return value ? value : "";
}

/* Prints `*title` the first time. */
static void begin(struct status *status, const char **title)
{
	text_string(status->out, *title);
	*title = "";
}

static bool is_on(struct status *status, const char *system, const char *name)
{
	struct kernel_event event = { system, name };
	char path[PATH_MAX];

	return *value_of(status, kernel_event_file(&event, "enable", path)) == '1';
}

static void describe_enabled(struct status *status)
{
	const char *systems = " Individual systems:\n", *singles = " Individual events:\n";
	const char *all = value_of(status, "events/enable"), *system = "";
	bool whole = false;

	text_string(status->out, "\nEvents:\n");
	if (*all != 'X') {
		text_string(status->out, *all == '1' ? " All enabled\n" : " All disabled\n");
		return;
	}
	vector_each(event, &status->events) {
		if (strcmp(event->system, system) != 0) {
			system = event->system;
			if ((whole = is_on(status, system, NULL))) {
				begin(status, &systems);
				text_printf(status->out, "   %s\n", system);
			}
		}
		event->enabled = !whole && is_on(status, system, event->name);
	}
	system = "";
	vector_each(event, &status->events) {
		if (!event->enabled)
			continue;
		begin(status, &singles);
		if (strcmp(event->system, system) != 0)
			text_printf(status->out, "    %s\n", system = event->system);
		text_printf(status->out, "        %s\n", event->name);
	}
}

static void describe_conditions(struct status *status, const char *file, const char *title)
{
	char path[PATH_MAX];

	vector_each(event, &status->events) {
		struct span rest = span_of(value_of(status, kernel_event_file(event, file, path)));

		if (span_is(rest, "none") || span_starts(rest, "#") ||
		    span_contains(rest, "parse_error"))
			continue;
		while (rest.size) {
			struct span line = span_split(&rest, '\n');

			begin(status, &title);
			text_printf(status->out, "  %s:%s \"%.*s\"\n", event->system, event->name,
				    SPAN_ARGS(line));
		}
	}
}

struct section {
	const char *file, *title, *indent;
	const char *unset; /* a line that is not worth showing */
};

static void describe_section(struct status *status, const struct section *section)
{
	const char *title = section->title;

	for (struct span rest = span_of(value_of(status, section->file)); rest.size;) {
		struct span line = span_split(&rest, '\n');

		if (span_starts(line, "#") || (section->unset && span_is(line, section->unset)))
			continue;
		begin(status, &title);
		text_printf(status->out, "%s%.*s\n", section->indent, SPAN_ARGS(line));
	}
}

static const struct section tracer = { "current_tracer", "Tracer: ", "", "nop" };
static const struct section functions[] = {
	{ "set_ftrace_filter", "\nFunction Filter:\n", "   " },
	{ "set_ftrace_notrace", "\nFunction No Trace:\n", "   " },
	{ "set_graph_function", "\nFunction Graph Filter:\n", "   " },
	{ "set_graph_notrace", "\nFunction Graph No Trace:\n", "   " },
};
static const struct section sizes[] = {
	{ "buffer_size_kb", "\nBuffer size in kilobytes (per cpu):\n", "   " },
	{ "buffer_total_size_kb", "\nBuffer total size in kilobytes:\n", "   " },
};
static const struct section others[] = {
	{ "tracing_max_latency", "\nMax Latency: ", "", "0" },
	{ "kprobe_events", "\nKprobe events:\n", "   " },
	{ "uprobe_events", "\nUprobe events:\n", "   " },
	{ "synthetic_events", "\nSynthetic events:\n", "   " },
	{ "set_event_pid", "\nFiltered event PIDs:\n", "" },
	{ "set_ftrace_pid", "\nFiltered function tracer PIDs:\n", "", "no pid" },
};
static const struct section errors = { "error_log", "Error log:\n", "" };

static struct tl_error *describe_buffers(struct status *status)
{
	CLEANUP(text_free) struct text all = { 0 };
	const char *mask = value_of(status, "tracing_cpumask"), *clock;

	if (!strstr(value_of(status, "buffer_size_kb"), "expanded")) {
		array_each(section, sizes)
			describe_section(status, section);
	}
	TRY(tracing_clock(status->dir, &status->arena, &clock));
	if (strcmp(clock, "local") != 0)
		text_printf(status->out, "\nClock: %s\n", clock);
	TRY(tracing_all_cpus(status->dir, &all));
	if (!span_is(text_since(&all, 0), mask))
		text_printf(status->out, "\nCPU mask: %s\n", mask);
	return NULL;
}

static struct tl_error *describe_instances(struct status *status)
{
	CLEANUP(string_vector_free) string_vector names = { 0 };
	const char *title = "\nInstances:\n";

	TRY(tracing_instances(&status->arena, &names));
	vector_each(name, &names) {
		begin(status, &title);
		text_printf(status->out, " %s\n", *name);
	}
	return NULL;
}

struct tl_error *status_describe(const struct tracing_dir *dir, struct text *out)
{
	CLEANUP(status_free) struct status status = { dir, out };

	TRY(kernel_events_read(dir, &status.arena, &status.events));
	if (*dir->name)
		text_printf(out, "Instance: %s\n", dir->name);
	describe_section(&status, &tracer);
	describe_enabled(&status);
	describe_conditions(&status, "filter", "\nFilters:\n");
	describe_conditions(&status, "trigger", "\nTriggers:\n");
	array_each(section, functions)
		describe_section(&status, section);
	TRY(describe_buffers(&status));
	array_each(section, others)
		describe_section(&status, section);
	text_printf(out, "\nTracing is %s\n\n",
		    *value_of(&status, "tracing_on") == '1' ? "enabled" : "disabled");
	describe_section(&status, &errors);
	return *dir->name ? NULL : describe_instances(&status);
}
