#include "index/census.h"

struct tl_error *census_init(struct census *census, const struct session *session)
{
	*census = (struct census){ .lock = PTHREAD_MUTEX_INITIALIZER };
	census->classes = arena_array(&census->arena, uint64_t, session->class_count);
	census->streams = arena_array(&census->arena, uint64_t, session->streams.count);
	census->cpus = arena_array(&census->arena, uint64_t, MAX_CPUS);
	return census->classes && census->streams && census->cpus ? NULL : error_no_memory();
}

void census_free(struct census *census)
{
	map_free(&census->tasks);
	arena_free(&census->arena);
	pthread_mutex_destroy(&census->lock);
}

static void add_loss(struct census *census, const struct event *event)
{
	uint64_t count = event_part(event, PART_COUNT);

	census->loss_places++;
	census->losses.events += count;
	census->losses.uncounted += !count;
}

static bool add_to_task(struct census *census, const struct event *event, const char *name)
{
	const struct trace *trace = event->class->trace;
	uint64_t key = (uint64_t)trace->index << 32 | (uint32_t)event->tid;
	struct census_task *task = map_get(&census->tasks, key);

	if (unlikely(!task)) {
		task = arena_new(&census->arena, struct census_task);
		if (!task || !map_put(&census->tasks, key, task))
			return false;
		*task = (struct census_task){ trace, event->tid, UNKNOWN_ID };
	}
	task->events++;
	task->name = name ?: task->name;
	task->pid = event->pid != UNKNOWN_ID ? event->pid : task->pid;
	return true;
}

struct tl_error *census_add(struct census *census, const struct batch *batch)
{
	bool added = true;

	pthread_mutex_lock(&census->lock);
	for (size_t i = 0; i < batch->count; i++) {
		const struct event *event = &batch->events[i];

		if (unlikely(class_is_remark(event->class))) {
			if (event->class->role == ROLE_LOSS)
				add_loss(census, event);
			continue;
		}
		census->events++;
		census->classes[event->class->number]++;
		census->streams[event->stream->index]++;
		if (likely(event->cpu >= 0 && event->cpu < MAX_CPUS))
			census->cpus[event->cpu]++;
		if (likely(event->tid != UNKNOWN_ID))
			added &= add_to_task(census, event, batch->notes[i].name);
	}
	pthread_mutex_unlock(&census->lock);
	return added ? NULL : error_no_memory();
}

static int compare_classes(const void *left, const void *right)
{
	const struct census_class *a = left, *b = right;

	return class_compare(a->class, b->class) ?: COMPARE(a->class->number, b->class->number);
}

struct tl_error *census_classes(struct census *census, const struct session *session,
				census_class_vector *classes)
{
	bool added = true;

	pthread_mutex_lock(&census->lock);
	vector_each(trace, &session->traces) {
		vector_each(class, &(*trace)->classes) {
			struct census_class counted = { *class, census->classes[(*class)->number] };

			added = added && (!counted.events || vector_push(classes, counted));
		}
	}
	pthread_mutex_unlock(&census->lock);
	vector_sort(classes, compare_classes);
	return added ? NULL : error_no_memory();
}

static bool is_found(const struct census_task *task, const char *search)
{
	char id[DIGITS_ROOM];

	*put_signed(id, task->tid) = '\0';
	return strstr(id, search) || (task->name && strcasestr(task->name, search));
}

static int compare_tasks(const void *left, const void *right)
{
	const struct census_task *a = left, *b = right;

	if (a->events != b->events)
		return COMPARE(b->events, a->events);
	return COMPARE(a->trace->index, b->trace->index) ?: COMPARE(a->tid, b->tid);
}

struct tl_error *census_tasks(struct census *census, const char *search, census_task_vector *tasks)
{
	bool added = true;

	pthread_mutex_lock(&census->lock);
	for (size_t i = 0; added && i < census->tasks.capacity; i++) {
		const struct census_task *task = census->tasks.slots[i].value;

		if (task && is_found(task, search))
			added = vector_push(tasks, *task);
	}
	pthread_mutex_unlock(&census->lock);
	vector_sort(tasks, compare_tasks);
	return added ? NULL : error_no_memory();
}
