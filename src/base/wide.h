/* Arithmetic whose intermediate product needs 128 bits. Results wrap to 64. */
#pragma once

#include "base/macros.h"

__extension__ typedef __int128 int128;
__extension__ typedef unsigned __int128 uint128;

/* `shift` is below 128. */
static inline uint64_t multiply_shift(uint64_t value, uint64_t factor, unsigned shift)
{
	return (uint64_t)((uint128)value * factor >> shift);
}

static inline uint64_t multiply_divide(uint64_t value, uint64_t factor, uint64_t divisor)
{
	return (uint64_t)((uint128)value * factor / divisor);
}

/* (value * factor + bias) / divisor, rounded toward zero. */
static inline int64_t multiply_add_divide(int64_t value, int64_t factor, int64_t bias,
					  int64_t divisor)
{
	return (int64_t)(((int128)value * factor + bias) / divisor);
}

static inline int64_t add_saturating(int64_t a, int64_t b)
{
	int64_t sum;

	return __builtin_add_overflow(a, b, &sum) ? (b < 0 ? INT64_MIN : INT64_MAX) : sum;
}
