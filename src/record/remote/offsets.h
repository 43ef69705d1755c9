/* The arithmetic of clock sync: from what was measured to the samples of a TIME_SHIFT option. */
#pragma once

#include "base/text.h"
#include "base/vector.h"

/* What to add to a guest's clock, at one time on that clock, to get the host's. */
struct clock_offset {
	uint64_t time;
	int64_t offset;
};

/* When the guest sent a message, the host saw it, and the guest had its echo. 0 if unknown. */
struct round_trip {
	uint64_t sent, seen, returned;
};

/*
 * Whether `count` trips are enough, of which the fastest took `fastest`. `*usual` starts at 0, and
 * keeps from one series to the next how long an undisturbed trip takes.
 */
bool series_ends(int64_t *usual, size_t count, int64_t fastest);
/* False if no trip is whole. */
bool offset_from_trips(const struct round_trip *trips, size_t count, struct clock_offset *result);

/* KVM makes a guest's TSC as (the host's * ratio >> fraction_bits) + offset. */
struct tsc_relation {
	int64_t offset;
	uint64_t ratio;
	unsigned fraction_bits; /* below 64 */
};

struct clock_offset offset_from_tsc(const struct tsc_relation *relation, uint64_t guest_time);

/* One CPU's, by rising time. Starts zeroed. */
struct offset_history {
	VECTOR(struct clock_offset) samples;
	unsigned halvings; /* how often every other sample was dropped, to bound their number */
	uint64_t unsaved;
};

#define MAX_OFFSETS 4096

/* Skips a sample that does not follow the one before. */
struct tl_error *history_add(struct offset_history *history, struct clock_offset sample);

/* The option's payload. False, with nothing appended, if no CPU has a sample. */
bool time_shift_append(uint64_t host_id, bool interpolates, const struct offset_history *cpus,
		       size_t cpu_count, bool swap, struct text *out);
