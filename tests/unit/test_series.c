#include "index/lanes/series.h"
#include "unit.h"

#define ITEMS 600000

/* Gaps, lengths and values of every size. */
static struct item item_after(int64_t time, uint64_t index)
{
	uint64_t mixed = index * 0x9e3779b97f4a7c15;
	unsigned spare = index % 100000 ? 24 + index % 40 : 8 + index / 100000;
	int64_t begin = time + (int64_t)(mixed >> spare);

	return (struct item){ begin, begin + (int64_t)(mixed * 3 >> spare), mixed >> index % 64 };
}

static void items_come_back_from_memory_and_from_the_file(void **state)
{
	struct shelf shelf = { SHELF_SEGMENT };
	struct series series = { .kind = SERIES_LABELS };
	struct series_reader reader = { &series, { INT64_MIN, INT64_MAX } };
	struct item room[SERIES_BLOCK], item = { .end = INT64_MIN };
	struct summary sum;
	uint64_t cover = 0, count = 0;

	(void)state;
	for (uint64_t i = 0; i < ITEMS; i++) {
		item = item_after(item.end, i);
		cover += time_between(item.begin, item.end);
		assert_true(series_add(&series, &shelf, item.begin, item.end, item.value));
	}
	assert_true(shelf.file.size >= 2 * SHELF_SEGMENT);
	for (item.end = INT64_MIN; series_read(&reader, room);) {
		for (size_t i = 0; i < reader.count; i++) {
			item = item_after(item.end, count++);
			assert_memory_equal(&reader.items[i], &item, sizeof(item));
		}
	}
	assert_int_equal(count, ITEMS);
	assert_true(series_sum(&series, reader.window, &sum));
	assert_int_equal(sum.sum, cover);
	series_clear(&series);
	shelf_clear(&shelf);
}

static void levels_keep_their_value(void **state)
{
	static const double levels[] = { 0, 1, -1, 2.5, -0.125, 0x1p53 - 1, 0x1p64, -0x1p63 };

	(void)state;
	array_each(level, levels)
		assert_true(level_of_value(value_of_level(*level)) == *level);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(items_come_back_from_memory_and_from_the_file),
		cmocka_unit_test(levels_keep_their_value),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
