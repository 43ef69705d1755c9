/* Appends numbers in the binary forms that file formats share. */
#pragma once

#include "base/text.h"

/* The low `size` bytes, least significant first. Eight bytes can be read from where they start. */
static ALWAYS_INLINE void text_little(struct text *text, uint64_t value, size_t size)
{
	store_little_u64(text_room(text), value);
	text->size += size;
}

/* Seven bits a byte, least significant first. */
static ALWAYS_INLINE char *put_varint(char *at, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*at++ = (char)(value | 0x80);
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): text_room() never gives NULL */
	*at++ = (char)value;
	return at;
}

static inline void text_varint(struct text *text, uint64_t value)
{
	text_commit(text, put_varint(text_room(text), value));
}

/* A bit for each of the bytes, which are 0 or 1; least significant first. */
static inline void text_bits(struct text *text, struct span flags)
{
	for (size_t i = 0; i < flags.size; i += 8) {
		char eight[8] = { 0 };

		memcpy(eight, flags.data + i, MIN(sizeof(eight), flags.size - i));
		text_char(text,
			  (char)(load_u64(eight, HOST_IS_BIG_ENDIAN) * 0x0102040810204080 >> 56));
	}
}
