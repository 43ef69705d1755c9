/* Arithmetic that needs 128 bits on the way. Only 64-bit machines have a type for that. */
#pragma once

#include "base/macros.h"

/* In two's complement. A product is unsigned, and so is what wide_divide() takes. */
struct wide {
	uint64_t high, low;
};

static inline struct wide wide_unsigned(uint64_t value)
{
	return (struct wide){ 0, value };
}

static inline struct wide wide_signed(int64_t value)
{
	return (struct wide){ value < 0 ? UINT64_MAX : 0, (uint64_t)value };
}

static inline bool wide_is_negative(struct wide value)
{
	return value.high >> 63;
}

static inline struct wide wide_add(struct wide a, struct wide b)
{
	return (struct wide){ a.high + b.high + (a.low + b.low < a.low), a.low + b.low };
}

static inline struct wide wide_subtract(struct wide a, struct wide b)
{
	return (struct wide){ a.high - b.high - (a.low < b.low), a.low - b.low };
}

static inline struct wide wide_difference(int64_t a, int64_t b)
{
	return wide_subtract(wide_signed(a), wide_signed(b));
}

static inline bool wide_is_less(struct wide a, struct wide b)
{
	return a.high == b.high ? a.low < b.low : (int64_t)a.high < (int64_t)b.high;
}

static inline struct wide wide_negate_if(bool condition, struct wide value)
{
	return condition ? wide_subtract(wide_unsigned(0), value) : value;
}

static inline struct wide wide_magnitude(struct wide value)
{
	return wide_negate_if(wide_is_negative(value), value);
}

/* The nearest number that 64 bits hold without a sign. */
static inline uint64_t wide_clamp(struct wide value)
{
	return !value.high ? value.low : wide_is_negative(value) ? 0 : UINT64_MAX;
}

static inline struct wide wide_multiply(uint64_t a, uint64_t b)
{
#ifdef __SIZEOF_INT128__
	return (struct wide){ (uint64_t)((__uint128_t)a * b >> 64), a * b };
#else
	uint64_t a_low = (uint32_t)a, b_low = (uint32_t)b;
	uint64_t first = (a >> 32) * b_low + (a_low * b_low >> 32);
	uint64_t second = a_low * (b >> 32) + (uint32_t)first;

	return (struct wide){ (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32), a * b };
#endif
}

static inline struct wide wide_divide(struct wide value, uint64_t divisor)
{
#ifdef __SIZEOF_INT128__
	__uint128_t quotient = ((__uint128_t)value.high << 64 | value.low) / divisor;

	return (struct wide){ (uint64_t)(quotient >> 64), (uint64_t)quotient };
#else
	uint64_t rest = value.high % divisor, low = value.low;

	if (!rest)
		return (struct wide){ value.high / divisor, low / divisor };
	/* Long division: the quotient's bits enter `low` as the dividend's leave it. */
	for (int bit = 0; bit < 64; bit++) {
		bool overflows = rest >> 63;

		rest = rest << 1 | low >> 63;
		low <<= 1;
		if (overflows || rest >= divisor) {
			rest -= divisor;
			low |= 1;
		}
	}
	return (struct wide){ value.high / divisor, low };
#endif
}

/* Of a signed value, rounded down. */
static inline struct wide wide_divide_down(struct wide value, uint64_t divisor, uint64_t *remainder)
{
	bool is_negative = wide_is_negative(value);
	struct wide size =
		wide_add(wide_magnitude(value), wide_unsigned(is_negative ? divisor - 1 : 0));
	struct wide quotient = wide_negate_if(is_negative, wide_divide(size, divisor));

	*remainder = value.low - quotient.low * divisor;
	return quotient;
}

/* The results of these three wrap to 64 bits. `shift` is below 128. */
static inline uint64_t multiply_shift(uint64_t value, uint64_t factor, unsigned shift)
{
	struct wide product = wide_multiply(value, factor);

	return shift >= 64 ? product.high >> (shift - 64) :
			     product.high << 1 << (63 - shift) | product.low >> shift;
}

static inline uint64_t multiply_divide(uint64_t value, uint64_t factor, uint64_t divisor)
{
	return wide_divide(wide_multiply(value, factor), divisor).low;
}

static inline uint64_t magnitude_of(int64_t value)
{
	return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

/* (value * factor + bias) / divisor, rounded toward zero. */
static inline int64_t multiply_add_divide(int64_t value, int64_t factor, int64_t bias,
					  int64_t divisor)
{
	struct wide size = wide_multiply(magnitude_of(value), magnitude_of(factor));
	struct wide sum = wide_add(wide_negate_if((value ^ factor) < 0, size), wide_signed(bias));
	uint64_t quotient = wide_divide(wide_magnitude(sum), magnitude_of(divisor)).low;

	return (int64_t)(wide_is_negative(sum) != (divisor < 0) ? -quotient : quotient);
}

static inline int64_t add_wrapping(int64_t a, int64_t b)
{
	return (int64_t)((uint64_t)a + (uint64_t)b);
}

static inline int64_t subtract_wrapping(int64_t a, int64_t b)
{
	return (int64_t)((uint64_t)a - (uint64_t)b);
}

static inline int64_t add_saturating(int64_t a, int64_t b)
{
	int64_t sum;

	return __builtin_add_overflow(a, b, &sum) ? (b < 0 ? INT64_MIN : INT64_MAX) : sum;
}
