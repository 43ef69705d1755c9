#include "record/events.h"

#include <fnmatch.h>
#include <stdio.h>

static int compare_events(const void *a, const void *b)
{
	const struct kernel_event *one = a, *other = b;
	int order = strcmp(one->system, other->system);

	return order ? order : strcmp(one->name, other->name);
}

struct tl_error *kernel_events_read(const struct tracing_dir *dir, struct arena *arena,
				    kernel_events *events)
{
	CLEANUP(string_vector_free) string_vector lines = { 0 };

	/* On some kernels only the top instance has the list. */
	TRY(tracing_lines(dir, *dir->name ? "../../available_events" : "available_events", arena,
			  &lines));
	vector_each(line, &lines) {
		struct span rest = span_of(*line);
		const char *system = arena_string(arena, span_split(&rest, ':'));

		if (!system || !vector_push(events, ((struct kernel_event){ system, rest.data })))
			return error_no_memory();
	}
	vector_sort(events, compare_events);
	return NULL;
}

static bool fits(const char *glob, const char *name)
{
	return !*glob || !fnmatch(glob, name, 0);
}

size_t kernel_events_match(kernel_events *events, const char *pattern)
{
	size_t size = strcspn(pattern, ":/"), count = 0;
	char first[NAME_MAX + 1];

	snprintf(first, sizeof(first), "%.*s", (int)size, strcmp(pattern, "all") ? pattern : "*");
	vector_each(event, events) {
		if (pattern[size])
			event->matched =
				fits(first, event->system) && fits(pattern + size + 1, event->name);
		else
			event->matched = fits(first, event->system) || fits(first, event->name);
		count += event->matched;
	}
	return count;
}

struct tl_error *kernel_events_reject(const kernel_events *events, const char *pattern)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	CLEANUP(string_vector_free) string_vector known = { 0 };
	const char *separator = strpbrk(pattern, ":/");

	vector_each(event, events) {
		const char *name =
			separator ? arena_printf(&arena, "%s:%s", event->system, event->name) :
				    event->name;

		if (separator && !strcmp(separator + 1, event->name))
			return error_failed("this kernel has no event '%s'; did you mean %s:%s?",
					    pattern, event->system, event->name);
		if (!name || !vector_push(&known, name) || !vector_push(&known, event->system))
			return error_no_memory();
	}
	return error_unknown("event", pattern, &known, "list -e");
}

const char *kernel_event_file(const struct kernel_event *event, const char *file,
			      char path[PATH_MAX])
{
	snprintf(path, PATH_MAX, "events/%s/%s/%s", event->system, event->name ? event->name : ".",
		 file);
	return path;
}
