#include "index/lanes/store.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define EVENTS_IN_MEMORY (96 * MIB)
#define SPANS_IN_MEMORY (256 * MIB)

_Static_assert(STATE_SLEEPING == THREAD_SLEEPING && THREAD_STATES <= STATE_MASK + 1,
	       "series know the states by number");

const struct lane_type lane_types[LANE_KINDS] = {
	[LANE_CPU] = { "cpu", "CPU", SERIES_LABELS, LANE_CPU },
	[LANE_IRQ] = { "irq", "Interrupts", SERIES_LABELS, LANE_CPU },
	[LANE_EVENTS] = { "events", "Events", SERIES_COUNTS, LANE_CPU },
	[LANE_CPU_SAMPLES] = { "cpu-samples", "Samples", SERIES_COUNTS, LANE_CPU },
	[LANE_FREQUENCY] = { "frequency", "Frequency (kHz)", SERIES_LEVELS, LANE_CPU },
	[LANE_IDLE] = { "idle", "Idle state", SERIES_LEVELS, LANE_CPU },
	[LANE_IDLE_CALLS] = { "idle-calls", "Calls outside tasks", SERIES_LABELS, LANE_CPU },
	[LANE_CPU_MARKERS] = { "cpu-markers", "Markers", SERIES_LABELS, LANE_CPU },
	[LANE_TASK] = { "task", NULL, SERIES_STATES, LANE_TASK },
	[LANE_VCPU] = { "vcpu", "Guest CPU", SERIES_LABELS, LANE_TASK },
	[LANE_MARKERS] = { "markers", "Markers", SERIES_LABELS, LANE_TASK },
	[LANE_ASYNC] = { "async", "Async markers", SERIES_LABELS, LANE_TASK },
	[LANE_USER_CALLS] = { "user-calls", "User calls", SERIES_LABELS, LANE_TASK },
	[LANE_SYSCALLS] = { "syscalls", "System calls", SERIES_LABELS, LANE_TASK },
	[LANE_CALLS] = { "calls", "Kernel calls", SERIES_LABELS, LANE_TASK },
	[LANE_SAMPLES] = { "samples", "Samples", SERIES_COUNTS, LANE_TASK },
	[LANE_WAKES] = { NULL, NULL, SERIES_LABELS, LANE_TASK },
	[LANE_COUNTER] = { "counter", NULL, SERIES_LEVELS, LANE_COUNTER },
	[LANE_FIELD] = { "field", NULL, SERIES_LEVELS, LANE_FIELD },
};

void store_init(struct lane_store *store, const struct scan *scan)
{
	*store = (struct lane_store){ scan, .events.budget = EVENTS_IN_MEMORY,
				      .spans.budget = SPANS_IN_MEMORY };
	for (unsigned state = 0; state < THREAD_STATES; state++)
		store_label(store, SPAN_STATE, span_of(thread_state_name(state)), UNKNOWN_ID);
}

static void lane_clear(struct lane *lane)
{
	for (size_t i = 0; i < lane->row_count; i++)
		series_clear(&lane->rows[i]);
	free(lane->rows);
	lane->rows = NULL;
	lane->row_count = 0;
	if (lane->kind == LANE_TASK)
		lane->busy = 0;
	else if (lane_types[lane->kind].series == SERIES_LEVELS)
		lane->held = NULL;
}

static void clear_all_but(struct lane_store *store, enum lane_kind kept)
{
	vector_each(top, &store->tops) {
		lane_clear(*top);
		for (struct lane *lane = (*top)->child; lane; lane = lane->next) {
			if (lane->kind != kept)
				lane_clear(lane);
		}
	}
}

void store_forget_spans(struct lane_store *store)
{
	clear_all_but(store, LANE_EVENTS);
	shelf_clear(&store->spans);
}

void store_free(struct lane_store *store)
{
	clear_all_but(store, LANE_KINDS);
	shelf_clear(&store->events);
	shelf_clear(&store->spans);
	vector_free(&store->tops);
	vector_free(&store->cpus);
	vector_free(&store->labels);
	map_free(&store->tops_by_key);
	map_free(&store->labels_by_key);
	intern_free(&store->texts);
	arena_free(&store->arena);
}

/* Sets `*key` to where the lane is, or belongs. Another with the same key takes the next. */
static struct lane *find_top(const struct lane_store *store, enum lane_kind kind, uint32_t machine,
			     int64_t number, uint64_t *key)
{
	/* A field's name tells its machine, or leaves that to its events. */
	bool is_field = kind == LANE_FIELD;

	machine = is_field ? 0 : machine;
	for (*key = ((uint64_t)kind << 56 | (uint64_t)machine << 32) ^ (uint64_t)number;; ++*key) {
		struct lane *lane = map_get(&store->tops_by_key, *key);

		if (!lane || (lane->kind == kind && (is_field || lane->machine == machine) &&
			      lane->number == number))
			return lane;
	}
}

struct lane *lane_child(const struct lane *top, enum lane_kind kind)
{
	struct lane *lane = top->child;

	while (lane && lane->kind != kind)
		lane = lane->next;
	return lane;
}

struct lane *store_find(const struct lane_store *store, enum lane_kind kind, uint32_t machine,
			int64_t number)
{
	struct lane *top = find_top(store, lane_types[kind].top, machine, number, &(uint64_t){ 0 });

	return top && top->kind != kind ? lane_child(top, kind) : top;
}

static NO_INLINE struct lane *add_lane(struct lane_store *store, enum lane_kind kind,
				       uint32_t machine, int64_t number)
{
	struct lane *lane = arena_new(&store->arena, struct lane);
	uint64_t key;
	struct lane *top = find_top(store, lane_types[kind].top, machine, number, &key);

	if (!lane)
		return NULL;
	*lane = (struct lane){ kind, machine, number };
	if (kind == LANE_CPU && !vector_push(&store->cpus, lane))
		return NULL;
	if (kind == lane_types[kind].top)
		return vector_push(&store->tops, lane) && map_put(&store->tops_by_key, key, lane) ?
			       lane :
			       NULL;
	if (!top && !(top = add_lane(store, lane_types[kind].top, machine, number)))
		return NULL;
	struct lane **place = &top->child;

	while (*place && (*place)->kind < kind)
		place = &(*place)->next;
	lane->next = *place;
	return *place = lane;
}

struct lane *store_lane(struct lane_store *store, enum lane_kind kind, uint32_t machine,
			int64_t number)
{
	struct lane *lane =
		store_find(store, kind, machine, number) ?: add_lane(store, kind, machine, number);

	store->failed |= !lane;
	return lane ?: &store->spare;
}

struct lane *store_task_lane(struct lane_store *store, enum lane_kind kind, uint32_t machine,
			     int32_t tid, const char *name)
{
	struct lane *task = store_lane(store, LANE_TASK, machine, tid);

	if (!task->name)
		store_name_task(store, task, name);
	return lane_child(task, kind) ?: store_lane(store, kind, machine, tid);
}

struct lane *store_lane_of(struct lane_store *store, enum lane_kind of_task, enum lane_kind of_cpu,
			   const struct event *event, const char *task_name)
{
	uint32_t machine = scan_machine(store->scan, event);

	return event->tid > 0 ? store_task_lane(store, of_task, machine, event->tid, task_name) :
				store_lane(store, of_cpu, machine, event->cpu);
}

int64_t lane_number_of_name(struct span name)
{
	return (int64_t)(XXH3_64bits(name.data, name.size) >> 1);
}

struct lane *store_named_lane(struct lane_store *store, enum lane_kind kind, uint32_t machine,
			      struct span name)
{
	struct lane *lane = store_lane(store, kind, machine, lane_number_of_name(name));

	if (!lane->name)
		store->failed |= !(lane->name = intern(&store->texts, name));
	return lane;
}

uint32_t store_label(struct lane_store *store, enum span_kind kind, struct span text, int32_t tid)
{
	const char *kept = intern(&store->texts, text);
	uint64_t key = hash_integer((uintptr_t)kept) + ((uint64_t)kind << 32 | (uint32_t)tid);
	struct span_label *label;

	for (; (label = map_get(&store->labels_by_key, key)); key++) {
		if (label->text == kept && label->kind == kind && label->tid == tid)
			return label->index;
	}
	if (kept && (label = arena_new(&store->arena, struct span_label))) {
		*label = (struct span_label){ kept, kind, tid, (uint32_t)store->labels.count };
		if (vector_push(&store->labels, label) &&
		    map_put(&store->labels_by_key, key, label))
			return label->index;
	}
	store->failed = true;
	return NO_LABEL;
}

uint32_t store_unfinished_label(struct lane_store *store, enum span_kind kind, const char *text)
{
	CLEANUP(text_free) struct text marked = { 0 };

	text_printf(&marked, "%s (unfinished)", text);
	store->failed |= marked.failed;
	return store_label(store, kind, text_since(&marked, 0), UNKNOWN_ID);
}

uint32_t store_task_label(struct lane_store *store, int32_t tid, const char *name)
{
	return store_label(store, SPAN_TASK, span_of(name ?: "<...>"), tid);
}

void store_name_task(struct lane_store *store, struct lane *task, const char *name)
{
	if (task->label && (!name || (task->name && !strcmp(name, task->name))))
		return;
	task->label = store_task_label(store, (int32_t)task->number, name);
	task->name = name && task->label ? store->labels.items[task->label]->text : NULL;
}

bool lane_add_rows(struct lane *lane, size_t count)
{
	struct series *rows = reallocarray(lane->rows, count, sizeof(*rows));

	if (!rows)
		return false;
	for (lane->rows = rows; lane->row_count < count; lane->row_count++)
		rows[lane->row_count] = (struct series){ .kind = lane_types[lane->kind].series };
	return true;
}

size_t lane_blind(const struct lane_store *store, const struct lane *lane,
		  const stretch_vector *blind[2])
{
	const struct machine *machine = &store->scan->machines.items[lane->machine];
	size_t count = 0;

	/* One CPU may set the frequency of another. */
	if (lane_types[lane->kind].top != LANE_CPU || lane->kind == LANE_FREQUENCY) {
		blind[count++] = &machine->blind;
		return count;
	}
	count += (blind[count] = map_get(&machine->blind_cpus, (uint32_t)lane->number)) != NULL;
	count += (blind[count] = map_get(&machine->blind_cpus, (uint32_t)ANY_CPU)) != NULL;
	return count;
}

/* Until when, at most `time`, a counter surely kept its level. */
static int64_t held_until(const struct lane_store *store, const struct lane *lane, int64_t time)
{
	const stretch_vector *blind[2];

	for (size_t i = lane_blind(store, lane, blind); i--;) {
		size_t next = stretches_first_after(blind[i], lane->held->begin);

		if (next < blind[i]->count)
			time = MIN(time, blind[i]->items[next].first);
	}
	return MAX(time, lane->held->begin);
}

void store_set_level(struct lane_store *store, struct lane *lane, int64_t time, double level)
{
	struct item next = { time, time, value_of_level(level) };

	if (!__builtin_isfinite(level) || store->failed)
		return;
	if (lane->held) {
		lane->held->end = held_until(store, lane, time);
		if (lane->held->end == time && lane->held->value == next.value)
			return;
		store_add(store, lane, 0, *lane->held);
	} else if (!(lane->held = arena_new(&store->arena, struct item))) {
		store->failed = true;
		return;
	}
	*lane->held = next;
}

void store_end_level(struct lane_store *store, struct lane *lane)
{
	if (lane_types[lane->kind].series != SERIES_LEVELS || !lane->held)
		return;
	lane->held->end = held_until(store, lane, scan_end(store->scan, lane->machine));
	store_add(store, lane, 0, *lane->held);
	lane->held = NULL;
}
