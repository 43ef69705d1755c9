/* The times that users type, against integers that were printed in each notation. */
#include <time.h>

#include "engine/window.h"
#include "unit.h"

#define ROUNDS 20000
#define SECOND ((int64_t)NS_PER_SECOND)

static const struct time_span trace = { 10 * SECOND, 30 * SECOND };

static void assert_time(const char *text, enum clock_unit unit, int64_t expected)
{
	int64_t time = 0;

	if (parse_time(text, trace, unit, &time) || time != expected)
		fail_msg("'%s' gave %" PRId64 ", not %" PRId64, text, time, expected);
}

static void assert_refused(const char *text, enum clock_unit unit)
{
	int64_t time = 0;
	struct tl_error *error = parse_time(text, trace, unit, &time);

	if (!error || error->kind != ERROR_USAGE)
		fail_msg("'%s' was taken as %" PRId64, text, time);
	error_free(error);
}

TEST(decimals_lose_no_nanosecond)
{
	static const struct unit {
		const char *name;
		int64_t size;
		int decimals;
	} units[] = { { "", SECOND, 9 },
		      { "s", SECOND, 9 },
		      { " ms", 1000000, 6 },
		      { "us", 1000, 3 },
		      { "ns", 1, 1 } };
	struct random random = { 1 };
	char text[64];

	for (int round = 0; round < ROUNDS; round++) {
		int64_t amount = (int64_t)(random_number(&random) & INT64_MAX);
		struct unit unit = random_item(&random, units);

		snprintf(text, sizeof(text), "+%" PRId64 ".%0*" PRId64 "%s", amount / unit.size,
			 unit.decimals, amount % unit.size, unit.name);
		assert_time(text + 1, UNIT_NANOSECONDS, amount);
		assert_time(text, UNIT_NANOSECONDS,
			    MIN(amount, INT64_MAX - trace.first) + trace.first);
		text[0] = '-';
		assert_time(text, UNIT_NANOSECONDS, trace.last - amount);
	}
}

TEST(percentages_divide_the_span)
{
	char text[64];

	for (int hundredths = 0; hundredths <= 10000; hundredths++) {
		snprintf(text, sizeof(text), "%d.%02d%%", hundredths / 100, hundredths % 100);
		assert_time(text, UNIT_COUNTS,
			    trace.first + (trace.last - trace.first) / 10000 * hundredths);
	}
}

TEST(dates_are_local_unless_a_zone_follows)
{
	struct random random = { 2 };
	char text[64];

	setenv("TZ", "EAST-2", 1);
	tzset();
	for (int round = 0; round < ROUNDS; round++) {
		time_t seconds = (time_t)random_below(&random, INT32_MAX);
		struct tm parts;

		strftime(text, sizeof(text), "%F %T.25", localtime_r(&seconds, &parts));
		assert_time(text, UNIT_NANOSECONDS, seconds * SECOND + SECOND / 4);
		strftime(text, sizeof(text), "%FT%T -0130", gmtime_r(&seconds, &parts));
		assert_time(text, UNIT_NANOSECONDS, ((int64_t)seconds + 5400) * SECOND);
	}
}

TEST(a_clock_without_seconds_takes_only_counts)
{
	assert_time("123", UNIT_COUNTS, 123);
	assert_time("-1000", UNIT_COUNTS, trace.last - 1000);
	assert_refused("1.5", UNIT_COUNTS);
	assert_refused("+1ms", UNIT_COUNTS);
	assert_refused("2024-05-01", UNIT_COUNTS);
}

TEST(nonsense_and_overflow_are_refused)
{
	static const char *const texts[] = { "",
					     ".",
					     "+",
					     "+-1",
					     "1.2.3",
					     "1e3",
					     "5 days",
					     "101%",
					     "100.01%",
					     "-5%",
					     "9223372036.854775808",
					     "18446744073709551616",
					     "2024-13-01",
					     "2024-05-01 12:30:61",
					     "2300-01-01" };

	array_each(text, texts)
		assert_refused(*text, UNIT_NANOSECONDS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(decimals_lose_no_nanosecond),
		cmocka_unit_test(percentages_divide_the_span),
		cmocka_unit_test(dates_are_local_unless_a_zone_follows),
		cmocka_unit_test(a_clock_without_seconds_takes_only_counts),
		cmocka_unit_test(nonsense_and_overflow_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
