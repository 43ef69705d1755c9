/*
 * Numbers as text, eight digits at a time. Each function writes at `at` and returns the end of the
 * number. It may scribble on the bytes after it: leave DIGITS_ROOM.
 */
#pragma once

#include "base/bytes.h"

#define DIGITS_ROOM 32
#define EACH_BYTE(value) (0x0101010101010101 * (uint64_t)(value))

/* The eight decimal digits of `value`, one to a byte, the first digit in the lowest byte. */
static ALWAYS_INLINE uint64_t decimal_digits(uint32_t value)
{
	uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
	uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007f0000007f;
	uint64_t pairs = hundreds | (fours - 100 * hundreds) << 16;
	uint64_t tens = (pairs * 103 >> 10) & 0x000f000f000f000f;

	return tens | (pairs - 10 * tens) << 8;
}

/* Exactly `count` digits, 1 to 8, of a value below 10^8. */
static inline char *put_digits(char *at, uint32_t value, unsigned count)
{
	store_little_u64(at, (decimal_digits(value) + EACH_BYTE('0')) >> (64 - 8 * count));
	return at + count;
}

/* Of a value below 10^9, such as the nanoseconds of a time. */
static ALWAYS_INLINE char *put_nine_digits(char *at, uint32_t value)
{
	*at = (char)('0' + value / 100000000);
	return put_digits(at + 1, value % 100000000, 8);
}

static inline char *put_short_decimal(char *at, uint32_t value)
{
	uint64_t digits = decimal_digits(value);
	unsigned zeros = (unsigned)__builtin_ctzll(digits | (uint64_t)1 << 56) / 8;

	store_little_u64(at, (digits + EACH_BYTE('0')) >> (8 * zeros));
	return at + 8 - zeros;
}

static inline char *put_unsigned(char *at, uint64_t value)
{
	const uint32_t eight_digits = 100000000;

	if (value < 10) {
		*at = (char)('0' + value);
		return at + 1;
	}
	if (likely(value < eight_digits))
		return put_short_decimal(at, (uint32_t)value);
	uint64_t high = value / eight_digits;

	if (high < eight_digits) {
		at = put_short_decimal(at, (uint32_t)high);
	} else {
		at = put_short_decimal(at, (uint32_t)(high / eight_digits));
		at = put_digits(at, (uint32_t)(high % eight_digits), 8);
	}
	return put_digits(at, (uint32_t)(value % eight_digits), 8);
}

static inline char *put_signed(char *at, int64_t value)
{
	*at = '-';
	return put_unsigned(at + (value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value);
}

typedef int8_t hex_characters __attribute__((vector_size(16)));

/* All 16 hexadecimal digits of `value`, worked out side by side. */
static inline hex_characters to_hex_characters(uint64_t value)
{
	typedef uint8_t bytes __attribute__((vector_size(8)));
	typedef uint16_t pairs __attribute__((vector_size(16)));
	bytes ordered = (bytes)(HOST_IS_BIG_ENDIAN ? value : __builtin_bswap64(value));
	pairs wide = __builtin_convertvector(ordered, pairs);
	pairs split = HOST_IS_BIG_ENDIAN ? wide << 4 | wide : wide >> 4 | wide << 8;
	hex_characters nibbles = (hex_characters)split & 0x0f;

	return nibbles + '0' + ((nibbles > 9) & ('a' - '0' - 10));
}

/* Lower-case hexadecimal, with leading zeros up to `least` digits (at most 16). */
static inline char *put_hex(char *at, uint64_t value, unsigned least)
{
	unsigned needed = 16 - (unsigned)__builtin_clzll(value | 1) / 4;
	unsigned count = MAX(needed, least);
	/* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): `needed` is never 0 */
	hex_characters characters = to_hex_characters(value << (64 - 4 * count));

	memcpy(at, &characters, sizeof(characters));
	return at + count;
}

static inline unsigned decimal_length(uint64_t value)
{
	unsigned length = 1;

	for (; value >= 10; value /= 10)
		length++;
	return length;
}
