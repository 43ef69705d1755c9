/* Gives events their thread and process where the tracer only says when those change. */
#pragma once

#include "base/dated_map.h"
#include "engine/session.h"

struct running_tasks;

/* Leaves `*tasks` NULL if no trace needs them. */
struct tl_error *running_tasks_new(const struct session *session, struct running_tasks **tasks);
void running_tasks_free(struct running_tasks *tasks);
void running_tasks_link(struct running_tasks *tasks, struct journal_link threads,
			struct journal_link processes);

bool running_tasks_need(const struct event_class *class);
/* The batch must hold all events that are needed, in order. */
struct tl_error *running_tasks_fill(struct running_tasks *tasks, struct batch *batch);
