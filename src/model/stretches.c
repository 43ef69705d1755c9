#include "model/stretches.h"

size_t stretches_first_after(const stretch_vector *stretches, int64_t time)
{
	size_t low = 0, high = stretches->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (stretches->items[middle].last > time)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

uint64_t stretches_within(const stretch_vector *stretches, struct time_span span)
{
	uint64_t sum = 0;

	for (size_t i = stretches_first_after(stretches, span.first);
	     span.first < span.last && i < stretches->count &&
	     stretches->items[i].first < span.last;
	     i++)
		sum += (uint64_t)MIN(stretches->items[i].last, span.last) -
		       (uint64_t)MAX(stretches->items[i].first, span.first);
	return sum;
}

bool stretches_meet(const stretch_vector *stretches, struct time_span span)
{
	size_t index = stretches ? stretches_first_after(stretches, span.first) : 0;

	return stretches && index < stretches->count && stretches->items[index].first < span.last;
}

struct tl_error *stretches_add(stretch_vector *stretches, struct time_span added)
{
	size_t first = stretches_first_after(stretches, added.first), end = first;

	if (!vector_reserve(stretches, stretches->count + 1))
		return error_no_memory();
	struct time_span *items = stretches->items;

	for (; end < stretches->count && items[end].first < added.last; end++)
		time_span_cover(&added, items[end].first, items[end].last);
	memmove(items + first + 1, items + end, (stretches->count - end) * sizeof(*items));
	stretches->count = stretches->count + 1 - (end - first);
	items[first] = added;
	return NULL;
}
