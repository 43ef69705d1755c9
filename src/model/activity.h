/* Finds the stretches without events, from their times in any order. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/vector.h"
#include "model/stretches.h"

/* No event at all for this long is a silence. */
#define SHORTEST_SILENCE (50 * (int64_t)NS_PER_MS)
/* Time is cut into cells that are too short to hold a silence. */
#define ACTIVITY_CELL_BITS 25

/* Starts zeroed. */
struct activity {
	struct map cells;         /* the first and last time in each */
	struct time_span *recent; /* the cell of the last time */
	struct arena arena;
	bool failed;
};

void activity_enter_cell(struct activity *activity, int64_t time);

static ALWAYS_INLINE void activity_note(struct activity *activity, int64_t time)
{
	if (likely(activity->recent && !((activity->recent->first ^ time) >> ACTIVITY_CELL_BITS)))
		time_span_cover(activity->recent, time, time);
	else
		activity_enter_cell(activity, time);
}

/* Gives the first and last time and the silences between them, all moved by `shift`. */
struct tl_error *activity_describe(const struct activity *activity, int64_t shift,
				   struct time_span *span, stretch_vector *silences);
void activity_free(struct activity *activity);
