#include "analysis/pairing.h"

#include "base/times.h"

void pairing_free(struct pairing *pairing)
{
	map_free(&pairing->open);
	arena_free(&pairing->arena);
}

static bool passes_tests(const struct selection *selection, const struct event *event,
			 const struct annotation *note)
{
	return !selection->tests_events ||
	       selection_keeps(selection, event, note->name, &(bool){ false });
}

static void abandon(struct pairing *pairing, const struct opening *start)
{
	pairing->sink->unpaired.starts +=
		start->is_selected && !start->is_optional &&
		selection_in_window(pairing->scan->selection, start->time);
}

static NO_INLINE struct opening *add_opening(struct pairing *pairing, const struct pair_key *key)
{
	uint64_t hash = pair_key_hash(key);
	struct opening *list = map_get(&pairing->open, hash);
	struct opening *start = pairing->spare ?: arena_new(&pairing->arena, struct opening);

	if (!start || !map_put(&pairing->open, hash, start))
		return NULL;
	pairing->spare = start->next;
	start->key = *key;
	start->next = list;
	return start;
}

struct opening *pairing_start(struct pairing *pairing, struct pair_key key,
			      const struct event *event, const struct annotation *note)
{
	struct opening *start = pairing_look_up(pairing, &key, event) ?: add_opening(pairing, &key);

	if (!start)
		return NULL;
	if (start->is_open)
		abandon(pairing, start);
	pairing_assign(pairing, start, event, note);
	start->time = event->time;
	start->cpu = event->cpu;
	start->is_open = true;
	start->is_optional = false;
	start->name = NULL;
	start->number = 0;
	start->extra = NO_CELL;
	return start;
}

struct opening *pairing_restart(struct pairing *pairing, struct opening stopped,
				struct pair_key key, const struct event *event)
{
	struct opening *start = pairing_start(pairing, key, event, &(struct annotation){ 0 });

	if (!start)
		return NULL;
	stopped.key = start->key;
	stopped.next = start->next;
	stopped.is_open = true;
	stopped.is_kept = start->is_kept;
	*start = stopped;
	return start;
}

void pairing_assign(const struct pairing *pairing, struct opening *start, const struct event *event,
		    const struct annotation *note)
{
	start->class = event->class;
	start->tid = event->tid;
	start->pid = event->pid;
	start->comm = note->name;
	start->is_selected = passes_tests(pairing->scan->selection, event, note);
}

static void remove_opening(struct pairing *pairing, struct opening *start)
{
	uint64_t hash = pair_key_hash(&start->key);
	struct opening *list = map_get(&pairing->open, hash);

	if (start != list) {
		while (list->next != start)
			list = list->next;
		list->next = start->next;
	} else if (start->next) {
		map_slot(&pairing->open, hash)->value = start->next;
	} else {
		map_remove(&pairing->open, hash);
	}
	start->next = pairing->spare;
	pairing->spare = start;
}

static NO_INLINE void keep(struct pairing *pairing, struct opening *start)
{
	struct opening **place = &pairing->kept[pairing->next_kept++ % KEPT_OPENINGS];
	struct opening *oldest = *place;

	start->is_kept = true;
	*place = start;
	if (!oldest)
		return;
	oldest->is_kept = false;
	if (!oldest->is_open)
		remove_opening(pairing, oldest);
}

struct opening *pairing_close(struct pairing *pairing, struct opening *start,
			      const struct event *stop, int cpu)
{
	start->is_open = false;
	if (!start->is_kept)
		keep(pairing, start);
	if (likely(stop->time >= start->time &&
		   scan_vouches(pairing->scan, stop, cpu, start->time)))
		return start;
	if (stop->time < start->time)
		abandon(pairing, start);
	else if (start->is_selected && !start->is_optional &&
		 selection_in_window(pairing->scan->selection, stop->time))
		pairing->sink->unpaired.across_losses++;
	return NULL;
}

struct opening *pairing_stop(struct pairing *pairing, struct pair_key key,
			     const struct event *event, int cpu)
{
	struct opening *start = pairing_find(pairing, key, event);

	return start ? pairing_close(pairing, start, event, cpu) : NULL;
}

void pairing_miss(struct pairing *pairing, const struct event *event, const struct annotation *note)
{
	pairing->sink->unpaired.stops += scan_selects(pairing->scan, event, note);
}

struct opening *pairing_stop_or_miss(struct pairing *pairing, struct pair_key key,
				     const struct event *event, const struct annotation *note,
				     int cpu)
{
	struct opening *start = pairing_find(pairing, key, event);

	if (!start)
		pairing_miss(pairing, event, note);
	return start ? pairing_close(pairing, start, event, cpu) : NULL;
}

static bool is_selected(const struct selection *selection, const struct opening *start,
			const struct event *stop, const struct annotation *note)
{
	const struct class_rule *rule = &selection->rules[stop->class->number];

	if (!selection_in_window(selection, stop->time))
		return false;
	if (!selection->tests_events)
		return true;
	if (!selection_may_keep(selection, start->class))
		return passes_tests(selection, stop, note);
	if (selection_may_keep(selection, stop->class) && (rule->keep || rule->drop))
		return start->is_selected && passes_tests(selection, stop, note);
	return start->is_selected;
}

struct tl_error *pairing_emit(struct pairing *pairing, const struct opening *start,
			      const struct event *stop, const struct annotation *note,
			      struct cell *row)
{
	if (!is_selected(pairing->scan->selection, start, stop, note))
		return NULL;
	row[INTERVAL_START] = cell_integer(start->time);
	row[INTERVAL_END] = cell_integer(stop->time);
	row[INTERVAL_DURATION] = cell_unsigned(time_between(start->time, stop->time));
	row[INTERVAL_CPU] = cell_id(start->cpu);
	row[INTERVAL_PID] = cell_id(start->pid);
	row[INTERVAL_TID] = cell_id(start->tid);
	row[INTERVAL_COMM] = cell_text(start->comm);
	row[INTERVAL_NAME] = cell_text(start->name);
	return pairing->sink->take(pairing->sink, row);
}

struct tl_error *pairing_end(void *state)
{
	struct pairing *pairing = state;

	for (size_t i = 0; i < pairing->open.capacity; i++) {
		for (const struct opening *start = pairing->open.slots[i].value; start;
		     start = start->next) {
			if (!start->is_open)
				continue;
			abandon(pairing, start);
			if (pairing->sink->take_unfinished)
				pairing->sink->take_unfinished(pairing->sink, start);
		}
	}
	return NULL;
}
