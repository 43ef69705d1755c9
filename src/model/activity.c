#include "model/activity.h"

#include "base/times.h"
#include "base/wide.h"

void activity_enter_cell(struct activity *activity, int64_t time)
{
	uint64_t key = (uint64_t)time >> ACTIVITY_CELL_BITS;

	if ((activity->recent = map_get(&activity->cells, key))) {
		time_span_cover(activity->recent, time, time);
		return;
	}
	activity->recent = arena_new(&activity->arena, struct time_span);
	if (activity->recent)
		*activity->recent = (struct time_span){ time, time };
	activity->failed |= !activity->recent || !map_put(&activity->cells, key, activity->recent);
}

static int compare_cells(const void *left, const void *right)
{
	return COMPARE(((const struct time_span *)left)->first,
		       ((const struct time_span *)right)->first);
}

struct tl_error *activity_describe(const struct activity *activity, int64_t shift,
				   struct time_span *span, stretch_vector *silences)
{
	AUTO_FREE struct time_span *cells = calloc(activity->cells.count + 1, sizeof(*cells));
	size_t count = 0;

	if (!cells || activity->failed)
		return error_no_memory();
	for (size_t i = 0; i < activity->cells.capacity; i++) {
		if (activity->cells.slots[i].value)
			cells[count++] = *(const struct time_span *)activity->cells.slots[i].value;
	}
	qsort(cells, count, sizeof(*cells), compare_cells);
	*span = EMPTY_SPAN;
	if (count)
		*span = (struct time_span){ add_saturating(cells[0].first, shift),
					    add_saturating(cells[count - 1].last, shift) };
	for (size_t i = 1; i < count; i++) {
		struct time_span gap = { add_saturating(cells[i - 1].last, shift),
					 add_saturating(cells[i].first, shift) };

		if (time_between(gap.first, gap.last) >= SHORTEST_SILENCE &&
		    !vector_push(silences, gap))
			return error_no_memory();
	}
	return NULL;
}

void activity_free(struct activity *activity)
{
	map_free(&activity->cells);
	arena_free(&activity->arena);
}
