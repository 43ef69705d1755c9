#include "engine/running_tasks.h"

struct running_tasks {
	/* From a trace and a CPU to the thread on it, and from a trace and a thread to its process.
	 */
	struct dated_map threads, processes;
};

static bool infers(const struct trace *trace)
{
	return trace->infers_threads || trace->infers_processes;
}

struct tl_error *running_tasks_new(const struct session *session, struct running_tasks **tasks)
{
	vector_each(trace, &session->traces) {
		if (infers(*trace))
			return (*tasks = calloc(1, sizeof(**tasks))) ? NULL : error_no_memory();
	}
	return NULL;
}

void running_tasks_free(struct running_tasks *tasks)
{
	if (!tasks)
		return;
	dated_map_free(&tasks->threads);
	dated_map_free(&tasks->processes);
	free(tasks);
}

void running_tasks_link(struct running_tasks *tasks, struct journal_link threads,
			struct journal_link processes)
{
	tasks->threads.link = threads;
	tasks->processes.link = processes;
}

bool running_tasks_need(const struct event_class *class)
{
	return infers(class->trace) && (class->role == ROLE_SWITCH || class->role == ROLE_FORK ||
					class->role == ROLE_TASK_STATE);
}

static uint64_t key_of(const struct event *event, int32_t id)
{
	return (uint64_t)event->class->trace->index << 32 | (uint32_t)id;
}

/* The maps hold each id plus 2, as they cannot hold 0. */
static bool put_id(struct dated_map *map, const struct event *event, int32_t key, int32_t id)
{
	uintptr_t value = (uintptr_t)MAX(id, UNKNOWN_ID) + 2;

	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	return dated_map_put(map, key_of(event, key), (void *)value);
}

static int32_t get_id(const struct dated_map *map, const struct event *event, int32_t key)
{
	uintptr_t value = (uintptr_t)dated_map_get(map, key_of(event, key));

	return value ? (int32_t)(value - 2) : UNKNOWN_ID;
}

static int32_t id_in(const struct event *event, enum part part)
{
	return (int32_t)field_integer_or(event->class->parts[part], event, (uint64_t)UNKNOWN_ID);
}

static bool fill(struct running_tasks *tasks, struct event *event)
{
	enum role role = event->class->role;

	/* What was lost may have been a switch. */
	if (role == ROLE_LOSS)
		return put_id(&tasks->threads, event, event->cpu, UNKNOWN_ID);
	if (event->class->parts[PART_PID] &&
	    !put_id(&tasks->processes, event, id_in(event, PART_TID), id_in(event, PART_PID)))
		return false;
	if (event->tid == UNKNOWN_ID)
		event->tid = role == ROLE_SWITCH ? id_in(event, PART_OTHER_TID) :
						   get_id(&tasks->threads, event, event->cpu);
	if (event->pid == UNKNOWN_ID)
		event->pid = event->tid ? get_id(&tasks->processes, event, event->tid) : 0;
	return role != ROLE_SWITCH || event->cpu == UNKNOWN_ID ||
	       put_id(&tasks->threads, event, event->cpu, id_in(event, PART_TID));
}

struct tl_error *running_tasks_fill(struct running_tasks *tasks, struct batch *batch)
{
	for (struct event *event = batch->events; event < batch->events + batch->count; event++) {
		if (infers(event->class->trace) && !fill(tasks, event))
			return error_no_memory();
	}
	return NULL;
}
