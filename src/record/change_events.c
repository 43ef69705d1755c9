/* Enables events, with their filters and triggers. */
#include <errno.h>

#include "record/change.h"
#include "record/events.h"

/* Gets an event, or a whole system as an event without a name. */
typedef struct tl_error *target_visitor(const struct change *change,
					const struct kernel_event *target, void *context);

/* The kernel waits for all CPUs at each write, so a system that matches as a whole gets just one.
 */
static struct tl_error *each_target(const struct change *change, const kernel_events *events,
				    target_visitor *visit, void *context)
{
	for (size_t first = 0, end; first < events->count; first = end) {
		const struct kernel_event *items = events->items;
		struct kernel_event system = { items[first].system };
		bool whole = true;

		for (end = first; end < events->count && !strcmp(items[end].system, system.system);)
			whole &= items[end++].matched;
		if (whole && end - first > 1) {
			TRY(visit(change, &system, context));
			continue;
		}
		for (size_t i = first; i < end; i++)
			TRY(items[i].matched ? visit(change, &items[i], context) : NULL);
	}
	return NULL;
}

/* Notes the filters that the matched events have, and removes them. */
static struct tl_error *remove_filters(const struct change *change, const kernel_events *events)
{
	char path[PATH_MAX];
	const char *old;

	vector_each(event, events) {
		if (!event->matched)
			continue;
		kernel_event_file(event, "filter", path);
		TRY(tracing_get(change->dir, path, &change->setup->arena, &old));
		if (!strcmp(old, "none") || strstr(old, "parse_error"))
			continue;
		TRY(change_note(change, UNDO_WRITE, path, old));
		TRY(tracing_write(change->dir, path, "0"));
	}
	return NULL;
}

struct filtering {
	const char *filter;
	const char *complaint; /* the kernel's first */
	size_t accepted;
};

static struct tl_error *set_filter(const struct change *change, const struct kernel_event *target,
				   void *context)
{
	struct filtering *filtering = context;
	char path[PATH_MAX];

	kernel_event_file(target, "filter", path);
	TRY(change_note(change, UNDO_WRITE, path, "0"));
	struct tl_error *error = tracing_write(change->dir, path, filtering->filter);

	filtering->accepted += !error;
	if (!error || errno == EACCES)
		return error;
	error_free(error);
	if (filtering->complaint)
		return NULL;
	return tracing_get(change->dir, path, &change->setup->arena, &filtering->complaint);
}

static struct tl_error *set_filters(const struct change *change, const kernel_events *events,
				    const struct event_request *request)
{
	struct filtering filtering = { request->filter };

	TRY(remove_filters(change, events));
	TRY(each_target(change, events, set_filter, &filtering));
	if (!filtering.complaint)
		return NULL;
	if (filtering.accepted)
		return setup_notice(change->setup,
				    "the filter '%s' does not fit all events of '%s'; the others "
				    "are not filtered",
				    request->filter, request->pattern);
	return error_failed("the kernel refuses the filter of '%s':\n%s\n'tracelathe list -e EVENT "
			    "-F' shows an event's fields",
			    request->pattern, filtering.complaint);
}

/* Empty if the kernel keeps no log. */
static const char *read_error_log(const struct change *change)
{
	const char *log = "";

	error_free(tracing_get(change->dir, "error_log", &change->setup->arena, &log));
	return log ? log : "";
}

static struct tl_error *add_trigger(const struct change *change, const struct kernel_event *event,
				    const char *trigger)
{
	const char *removal = arena_printf(&change->setup->arena, "!%s", trigger);
	const char *old_log = read_error_log(change);
	char path[PATH_MAX];

	if (!removal)
		return error_no_memory();
	kernel_event_file(event, "trigger", path);
	struct tl_error *error = tracing_append(change->dir, path, trigger);
	int reason = errno;

	if (!error)
		return *trigger == '!' ? NULL : change_note(change, UNDO_APPEND, path, removal);
	error_free(error);
	if (reason == EEXIST)
		return NULL;
	const char *log = read_error_log(change);
	const char *entry = strcmp(log, old_log) != 0 ? log : strerror(reason);

	for (const char *next; (next = strstr(entry, "\n["));)
		entry = next + 1;
	return error_failed("the kernel refuses the trigger '%s' of %s: %s", trigger, event->name,
			    entry);
}

/* The tracer's own events, such as markers, have no switch and are always on. */
static bool is_built_in(const struct change *change, const char *pattern)
{
	struct span rest = span_of(pattern);
	char path[PATH_MAX];

	if (!span_skip(&rest, "ftrace:") && !span_skip(&rest, "ftrace/"))
		return span_is(rest, "ftrace");
	struct kernel_event event = { "ftrace", rest.data };

	return !strchr(rest.data, '/') &&
	       (span_is(rest, "*") ||
		tracing_has(change->dir, kernel_event_file(&event, "format", path)));
}

static struct tl_error *choose(const struct change *change, kernel_events *events)
{
	vector_each(request, &change->plan->events) {
		bool plain = !request->filter && !request->triggers.count;

		if (!kernel_events_match(events, request->pattern) && !request->optional &&
		    !change->ignore_missing && !(plain && is_built_in(change, request->pattern)))
			return kernel_events_reject(events, request->pattern);
		vector_each(event, events)
			event->enabled = event->matched ? !request->negated : event->enabled;
	}
	return NULL;
}

static struct tl_error *set_conditions(const struct change *change, kernel_events *events,
				       const struct event_request *request)
{
	kernel_events_match(events, request->pattern);
	if (request->filter)
		TRY(set_filters(change, events, request));
	vector_each(event, events) {
		vector_each(trigger, &request->triggers)
			TRY(event->matched ? add_trigger(change, event, *trigger) : NULL);
	}
	return NULL;
}

/* `context` points to "" to enable the target, and to "!" to disable it. */
static struct tl_error *switch_target(const struct change *change,
				      const struct kernel_event *target, void *context)
{
	const char *item = arena_printf(&change->setup->arena, "%s%s:%s", *(const char **)context,
					target->system, target->name ? target->name : "*");
	struct tl_error *error = item ? change_add(change, "set_event", item) : error_no_memory();

	/* Some events of a system may be unable to start, such as those of missing hardware. */
	if (error && item && !target->name) {
		error_free(error);
		return setup_notice(change->setup, "not all events of %s could be switched",
				    target->system);
	}
	return error ? error_wrap(error, "%s", target->name ? target->name : target->system) : NULL;
}

static void match_enabled(kernel_events *events)
{
	vector_each(event, events)
		event->matched = event->enabled;
}

struct tl_error *change_events(const struct change *change)
{
	CLEANUP(kernel_events_free) kernel_events events = { 0 };
	const char *enable = "", *disable = "!";

	if (change->plan->events.count)
		TRY(kernel_events_read(&change->setup->top, &change->setup->arena, &events));
	TRY(choose(change, &events));
	TRY(change_list(change, "set_event", !change->amending));
	match_enabled(&events);
	if (!change->amending && !change->created)
		TRY(remove_filters(change, &events));
	vector_each(request, &change->plan->events) {
		TRY(set_conditions(change, &events, request));
		if (change->amending && request->negated)
			TRY(each_target(change, &events, switch_target, (void *)&disable));
	}
	match_enabled(&events);
	return each_target(change, &events, switch_target, (void *)&enable);
}
