#include "engine/wakeup_timer.h"

#include "base/times.h"
#include "engine/switches.h"

struct pending_wakeup {
	bool is_open;
	int64_t time;
	uint64_t losses; /* before it */
};

void wakeup_timer_free(struct wakeup_timer *timer)
{
	map_free(&timer->pending);
	arena_free(&timer->arena);
}

static uint64_t key_of(const struct event *event)
{
	return (uint64_t)event->class->trace->index << 32 | (uint32_t)event_part(event, PART_TID);
}

static struct tl_error *start(struct wakeup_timer *timer, const struct event *event)
{
	struct pending_wakeup *wakeup = map_get(&timer->pending, key_of(event));

	if (!wakeup && (!(wakeup = arena_new(&timer->arena, struct pending_wakeup)) ||
			!map_put(&timer->pending, key_of(event), wakeup)))
		return error_no_memory();
	*wakeup = (struct pending_wakeup){ true, event->time, timer->losses };
	return NULL;
}

static void add_case(struct wakeup_totals *totals, struct wakeup_case added)
{
	if (!totals->count || added.latency > totals->longest.latency)
		totals->longest = added;
	if (!totals->count || added.latency < totals->shortest.latency)
		totals->shortest = added;
	totals->count++;
	totals->sum += added.latency;
}

static void stop(struct wakeup_timer *timer, const struct event *event, struct annotation *note)
{
	struct pending_wakeup *wakeup = map_get(&timer->pending, key_of(event));
	int16_t priority = switch_priority(event, PART_PRIORITY);

	if (!(note->has_result = wakeup && wakeup->is_open && wakeup->losses == timer->losses))
		return;
	wakeup->is_open = false;
	note->duration = time_between(wakeup->time, event->time);
	add_case(&timer->all, (struct wakeup_case){ note->duration, event->time });
	if (priority != UNKNOWN_PRIORITY && priority < FIRST_NORMAL_PRIORITY)
		add_case(&timer->real_time, (struct wakeup_case){ note->duration, event->time });
}

struct tl_error *wakeup_timer_follow(struct wakeup_timer *timer, struct batch *batch)
{
	for (size_t i = 0; i < batch->count; i++) {
		const struct event *event = &batch->events[i];
		enum role role = event->class->role;

		timer->losses += role == ROLE_LOSS;
		if (role == ROLE_SWITCH)
			stop(timer, event, &batch->notes[i]);
		else if ((role == ROLE_WAKEUP || role == ROLE_WAKEUP_NEW) && !wake_failed(event))
			TRY(start(timer, event));
	}
	return NULL;
}
