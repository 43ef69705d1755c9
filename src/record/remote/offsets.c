#include "record/remote/offsets.h"

#include "base/draft.h"
#include "base/wide.h"
#include "formats/tracedat/layout.h"
#include "record/remote/message.h"

/* Few enough to be made every second without filling the trace. */
#define FEWEST_TRIPS 96

/* On a busy machine all of so few may be held up, and more on one way than on the other. */
bool series_ends(int64_t *usual, size_t count, int64_t fastest)
{
	int64_t limit = *usual + *usual / 16;

	if (count < MAX_TRIPS && (count < FEWEST_TRIPS || fastest > limit))
		return false;
	/* It rises only by steps, in case the way has become longer for good. */
	*usual = *usual ? MIN(fastest, limit + 1) : fastest;
	return true;
}

/* The host saw the message between its sending and its return, so the fastest trip says most. */
bool offset_from_trips(const struct round_trip *trips, size_t count, struct clock_offset *result)
{
	const struct round_trip *best = NULL;

	for (const struct round_trip *trip = trips; trip < trips + count; trip++) {
		if (trip->sent && trip->seen && trip->returned >= trip->sent &&
		    (!best || trip->returned - trip->sent < best->returned - best->sent))
			best = trip;
	}
	if (!best)
		return false;
	result->time = best->sent + (best->returned - best->sent) / 2;
	result->offset = (int64_t)(best->seen - result->time);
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
