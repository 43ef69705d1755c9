/* Writes Thrift's compact protocol, in which Parquet has its metadata. */
#pragma once

#include "base/packing.h"

enum thrift_type {
	THRIFT_TRUE = 1,
	THRIFT_FALSE,
	THRIFT_BYTE,
	THRIFT_I32 = 5,
	THRIFT_I64,
	THRIFT_BINARY = 8,
	THRIFT_LIST,
	THRIFT_STRUCT = 12,
};

/* A structure that is being written. Its members come with rising ids, at most 15 apart. */
struct thrift {
	struct text *out;
	unsigned last_id;
};

static inline void thrift_member(struct thrift *in, unsigned id, enum thrift_type type)
{
	text_char(in->out, (char)((id - in->last_id) << 4 | type));
	in->last_id = id;
}

static inline void thrift_bare_integer(struct text *out, int64_t value)
{
	text_varint(out, (uint64_t)value << 1 ^ (uint64_t)(value >> 63));
}

static inline void thrift_bare_binary(struct text *out, struct span bytes)
{
	text_varint(out, bytes.size);
	text_span(out, bytes);
}

static inline void thrift_bool(struct thrift *in, unsigned id, bool value)
{
	thrift_member(in, id, value ? THRIFT_TRUE : THRIFT_FALSE);
}

static inline void thrift_i8(struct thrift *in, unsigned id, unsigned value)
{
	thrift_member(in, id, THRIFT_BYTE);
	text_char(in->out, (char)value);
}

/* No number in Parquet's metadata is negative. */
static inline void thrift_i32(struct thrift *in, unsigned id, uint64_t value)
{
	thrift_member(in, id, THRIFT_I32);
	thrift_bare_integer(in->out, (int64_t)value);
}

static inline void thrift_i64(struct thrift *in, unsigned id, uint64_t value)
{
	thrift_member(in, id, THRIFT_I64);
	thrift_bare_integer(in->out, (int64_t)value);
}

static inline void thrift_binary(struct thrift *in, unsigned id, struct span bytes)
{
	thrift_member(in, id, THRIFT_BINARY);
	thrift_bare_binary(in->out, bytes);
}

/* Its elements follow. */
static inline void thrift_list(struct thrift *in, unsigned id, enum thrift_type type, size_t count)
{
	thrift_member(in, id, THRIFT_LIST);
	text_char(in->out, (char)(MIN(count, 15) << 4 | type));
	if (count >= 15)
		text_varint(in->out, count);
}

static inline struct thrift thrift_struct(struct thrift *in, unsigned id)
{
	thrift_member(in, id, THRIFT_STRUCT);
	return (struct thrift){ in->out };
}

static inline void thrift_end(struct thrift in)
{
	text_char(in.out, '\0');
}
