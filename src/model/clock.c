#include "model/clock.h"

#include <inttypes.h>

void text_time(struct text *text, int64_t time, enum clock_unit unit)
{
	uint64_t magnitude = time < 0 ? -(uint64_t)time : (uint64_t)time;

	if (unit == UNIT_COUNTS)
		text_signed(text, time);
	else
		text_printf(text, "%s%" PRIu64 ".%09" PRIu64, time < 0 ? "-" : "",
			    magnitude / NS_PER_SECOND, magnitude % NS_PER_SECOND);
}
