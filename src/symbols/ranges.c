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
	size_t after = 0, left = ranges->count;

	/* Without a branch, which could not be predicted. */
	for (; left > 1; left -= left / 2) {
		__builtin_prefetch(&items[after + left / 4]);
		__builtin_prefetch(&items[after + left / 2 + left / 4]);
		after += items[after + left / 2].start <= address ? left / 2 : 0;
	}
	after += left && items[after].start <= address;
	while (after && items[after - 1].end <= address)
		after = items[after - 1].outer;
	return after ? &items[after - 1] : NULL;
}
