#include "symbols/ranges.h"

static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->outer, b->outer);
}

void ranges_sort(range_vector *ranges)
{
	bool sorted = true;

	for (size_t i = 0; i < ranges->count; i++) {
		ranges->items[i].outer = (uint32_t)i;
		sorted &= !i || ranges->items[i - 1].start <= ranges->items[i].start;
	}
	if (!sorted)
		vector_sort(ranges, compare_ranges);
}

void ranges_index(range_vector *ranges)
{
	struct range *items = ranges->items;

	ranges_sort(ranges);
	for (size_t i = 0; i < ranges->count; i++) {
		uint32_t outer = (uint32_t)i;

		while (outer && items[outer - 1].end <= items[i].end)
			outer = items[outer - 1].outer;
		items[i].outer = outer;
	}
}

const struct range *ranges_find(const range_vector *ranges, uint64_t address)
{
	const struct range *items = ranges->items;
	size_t after = 0;

	for (size_t high = ranges->count; after < high;) {
		size_t middle = (after + high) / 2;

		if (items[middle].start <= address)
			after = middle + 1;
		else
			high = middle;
	}
	while (after && items[after - 1].end <= address)
		after = items[after - 1].outer;
	return after ? &items[after - 1] : NULL;
}
