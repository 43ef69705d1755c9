/* Protobuf's wire format. */
#pragma once

#include "base/packing.h"

#define WIRE_VARINT 0
#define WIRE_BYTES 2
/* A message's length is written padded to two bytes, so that it rarely has to move. */
#define SHORT_LENGTH_SIZE 2
#define LONGEST_VARINT 10

static ALWAYS_INLINE char *put_tag(char *at, unsigned id, unsigned wire)
{
	return put_varint(at, id << 3 | wire);
}

static ALWAYS_INLINE void proto_number(struct text *out, unsigned id, uint64_t value)
{
	text_commit(out, put_varint(put_tag(text_room(out), id, WIRE_VARINT), value));
}

static ALWAYS_INLINE void proto_bytes(struct text *out, unsigned id, struct span bytes)
{
	text_commit(out, put_varint(put_tag(text_room(out), id, WIRE_BYTES), bytes.size));
	text_span(out, bytes);
}

/* Starts a message or a string. Returns the mark for proto_end(). */
static ALWAYS_INLINE size_t proto_begin(struct text *out, unsigned id)
{
	text_commit(out, put_tag(text_room(out), id, WIRE_BYTES) + SHORT_LENGTH_SIZE);
	return out->size;
}

static inline void proto_end_long(struct text *out, size_t mark)
{
	char length[LONGEST_VARINT];
	size_t size = text_since(out, mark).size;
	size_t more = (size_t)(put_varint(length, size) - length) - SHORT_LENGTH_SIZE;

	if (out->failed || !text_extend(out, more))
		return;
	memmove(out->data + mark + more, out->data + mark, size);
	memcpy(out->data + mark - SHORT_LENGTH_SIZE, length, SHORT_LENGTH_SIZE + more);
}

static ALWAYS_INLINE void proto_end(struct text *out, size_t mark)
{
	size_t size = out->size - mark;

	if (unlikely(size >> 7 * SHORT_LENGTH_SIZE || out->failed)) {
		proto_end_long(out, mark);
		return;
	}
	out->data[mark - 2] = (char)(size | 0x80);
	out->data[mark - 1] = (char)(size >> 7);
}
