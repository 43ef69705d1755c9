/* Events that a second tracer recorded too, which an analysis must count once. */
#pragma once

#include "engine/session.h"

struct repeats;

/* Sets `*repeats` to NULL if no two traces can have an event in common. */
struct tl_error *repeats_new(const struct session *session, struct repeats **repeats);
void repeats_free(struct repeats *repeats);
/* Sets EVENT_REPEAT on all but the first of each. Events must come in time order. */
struct tl_error *repeats_mark(struct repeats *repeats, struct event *events, size_t count);
