/* The names by which users know events, instances and traces. */
#pragma once

#include "base/suggest.h"
#include "engine/session.h"

/* Marks, by class number, for "name", "system:name" or "system", each of which may be a glob. */
struct tl_error *mark_events(const struct session *session, struct span name, bool *marks);
/* The same for each item of some lists with commas. */
struct tl_error *mark_listed_events(const struct session *session, const string_vector *lists,
				    bool *marks);
/* What follows the longest name of an event that `text` starts with; all of it if there is none. */
struct span after_event_name(const struct session *session, struct span text);
/* Takes a list's first item. perf's names may hold commas, as "cpu/event=1,umask=2/" does. */
struct span take_event_item(const struct session *session, struct span *list);
/* Sets marks[stream->index] for the streams of an instance. "top" is the one without a name. */
struct tl_error *mark_instance(const struct session *session, struct span name, bool *marks);

/* Says that there is no such event, and suggests near names. */
NEW_ERROR struct tl_error *unknown_event(const struct session *session, struct span name);

/* The end of its path: enough of it to mean something, and to differ from the others. */
struct span source_name(const struct session *session, const struct trace *trace);
