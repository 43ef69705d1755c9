/* Numbers from text, against strtoull and strtoll. */
#include <errno.h>

#include "unit.h"

#define ROUNDS 100000

static const unsigned bases[] = { 0, 8, 10, 16 };

/* A number in any base, which the last digit may take past 64 bits, and something after it. */
static const char *random_text(struct random *random, struct text *out, const char *sign)
{
	static const char *const formats[] = {
		"%llu", "%llx", "0x%llx", "0X%llX", "0%llo", "z%llu"
	};
	static const char *const tails[] = { "", "", "0", "9", "f", " 1", "g", ".5" };
	unsigned long long value = random_number(random);

	text_string(out, sign);
	text_printf(out, random_item(random, formats), value);
	text_string(out, random_item(random, tails));
	return take_text(out);
}

/* What is left must be all of the text after a failure. */
static void assert_same_end(const char *text, bool taken, struct span rest, const char *end)
{
	if (taken != (end != text && !errno))
		fail_msg("\"%s\" was %s", text, taken ? "taken" : "refused");
	assert_span(rest, taken ? end : text);
}

TEST(unsigned_numbers_are_as_strtoull)
{
	CLEANUP(text_free) struct text out = { 0 };
	struct random random = { 1 };

	for (int round = 0; round < ROUNDS; round++) {
		const char *text = random_text(&random, &out, "");
		unsigned base = random_item(&random, bases);
		struct span rest = span_of(text);
		uint64_t ours = 0;
		char *end;

		errno = 0;
		uint64_t theirs = strtoull(text, &end, (int)base);
		bool taken = span_take_u64(&rest, base, &ours);

		assert_same_end(text, taken, rest, end);
		assert_int_equal(ours, taken ? theirs : 0);
	}
}

TEST(signed_numbers_are_as_strtoll)
{
	static const char *const signs[] = { "", "-", "+", "--", "-+" };
	CLEANUP(text_free) struct text out = { 0 };
	struct random random = { 2 };

	for (int round = 0; round < ROUNDS; round++) {
		const char *text = random_text(&random, &out, random_item(&random, signs));
		unsigned base = random_item(&random, bases);
		struct span rest = span_of(text);
		int64_t ours = 0;
		char *end;

		errno = 0;
		int64_t theirs = strtoll(text, &end, (int)base);
		bool taken = span_take_i64(&rest, base, &ours);

		assert_same_end(text, taken, rest, end);
		assert_int_equal(ours, taken ? theirs : 0);
	}
}

TEST(a_number_ends_with_its_span)
{
	struct span digits = { "12345", 3 }, prefix = { "0x1f", 2 };
	uint64_t value = 0;

	assert_true(span_take_u64(&digits, 10, &value));
	assert_int_equal(value, 123);
	assert_false(span_take_u64(&digits, 10, &value));
	assert_false(span_take_u64(&prefix, 0, &value));
}

TEST(a_number_follows_its_key)
{
	uint64_t value = 0;

	assert_true(span_number_after(SPAN("offset:8;\tsize: 4;"), "size:", &value));
	assert_int_equal(value, 4);
	assert_false(span_number_after(SPAN("size:x 4"), "size:", &value));
	assert_false(span_number_after(SPAN("offset:8"), "size:", &value));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(unsigned_numbers_are_as_strtoull),
		cmocka_unit_test(signed_numbers_are_as_strtoll),
		cmocka_unit_test(a_number_ends_with_its_span),
		cmocka_unit_test(a_number_follows_its_key),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
