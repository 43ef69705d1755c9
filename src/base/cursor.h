/*
 * The one way to parse binary metadata. Reading past the end gives zeros and empty spans and is
 * remembered, so a parser reads a whole structure and asks cursor_overran() once.
 */
#pragma once

#include "base/bytes.h"
#include "base/span.h"

struct cursor {
	const char *start, *at, *end;
	bool swap;
	bool overran;
};

static inline struct cursor cursor_over(struct span bytes, bool swap)
{
	return (struct cursor){ bytes.data, bytes.data, span_end(bytes), swap, false };
}

static inline bool cursor_overran(const struct cursor *in)
{
	return in->overran;
}

static inline size_t cursor_position(const struct cursor *in)
{
	return (size_t)(in->at - in->start);
}

static inline size_t cursor_left(const struct cursor *in)
{
	return (size_t)(in->end - in->at);
}

static inline struct span cursor_rest(const struct cursor *in)
{
	return span_between(in->at, in->end);
}

static inline struct span cursor_bytes(struct cursor *in, uint64_t size)
{
	if (unlikely(size > cursor_left(in))) {
		in->overran = true;
		in->at = in->end;
		size = 0;
	}
	struct span bytes = { in->at, (size_t)size };

	in->at += size;
	return bytes;
}

static inline uint64_t cursor_unsigned(struct cursor *in, unsigned size)
{
	struct span bytes = cursor_bytes(in, size);

	return likely(bytes.size) ? load_unsigned(bytes.data, size, in->swap) : 0;
}

static inline uint8_t cursor_u8(struct cursor *in)
{
	return (uint8_t)cursor_unsigned(in, 1);
}

static inline uint16_t cursor_u16(struct cursor *in)
{
	return (uint16_t)cursor_unsigned(in, 2);
}

static inline uint32_t cursor_u32(struct cursor *in)
{
	return (uint32_t)cursor_unsigned(in, 4);
}

static inline uint64_t cursor_u64(struct cursor *in)
{
	return cursor_unsigned(in, 8);
}

/* Text up to a NUL, which is consumed and not returned. */
static inline struct span cursor_string(struct cursor *in)
{
	size_t size = span_to_nul(cursor_rest(in)).size;

	return span_first(cursor_bytes(in, size + 1), size);
}

/* Skips to a multiple of `alignment` from the start. */
static inline void cursor_align(struct cursor *in, unsigned alignment)
{
	cursor_bytes(in, -cursor_position(in) & (alignment - 1));
}

/* Consumes `tag` and its NUL if they come next. */
static inline bool cursor_accept(struct cursor *in, const char *tag)
{
	struct span wanted = { tag, strlen(tag) + 1 };

	if (!span_equal(span_first(cursor_rest(in), wanted.size), wanted))
		return false;
	in->at += wanted.size;
	return true;
}
