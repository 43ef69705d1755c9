#include "engine/names.h"

#include <fnmatch.h>

#define TOP_INSTANCE "top"

struct tl_error *unknown_event(const struct session *session, struct span name)
{
	struct suggestions near = { .wanted = name };

	if (!span_seek(&near.wanted, ":"))
		span_seek(&near.wanted, "/");
	vector_each(trace, &session->traces) {
		vector_each(class, &(*trace)->classes) {
			if (class_is_remark(*class))
				continue;
			suggest_consider(&near, (*class)->name);
			if (*(*class)->system)
				suggest_consider(&near, (*class)->system);
		}
	}
	const char *advice = suggest_sentence(&near);

	return error_usage("there is no event '%.*s'%s", SPAN_ARGS(name),
			   *advice ? advice : "; 'tracelathe info' lists the events");
}

static bool declares(const struct trace *trace, const char *name)
{
	vector_each(class, &trace->classes) {
		if (!strcmp((*class)->name, name))
			return true;
	}
	return false;
}

/* LTTng's kernel events have no system, but start with the name of one. That is never an event's:
 * "sched_wakeup" is not the system of "sched_wakeup_new". */
static bool is_in_system(const struct event_class *class, const char *pattern)
{
	struct span name = span_of(class->name);

	return !fnmatch(pattern, class->system, 0) ||
	       (!*class->system && span_skip(&name, pattern) && span_starts(name, "_") &&
		!declares(class->trace, pattern));
}

static bool is_named(const struct event_class *class, const char *whole, const char *first,
		     const char *second)
{
	if (!fnmatch(whole, class->name, 0) || (class->alias && !fnmatch(whole, class->alias, 0)))
		return !class->is_side || !strpbrk(whole, "*?[");
	return is_in_system(class, first) && (!second || !fnmatch(second, class->name, 0)) &&
	       (!class->is_side || !strcmp(first, class->system));
}

struct tl_error *mark_events(const struct session *session, struct span name, bool *marks)
{
	AUTO_FREE char *whole = strndup(name.data, name.size);
	AUTO_FREE char *first = strndup(name.data, name.size);
	bool any = false;

	if (!whole || !first)
		return error_no_memory();
	char *second = strpbrk(first, ":/");

	if (second)
		*second++ = '\0';
	vector_each(trace, &session->traces) {
		vector_each(class, &(*trace)->classes) {
			if (!class_is_remark(*class) && is_named(*class, whole, first, second))
				any = marks[(*class)->number] = true;
		}
	}
	return any ? NULL : unknown_event(session, name);
}

struct span after_event_name(const struct session *session, struct span text)
{
	size_t longest = 0;

	vector_each(trace, &session->traces) {
		vector_each(class, &(*trace)->classes) {
			if (span_starts(text, (*class)->name))
				longest = MAX(longest, strlen((*class)->name));
		}
	}
	return span_from(text, longest);
}

struct span take_event_item(const struct session *session, struct span *list)
{
	struct span whole = span_trim(*list);

	*list = after_event_name(session, whole);
	return span_trim(span_between(whole.data, span_end(span_split(list, ','))));
}

struct tl_error *mark_listed_events(const struct session *session, const string_vector *lists,
				    bool *marks)
{
	vector_each(list, lists) {
		for (struct span rest = span_of(*list); rest.size;) {
			struct span item = take_event_item(session, &rest);

			if (item.size)
				TRY(mark_events(session, item, marks));
		}
	}
	return NULL;
}

static const char *name_of(const struct instance *instance)
{
	return *instance->name ? instance->name : TOP_INSTANCE;
}

struct tl_error *mark_instance(const struct session *session, struct span name, bool *marks)
{
	struct suggestions near = { .wanted = name };
	bool any = false;

	vector_each(stream, &session->streams)
		marks[(*stream)->index] |= span_is(name, name_of((*stream)->instance));
	vector_each(trace, &session->traces) {
		vector_each(instance, &(*trace)->instances) {
			any |= span_is(name, name_of(*instance));
			suggest_consider(&near, name_of(*instance));
		}
	}
	const char *advice = suggest_sentence(&near);

	return any ? NULL :
		     error_usage("there is no instance '%.*s'%s", SPAN_ARGS(name),
				 *advice ? advice : "; 'tracelathe info' lists the instances");
}

/* The folders that LTTng makes inside a session's. */
static bool is_lttngs(struct span folder)
{
	uint64_t number;

	if (span_take_u64(&folder, 10, &number))
		return !folder.size || span_is(folder, "-bit");
	return span_is(folder, "kernel") || span_is(folder, "ust") || span_is(folder, "uid") ||
	       span_is(folder, "pid");
}

static bool ends_another(const struct session *session, const struct trace *trace, const char *end)
{
	vector_each(other, &session->traces) {
		if (*other != trace && span_ends(span_of((*other)->input.path), end))
			return true;
	}
	return false;
}

struct span source_name(const struct session *session, const struct trace *trace)
{
	struct span path = span_of(trace->input.path);
	const char *end = path.data + path.size;

	for (const char *slash; (slash = memrchr(path.data, '/', (size_t)(end - path.data)));
	     end = slash) {
		if (!is_lttngs(span_between(slash + 1, end)) &&
		    !ends_another(session, trace, slash))
			return span_of(slash + 1);
	}
	return path;
}
