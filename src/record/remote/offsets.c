#include "record/remote/offsets.h"

#include <float.h>

#include "base/draft.h"
#include "base/wide.h"
#include "formats/tracedat/layout.h"

/* Of one clock's speed against another's: "uptime" counts ten million times slower than most. */
#define MAX_SLOPE 1e8
#define SLOPE_HALVINGS 56
/* Fewer trips do not tell the slope. */
#define ENOUGH_TRIPS 8
#define MAX_CORRECTION 1e15

static bool is_whole(const struct round_trip *trip)
{
	return trip->sent && trip->seen && trip->returned >= trip->sent;
}

static uint64_t middle_of(const struct round_trip *trip)
{
	return trip->sent + (trip->returned - trip->sent) / 2;
}

/* NULL if none is whole. */
static const struct round_trip *fastest(const struct round_trip *trips, size_t count)
{
	const struct round_trip *best = NULL;

	for (const struct round_trip *trip = trips; trip < trips + count; trip++) {
		if (is_whole(trip) &&
		    (!best || trip->returned - trip->sent < best->returned - best->sent))
			best = trip;
	}
	return best;
}

static double since(uint64_t time, uint64_t origin)
{
	return (double)(int64_t)(time - origin);
}

/* What the host's clock can have read in the middle of the anchor trip, from anchor->seen on. */
struct corridor {
	double least, most;
	bool widens; /* with a higher slope */
};

static struct corridor corridor_for(const struct round_trip *trips, size_t count,
				    const struct round_trip *anchor, double slope)
{
	struct corridor corridor = { -DBL_MAX, DBL_MAX };
	uint64_t origin = middle_of(anchor), best_sent = 0, best_returned = 0;

	for (const struct round_trip *trip = trips; trip < trips + count; trip++) {
		double seen = since(trip->seen, anchor->seen);
		double most = seen - slope * since(trip->sent, origin);
		double least = seen - slope * since(trip->returned, origin);

		if (is_whole(trip) && most < corridor.most) {
			corridor.most = most;
			best_sent = trip->sent;
		}
		if (is_whole(trip) && least > corridor.least) {
			corridor.least = least;
			best_returned = trip->returned;
		}
	}
	corridor.widens = best_returned > best_sent;
	return corridor;
}

/*
 * Each trip bounds the host's clock from both sides. The fastest way out and the fastest way back
 * seldom belong to one trip, so all trips together bound it more closely than the fastest does. The
 * answer is the middle of the widest straight corridor between the bounds, whatever its slope.
 */
bool offset_from_trips(const struct round_trip *trips, size_t count, struct clock_offset *result)
{
	const struct round_trip *anchor = fastest(trips + count / 3, count / 3);
	double flat = 0, steep = MAX_SLOPE, correction = 0;

	if (anchor && count >= ENOUGH_TRIPS) {
		for (int i = 0; i < SLOPE_HALVINGS; i++) {
			double slope = (flat + steep) / 2;
			struct corridor corridor = corridor_for(trips, count, anchor, slope);

			*(corridor.widens ? &flat : &steep) = slope;
			correction = (corridor.least + corridor.most) / 2;
			/* A clock that was set meanwhile leaves no corridor. */
			if (corridor.least > corridor.most || correction > MAX_CORRECTION ||
			    correction < -MAX_CORRECTION)
				correction = 0;
		}
	} else if (!(anchor = fastest(trips, count))) {
		return false;
	}
	result->time = middle_of(anchor);
	result->offset = (int64_t)(anchor->seen - result->time + (uint64_t)(int64_t)correction);
	return true;
}

struct clock_offset offset_from_tsc(const struct tsc_relation *relation, uint64_t guest_time)
{
	uint64_t host_time =
		multiply_divide(guest_time - (uint64_t)relation->offset,
				UINT64_C(1) << relation->fraction_bits, relation->ratio);

	return (struct clock_offset){ guest_time, (int64_t)(host_time - guest_time) };
}

static void halve(struct offset_history *history)
{
	history->samples.count /= 2;
	for (size_t i = 0; i < history->samples.count; i++)
		history->samples.items[i] = history->samples.items[2 * i];
	history->halvings++;
}

struct tl_error *history_add(struct offset_history *history, struct clock_offset sample)
{
	if (history->samples.count && sample.time <= vector_last(&history->samples)->time)
		return NULL;
	/* The latest is always there, but gives way to the next until its turn has come. */
	if (history->unsaved)
		history->samples.count--;
	else if (history->samples.count == MAX_OFFSETS)
		halve(history);
	history->unsaved = (history->unsaved + 1) % (UINT64_C(1) << history->halvings);
	return vector_push(&history->samples, sample) ? NULL : error_no_memory();
}

static void append_repeated(uint64_t value, size_t count, bool swap, struct text *out)
{
	while (count--)
		append_integer(out, value, 8, swap);
}

bool time_shift_append(uint64_t host_id, bool interpolates, const struct offset_history *cpus,
		       size_t cpu_count, bool swap, struct text *out)
{
	const struct offset_history *known = cpus, *end = cpus + cpu_count;
	size_t total = 0;

	while (known < end && !known->samples.count)
		known++;
	if (known == end)
		return false;
	append_integer(out, host_id, 8, swap);
	append_integer(out, interpolates ? TIME_SHIFT_INTERPOLATE : 0, 4, swap);
	append_integer(out, cpu_count, 4, swap);
	for (const struct offset_history *cpu = cpus; cpu < end; cpu++) {
		/* Another CPU's samples are better than none, on which trace-cmd would crash. */
		const struct offset_history *used = cpu->samples.count ? cpu : known;

		append_integer(out, used->samples.count, 4, swap);
		vector_each(sample, &used->samples)
			append_integer(out, sample->time, 8, swap);
		vector_each(sample, &used->samples)
			append_integer(out, (uint64_t)sample->offset, 8, swap);
		append_repeated(1, used->samples.count, swap, out); /* scalings */
		total += used->samples.count;
	}
	append_repeated(0, total, swap, out); /* their fraction bits */
	return true;
}
