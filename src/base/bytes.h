/* Integers at any alignment. `swap` says that their byte order is not this machine's. */
#pragma once

#include <string.h>

#include "base/macros.h"

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

static inline uint8_t load_u8(const void *at)
{
	return *(const uint8_t *)at;
}

static inline uint16_t load_u16(const void *at, bool swap)
{
	uint16_t value;

	memcpy(&value, at, sizeof(value));
	return swap ? __builtin_bswap16(value) : value;
}

static inline uint32_t load_u32(const void *at, bool swap)
{
	uint32_t value;

	memcpy(&value, at, sizeof(value));
	return swap ? __builtin_bswap32(value) : value;
}

static inline uint64_t load_u64(const void *at, bool swap)
{
	uint64_t value;

	memcpy(&value, at, sizeof(value));
	return swap ? __builtin_bswap64(value) : value;
}

/* `size` is 1, 2, 4 or 8. */
static inline uint64_t load_unsigned(const void *at, unsigned size, bool swap)
{
	if (size == 8)
		return load_u64(at, swap);
	if (size == 4)
		return load_u32(at, swap);
	return size == 2 ? load_u16(at, swap) : load_u8(at);
}

static inline void store_little_u64(void *at, uint64_t value)
{
	value = HOST_IS_BIG_ENDIAN ? __builtin_bswap64(value) : value;
	memcpy(at, &value, sizeof(value));
}

/* `size` is 1, 2, 4 or 8. */
static inline void store_unsigned(void *at, uint64_t value, unsigned size, bool swap)
{
	char bytes[sizeof(value)];

	if (swap != HOST_IS_BIG_ENDIAN)
		value = __builtin_bswap64(value << (64 - 8 * size));
	store_little_u64(bytes, value);
	if (size == 8)
		memcpy(at, bytes, 8);
	else if (size == 4)
		memcpy(at, bytes, 4);
	else
		memcpy(at, bytes, size == 2 ? 2 : 1);
}

static inline uint64_t bits_of_real(double real)
{
	uint64_t bits;

	memcpy(&bits, &real, sizeof(bits));
	return bits;
}

static inline double real_of_bits(uint64_t bits)
{
	double real;

	memcpy(&real, &bits, sizeof(real));
	return real;
}

/* Keeps the low `size` bytes, and fills the rest with their sign or with zeros. */
static inline uint64_t extend(uint64_t value, unsigned size, bool is_signed)
{
	unsigned spare = 64 - 8 * size;

	value <<= spare;
	return is_signed ? (uint64_t)((int64_t)value >> spare) : value >> spare;
}

/* extend() with its masks worked out once, for the loops that run per event. */
struct extension {
	uint64_t mask, sign;
};

static inline struct extension extension_of(unsigned size, bool is_signed)
{
	return (struct extension){ UINT64_MAX >> (64 - 8 * size),
				   (uint64_t)is_signed << (8 * size - 1) };
}

static ALWAYS_INLINE uint64_t extend_by(uint64_t value, struct extension extension)
{
	return ((value & extension.mask) ^ extension.sign) - extension.sign;
}
