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

struct clock {
	const char *name;
	enum clock_unit unit;
};

/* What the user asks to be done to one trace's times. */
struct time_options {
	bool raw;           /* apply no correction at all */
	bool ignore_date;   /* do not move times to the time of day */
	uint64_t frequency; /* of the clock, in Hz; 0 to go by the trace */
	int64_t offset;     /* added last */
};

/* Seconds with all nine decimals, or the count. For messages and summaries. */
void text_time(struct text *text, int64_t time, enum clock_unit unit);
