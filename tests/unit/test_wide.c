/* The arithmetic of 32-bit machines, against the compiler's own. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#undef __SIZEOF_INT128__
#include "base/wide.h"

static const uint64_t values[] = { 0,
				   1,
				   2,
				   999999999,
				   1000000000,
				   UINT32_MAX,
				   0x100000000,
				   0x123456789abcdef1,
				   INT64_MAX,
				   0x8000000000000000,
				   0x8000000000000001,
				   0xfedcba9876543211,
				   UINT64_MAX - 1,
				   UINT64_MAX };

static void check_signed(int64_t a, int64_t b, uint64_t divisor)
{
	__int128_t difference = (__int128_t)a - b,
		   rest = (difference % divisor + divisor) % divisor;
	uint64_t remainder;
	struct wide quotient = wide_divide_down(wide_difference(a, b), divisor, &remainder);

	assert_true(remainder == rest);
	assert_true(((__uint128_t)quotient.high << 64 | quotient.low) ==
		    (__uint128_t)((difference - rest) / divisor));
	assert_true(wide_is_less(wide_difference(a, b), wide_unsigned(divisor)) ==
		    (difference < divisor));
	assert_true(wide_clamp(wide_difference(a, b)) == MAX(difference, 0));
	assert_true(multiply_add_divide(a, b, b, (int64_t)divisor) ==
		    (int64_t)(((__int128_t)a * b + b) / (int64_t)divisor));
}

static void check(uint64_t a, uint64_t b)
{
	__uint128_t product = (__uint128_t)a * b;

	for (unsigned shift = 0; shift < 128; shift++)
		assert_true(multiply_shift(a, b, shift) == (uint64_t)(product >> shift));
	for (size_t i = 1; i < ARRAY_SIZE(values); i++) {
		assert_true(multiply_divide(a, b, values[i]) == (uint64_t)(product / values[i]));
		check_signed((int64_t)a, (int64_t)b, values[i]);
	}
}

static void results_are_exact_at_the_edges(void **state)
{
	(void)state;
	array_each(a, values) {
		array_each(b, values)
			check(*a, *b);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(results_are_exact_at_the_edges) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
