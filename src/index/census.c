#include "index/census.h"

#define STINTS 64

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

/* A CPU's events for as long as they are in one task. They are counted all at once. */
struct stint {
	const struct event *first;
	const char *name;
	uint64_t events;
};

static bool add_to_task(struct census *census, const struct stint *stint, uint64_t row)
{
	const struct event *event = stint->first;
	const struct trace *trace = event->class->trace;
	uint64_t key = (uint64_t)trace->index << 32 | (uint32_t)event->tid;
	struct census_task *task = map_get(&census->tasks, key);

	if (!task) {
		task = arena_new(&census->arena, struct census_task);
		if (!task || !map_put(&census->tasks, key, task))
			return false;
		*task = (struct census_task){ trace, event->tid, UNKNOWN_ID };
	}
	bool is_later = row >= task->row;

	task->events += stint->events;
	task->row = MAX(task->row, row);
	if (stint->name && (is_later || !task->name))
		task->name = stint->name;
	if (event->pid != UNKNOWN_ID && (is_later || task->pid == UNKNOWN_ID))
		task->pid = event->pid;
	return true;
}

static NO_INLINE bool add_stint(struct census *census, const struct batch *batch,
				const struct stint *stint)
{
	const struct event *event = stint->first;

	if (!stint->events)
		return true;
	census->events += stint->events;
	census->streams[event->stream->index] += stint->events;
	if (event->cpu >= 0 && event->cpu < MAX_CPUS)
		census->cpus[event->cpu] += stint->events;
	return event->tid == UNKNOWN_ID ||
	       add_to_task(census, stint, batch->first_row + (uint64_t)(event - batch->events));
}

static ALWAYS_INLINE bool continues(const struct stint *stint, const struct event *event,
				    const char *name)
{
	const struct event *first = stint->first;

	return first->tid == event->tid && first->stream == event->stream && stint->name == name &&
	       first->pid == event->pid && first->cpu == event->cpu;
}

struct tl_error *census_add(struct census *census, const struct batch *batch)
{
	const struct annotation *note = batch->notes;
	const struct event *end = batch->events + batch->count;
	static const struct event nothing;
	uint64_t *classes = census->classes;
	struct stint stints[STINTS];
	bool added = true;

	array_each(stint, stints)
		*stint = (struct stint){ &nothing };
	pthread_mutex_lock(&census->lock);
	for (const struct event *event = batch->events; event < end; event++, note++) {
		struct stint *stint = &stints[(unsigned)event->cpu % STINTS];

		if (unlikely(class_is_remark(event->class))) {
			if (event->class->role == ROLE_LOSS)
				add_loss(census, event);
			continue;
		}
		classes[event->class->number]++;
		if (unlikely(!continues(stint, event, note->name))) {
			added &= add_stint(census, batch, stint);
			*stint = (struct stint){ event, note->name };
		}
		stint->events++;
	}
	array_each(stint, stints)
		added &= add_stint(census, batch, stint);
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
