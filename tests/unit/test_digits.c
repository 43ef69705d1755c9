/* Numbers as text, against snprintf. */
#include "tracepoint/print/conversion.h"
#include "unit.h"

#define ROUNDS 200000

TEST(decimals_are_as_snprintf)
{
	struct random random = { 1 };
	char ours[DIGITS_ROOM], theirs[DIGITS_ROOM];

	for (int round = 0; round < ROUNDS; round++) {
		uint64_t value = random_number(&random);
		int64_t either = (int64_t)(round % 2 ? value : -value);
		int length = snprintf(theirs, sizeof(theirs), "%" PRIu64, value);

		assert_span(span_between(ours, put_unsigned(ours, value)), theirs);
		assert_int_equal(decimal_length(value), length);
		snprintf(theirs, sizeof(theirs), "%" PRId64, either);
		assert_span(span_between(ours, put_signed(ours, either)), theirs);
	}
}

TEST(fixed_counts_keep_the_last_digits)
{
	struct random random = { 2 };
	char ours[DIGITS_ROOM], theirs[DIGITS_ROOM];

	for (int round = 0; round < ROUNDS; round++) {
		uint32_t value = (uint32_t)(random_number(&random) % 100000000);
		unsigned count = 1 + (unsigned)random_below(&random, 8);

		snprintf(theirs, sizeof(theirs), "%08" PRIu32, value);
		assert_span(span_between(ours, put_digits(ours, value, count)), theirs + 8 - count);
	}
}

TEST(hexadecimals_are_as_snprintf)
{
	struct random random = { 3 };
	char ours[DIGITS_ROOM], theirs[DIGITS_ROOM];

	for (int round = 0; round < ROUNDS; round++) {
		uint64_t value = random_number(&random);
		unsigned least = (unsigned)random_below(&random, 17);

		snprintf(theirs, sizeof(theirs), "%0*" PRIx64, (int)least, value);
		assert_span(span_between(ours, put_hex(ours, value, least)), theirs);
	}
}

static void random_format(struct random *random, struct text *format)
{
	static const char *const sizes[] = { "hh", "h", "", "ll" };

	text_char(format, '%');
	for (const char *flag = "-0+ #"; *flag; flag++)
		text_fill(format, *flag, !random_below(random, 3));
	if (random_below(random, 2))
		text_unsigned(format, 1 + random_below(random, 30));
	if (random_below(random, 2))
		text_printf(format, ".%zu", random_below(random, 2) ? random_below(random, 30) : 0);
	text_string(format, random_item(random, sizes));
	text_char(format, "diuxXo"[random_below(random, 6)]);
}

/* Starts with the format, so that a failure names it. */
static const char *printed(struct text *out, const char *format, uint64_t value, bool as_kernel)
{
	struct span rest = span_of(format);
	struct conversion conversion;

	conversion_next(&rest, 8, &conversion);
	text_printf(out, "%s|", format);
	print_integer(out, &conversion, value, as_kernel);
	return take_text(out);
}

TEST(conversions_are_as_snprintf)
{
	CLEANUP(text_free) struct text out = { 0 }, formats = { 0 };
	struct random random = { 4 };
	char theirs[128];

	for (int round = 0; round < ROUNDS; round++) {
		uint64_t value = round % 2 ? random_number(&random) : -random_number(&random);

		random_format(&random, &formats);
		const char *format = take_text(&formats);
		size_t used = (size_t)snprintf(theirs, sizeof(theirs), "%s|", format);

		if (strstr(format, "ll"))
			snprintf(theirs + used, sizeof(theirs) - used, format,
				 (unsigned long long)value);
		else
			snprintf(theirs + used, sizeof(theirs) - used, format, (unsigned)value);
		assert_string_equal(printed(&out, format, value, false), theirs);
	}
}

TEST(the_kernel_departs_from_the_c_library)
{
	CLEANUP(text_free) struct text out = { 0 };

	assert_string_equal(printed(&out, "%#x", 0, true), "%#x|0x0");
	assert_string_equal(printed(&out, "%.0d", 0, true), "%.0d|0");
	assert_string_equal(printed(&out, "%06.3d", 42, true), "%06.3d|000042");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(decimals_are_as_snprintf),
		cmocka_unit_test(fixed_counts_keep_the_last_digits),
		cmocka_unit_test(hexadecimals_are_as_snprintf),
		cmocka_unit_test(conversions_are_as_snprintf),
		cmocka_unit_test(the_kernel_departs_from_the_c_library),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
