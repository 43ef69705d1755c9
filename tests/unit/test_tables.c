/* The map, the intern table and the memo, against plain arrays. */
#include "base/intern.h"
#include "base/memo.h"
#include "unit.h"

#define KEYS 3000
#define ROUNDS 60000

TEST(a_map_holds_the_last_value_of_each_key)
{
	static const char values[256];
	struct random random = { 1 };

	/* Keys that differ only in their low bits, their middle ones, or their high ones. */
	for (unsigned shift = 0; shift <= 52; shift += 26) {
		CLEANUP(map_free) struct map map = { 0 };
		const void *expected[KEYS] = { 0 };
		size_t count = 0;

		for (int round = 0; round < ROUNDS; round++) {
			uint64_t index = random_below(&random, KEYS);

			assert_ptr_equal(map_get(&map, index << shift), expected[index]);
			count += !expected[index];
			expected[index] = &random_item(&random, values);
			assert_true(map_put(&map, index << shift, expected[index]));
			assert_int_equal(map.count, count);
		}
	}
}

TEST(equal_strings_intern_to_one_lasting_copy)
{
	CLEANUP(intern_free) struct intern_table table = { 0 };
	const char *expected[KEYS] = { 0 };
	struct random random = { 2 };
	char name[128];

	for (int round = 0; round < ROUNDS; round++) {
		size_t index = random_below(&random, KEYS);

		/* The first is the empty string. */
		snprintf(name, sizeof(name), "%*.0zu", (int)(index % 100), index);
		const char *copy = intern(&table, span_of(name));

		assert_ptr_not_equal(copy, name);
		assert_string_equal(copy, name);
		if (expected[index])
			assert_ptr_equal(copy, expected[index]);
		expected[index] = copy;
	}
}

TEST(strings_with_one_hash_stay_apart)
{
	CLEANUP(intern_free) struct intern_table table = { 0 };

	assert_non_null(intern(&table, SPAN("first")));
	for (size_t i = 0; i < table.strings.capacity; i++) {
		if (table.strings.slots[i].value)
			table.strings.slots[i].value = "squatter";
	}
	const char *copy = intern(&table, SPAN("first"));

	assert_string_equal(copy, "first");
	assert_ptr_equal(intern(&table, SPAN("first")), copy);
}

/* Neighbours differ in only one member. */
static struct memo_key key_of(size_t index)
{
	static const char owners[2];

	return (struct memo_key){ &owners[index % 2], index / 4, index / 2 % 2 };
}

static struct span piece_of(size_t index, size_t longest, char room[MEMO_LONGEST])
{
	struct random random = { index };
	size_t size = random_below(&random, longest + 1);

	for (size_t i = 0; i < size; i++)
		room[i] = (char)random_bits(&random);
	return (struct span){ room, size };
}

/* Uses the memo as a printer does, and returns how often it had to be told a piece. */
static size_t count_misses(size_t keys, size_t longest)
{
	AUTO_FREE struct memo *memo = calloc(1, sizeof(*memo));
	CLEANUP(text_free) struct text out = { 0 };
	struct random random = { 3 };
	char room[MEMO_LONGEST];
	size_t misses = 0;

	assert_non_null(memo);
	for (int round = 0; round < ROUNDS; round++) {
		size_t index = random_below(&random, keys);
		struct span piece = piece_of(index, longest, room);

		text_truncate(&out, 0);
		text_char(&out, '>');
		if (!memo_recall(memo, key_of(index), &out)) {
			misses++;
			memo_keep(memo, key_of(index), piece);
			assert_true(memo_recall(memo, key_of(index), &out));
		}
		assert_true(span_equal(text_since(&out, 1), piece));
		assert_in_range(memo->used, 0, MEMO_POOL);
	}
	return misses;
}

TEST(a_memo_with_room_forgets_nothing)
{
	assert_int_equal(count_misses(500, MEMO_LONGEST), 500);
}

TEST(a_memo_stays_right_when_its_slots_fill)
{
	assert_true(count_misses(MEMO_SLOTS, 4) > MEMO_SLOTS);
}

TEST(a_memo_stays_right_when_its_pool_fills)
{
	assert_true(count_misses(MEMO_SLOTS / 4, MEMO_LONGEST) > MEMO_SLOTS / 4);
}

TEST(a_memo_keeps_no_long_piece)
{
	AUTO_FREE struct memo *memo = calloc(1, sizeof(*memo));
	CLEANUP(text_free) struct text out = { 0 };
	static const char piece[MEMO_LONGEST + 1];

	assert_non_null(memo);
	memo_keep(memo, key_of(1), (struct span){ piece, sizeof(piece) });
	assert_false(memo_recall(memo, key_of(1), &out));
	assert_int_equal(out.size, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_map_holds_the_last_value_of_each_key),
		cmocka_unit_test(equal_strings_intern_to_one_lasting_copy),
		cmocka_unit_test(strings_with_one_hash_stay_apart),
		cmocka_unit_test(a_memo_with_room_forgets_nothing),
		cmocka_unit_test(a_memo_stays_right_when_its_slots_fill),
		cmocka_unit_test(a_memo_stays_right_when_its_pool_fills),
		cmocka_unit_test(a_memo_keeps_no_long_piece),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
