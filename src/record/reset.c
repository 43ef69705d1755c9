#include "record/reset.h"

#include <errno.h>
#include <unistd.h>

#include "record/events.h"

/* In this order, so that nothing is traced while its filters go. */
static const struct {
	const char *file, *value;
} defaults[] = {
	{ "tracing_on", "0" },
	{ "current_tracer", "nop" },
	{ "set_event", "" },
	{ "options/func_stack_trace", "0" },
	{ "options/stacktrace", "0" },
	{ "options/function-trace", "1" },
	{ "options/event-fork", "0" },
	{ "options/function-fork", "0" },
	{ "set_event_pid", "" },
	{ "set_event_notrace_pid", "" },
	{ "set_ftrace_pid", "" },
	{ "set_ftrace_notrace_pid", "" },
	{ "set_ftrace_filter", "" },
	{ "set_ftrace_notrace", "" },
	{ "set_graph_function", "" },
	{ "set_graph_notrace", "" },
	{ "max_graph_depth", "0" },
	{ "tracing_max_latency", "0" },
	{ "trace_clock", "local" },
	{ "error_log", "" },
	{ "trace", "" },
};

/* The kernel shows more of a trigger or a probe than it takes back. */
static struct tl_error *withdraw(const struct tracing_dir *dir, const char *file, const char *line,
				 struct arena *arena)
{
	struct span words = span_of(line);
	struct span command = span_split(&words, ' ');
	bool is_histogram = span_starts(command, "hist:");
	const char *count = strstr(line, ":unlimited");

	count = count ? count : strstr(line, ":count=");
	if (is_histogram)
		command = span_trim(span_first(span_of(line), strcspn(line, "[")));
	else if (count)
		command = span_between(line, count);
	const char *removal = arena_printf(arena, "!%.*s\n", SPAN_ARGS(command));

	return removal ? tracing_append(dir, file, removal) : error_no_memory();
}

/* The last line goes first. In a list of functions, only `probes` have a colon. */
static struct tl_error *withdraw_all(const struct tracing_dir *dir, const char *file, bool probes)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	CLEANUP(string_vector_free) string_vector lines = { 0 };

	TRY(tracing_lines(dir, file, &arena, &lines));
	while (lines.count) {
		const char *line = lines.items[--lines.count];

		if (!probes || strchr(line, ':'))
			TRY(withdraw(dir, file, line, &arena));
	}
	return NULL;
}

static struct tl_error *reset_event(const struct tracing_dir *dir, const struct kernel_event *event,
				    struct arena *arena)
{
	char path[PATH_MAX];
	const char *filter;

	TRY(tracing_get(dir, kernel_event_file(event, "filter", path), arena, &filter));
	if (strcmp(filter, "none") != 0)
		TRY(tracing_write(dir, path, "0"));
	return withdraw_all(dir, kernel_event_file(event, "trigger", path), false);
}

static struct tl_error *reset_events(const struct tracing_dir *dir)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	CLEANUP(kernel_events_free) kernel_events events = { 0 };
	CLEANUP(kernel_events_free) kernel_events stubborn = { 0 };
	struct tl_error *error = NULL;

	TRY(kernel_events_read(dir, &arena, &events));
	vector_each(event, &events) {
		struct tl_error *refusal = reset_event(dir, event, &arena);

		if (refusal && !vector_push(&stubborn, *event))
			return refusal;
		error_free(refusal);
	}
	/* A histogram cannot go before those that use its variables. */
	vector_each(event, &stubborn)
		error = error_first(error, reset_event(dir, event, &arena));
	return error;
}

static struct tl_error *reset_cpus(const struct tracing_dir *dir)
{
	CLEANUP(text_free) struct text mask = { 0 };

	TRY(tracing_all_cpus(dir, &mask));
	text_char(&mask, '\0');
	return tracing_write(dir, "tracing_cpumask", mask.data);
}

struct tl_error *instance_reset(const struct tracing_dir *dir)
{
	struct tl_error *error = NULL;

	TRY(tracing_check_rights(dir));
	array_each(setting, defaults) {
		if (tracing_has(dir, setting->file))
			error = error_first(error,
					    tracing_write(dir, setting->file, setting->value));
	}
	if (tracing_has(dir, "set_ftrace_filter"))
		error = error_first(error, withdraw_all(dir, "set_ftrace_filter", true));
	error = error_first(error, reset_events(dir));
	error = error_first(error, reset_cpus(dir));
	/* A kernel may lack these, and keeps the probes that another instance uses. */
	error_free(tracing_write(dir, "snapshot", "0"));
	error_free(tracing_write(dir, "dynamic_events", ""));
	return error_first(error, tracing_write(dir, "tracing_on", "1"));
}

struct tl_error *instance_remove(const struct tracing_dir *dir)
{
	if (!rmdir(dir->path))
		return NULL;
	return errno == EBUSY ? error_failed("a process is using the instance '%s'", dir->name) :
				error_system("cannot remove the instance '%s'", dir->name);
}
