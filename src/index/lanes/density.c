#include "index/lanes/density.h"

#define LARGEST_BURST 64

/* A CPU's latest events, from all its streams. */
struct burst {
	struct item item;
	struct lane *lane;
};

/* The events of one CPU in one stream. */
struct density_source {
	int cpu;
	int64_t first, last; /* `last` is INT64_MIN before any event */
	struct burst *burst;
};

void density_free(struct density *density)
{
	vector_free(&density->sources);
	map_free(&density->by_key);
	map_free(&density->by_lane);
	arena_free(&density->arena);
}

static struct burst *burst_of(struct density *density, const struct event *event)
{
	struct lane *lane = density->store ?
				    store_lane(density->store, LANE_EVENTS,
					       scan_machine(density->scan, event), event->cpu) :
				    NULL;
	struct burst *burst = map_get(&density->by_lane, (uintptr_t)lane);

	if (!burst && (!(burst = arena_new(&density->arena, struct burst)) ||
		       !map_put(&density->by_lane, (uintptr_t)lane, burst)))
		return NULL;
	burst->lane = lane;
	return burst;
}

static NO_INLINE struct density_source *find_source(struct density *density,
						    const struct event *event)
{
	uint64_t key = (uint64_t)event->stream->index << 32 | (uint32_t)event->cpu;
	struct density_source *source = map_get(&density->by_key, key);

	if (!source) {
		if (!(source = arena_new(&density->arena, struct density_source)))
			return NULL;
		*source = (struct density_source){ event->cpu, event->time, INT64_MIN,
						   burst_of(density, event) };
		if (!source->burst || !vector_push(&density->sources, source) ||
		    !map_put(&density->by_key, key, source))
			return NULL;
	}
	return density->latest[event->stream->index] = source;
}

static void end_burst(struct density *density, struct burst *burst)
{
	if (burst->item.value && burst->lane)
		store_add(density->store, burst->lane, 0, burst->item);
	burst->item.value = 0;
}

/* A time that goes backward is counted with the latest. */
static NO_INLINE void begin_burst(struct density *density, struct burst *burst, int64_t time)
{
	time = burst->item.value ? MAX(time, burst->item.end) : time;
	end_burst(density, burst);
	burst->item.begin = burst->item.end = time;
}

static NO_INLINE struct tl_error *meet_remark(struct density *density, const struct event *event,
					      const struct density_source *source)
{
	struct scan *scan = density->scan;

	if (!density->surveys || event->class->role != ROLE_LOSS ||
	    (scan->has_losses && !density->has_met_loss))
		return NULL;
	scan->has_losses = density->has_met_loss = true;
	return scan_add_loss(scan, event, source->last, event_part(event, PART_COUNT));
}

static NO_INLINE struct tl_error *meet_gap(struct density *density, struct time_span gap)
{
	bool is_known = density->scan->is_surveyed || gap.first == INT64_MIN;

	return is_known || !density->surveys ? NULL : scan_add_silence(density->scan, gap);
}

struct tl_error *density_follow(struct density *density, const struct batch *batch)
{
	size_t stream_count = density->scan->selection->session->streams.count;
	int64_t previous = density->sources.count ? density->previous : INT64_MIN;

	if (!density->latest && !(density->latest = arena_array(
					  &density->arena, struct density_source *, stream_count)))
		return error_no_memory();
	for (size_t i = 0; i < batch->count; i++) {
		const struct event *event = &batch->events[i];
		struct density_source *source = density->latest[event->stream->index];
		int64_t time = event->time;

		if (unlikely(!source || source->cpu != event->cpu) &&
		    !(source = find_source(density, event)))
			return error_no_memory();
		if (unlikely(class_is_remark(event->class))) {
			TRY(meet_remark(density, event, source));
			continue;
		}
		struct item *burst = &source->burst->item;

		if (unlikely(time_between(previous, time) >= SHORTEST_SILENCE))
			TRY(meet_gap(density, (struct time_span){ previous, time }));
		if (time_between(burst->begin, time) > LONGEST_BURST ||
		    burst->value - 1 >= LARGEST_BURST - 1)
			begin_burst(density, source->burst, time);
		burst->end = MAX(burst->end, time);
		burst->value++;
		source->last = time;
		previous = MAX(previous, time);
	}
	density->previous = previous;
	return NULL;
}

void density_finish(struct density *density)
{
	struct scan *scan = density->scan;

	vector_each(source, &density->sources)
		end_burst(density, (*source)->burst);
	if (!density->surveys)
		return;
	/* The scan has not looked for the ends of a trace that must be read whole for them. */
	if (scan->whole.last == INT64_MAX && density->sources.count) {
		scan->whole =
			(struct time_span){ density->sources.items[0]->first, density->previous };
		scan->span = scan->machines.items[0].span = scan->whole;
	}
	scan->is_surveyed = true;
}
