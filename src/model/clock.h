/* Clocks, and times as text. */
#pragma once

#include "base/text.h"

#define NS_PER_US 1000
#define NS_PER_MS 1000000
#define NS_PER_SECOND 1000000000

enum clock_unit {
	UNIT_NANOSECONDS,
	UNIT_COUNTS, /* cycles of an unknown frequency, or ordinals */
};

/* What a clock's zero is, and how it ticks. */
enum clock_base {
	BASE_UNKNOWN,
	BASE_RAW_SCHEDULER, /* sched_clock(): ftrace's local */
	BASE_SCHEDULER,     /* local_clock(): ftrace's global and perf, and perf's default */
	BASE_MONOTONIC,
	BASE_MONOTONIC_RAW,
	BASE_BOOT,
	BASE_TAI,   /* this and what follows are the same for all machines and boots */
	BASE_EPOCH, /* the time of day */
	CLOCK_BASES,
};

struct clock {
	const char *name;
	enum clock_unit unit;
	bool is_unnamed; /* it starts at boot, but the file does not say which clock it is */
	/* Where `reaches` is true, an event's time plus the offset is its time on that base. */
	bool reaches[CLOCK_BASES];
	int64_t offsets[CLOCK_BASES];
};

static inline void clock_relate(struct clock *clock, enum clock_base base, int64_t offset)
{
	clock->reaches[base] = base != BASE_UNKNOWN;
	clock->offsets[base] = offset;
}

/* Both ends are included. Empty if `first` is above `last`. */
struct time_span {
	int64_t first, last;
};

#define EMPTY_SPAN ((struct time_span){ INT64_MAX, INT64_MIN })

static inline struct time_span time_span_overlap(struct time_span a, struct time_span b)
{
	return (struct time_span){ MAX(a.first, b.first), MIN(a.last, b.last) };
}

static inline void time_span_cover(struct time_span *span, int64_t first, int64_t last)
{
	span->first = MIN(span->first, first);
	span->last = MAX(span->last, last);
}

/* What the user asks to be done to one trace's times. */
struct time_options {
	bool raw;           /* apply no correction at all */
	bool ignore_date;   /* do not move times to the time of day */
	uint64_t frequency; /* of the clock, in Hz; 0 to go by the trace */
	int64_t offset;     /* added last */
	bool has_offset;    /* even one of 0 says that the user knows how the clocks relate */
	bool synchronise;   /* estimate the offset to other traces from the events */
	bool merges_any;    /* as trace-cmd does, also files whose clocks have nothing in common */
};

/* Seconds with all nine decimals, or the count. For messages and summaries. */
void text_time(struct text *text, int64_t time, enum clock_unit unit);
