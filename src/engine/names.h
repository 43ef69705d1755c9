/* Finding events and instances by the names that users type. */
#pragma once

#include "base/suggest.h"
#include "engine/session.h"

/* Marks, by class number, for "name", "system:name" or "system", each of which may be a glob. */
struct tl_error *mark_events(const struct session *session, struct span name, bool *marks);
/* Sets marks[stream->index] for the streams of an instance. "top" is the one without a name. */
struct tl_error *mark_instance(const struct session *session, struct span name, bool *marks);

/* Says that there is no such event, and suggests near names. */
NEW_ERROR struct tl_error *unknown_event(const struct session *session, struct span name);
