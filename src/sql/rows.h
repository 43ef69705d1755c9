/*
 * Rows as bytes, on their way from a trace to SQLite. A row is its size and then its values. A
 * value is its type and then a number, or a size and a text.
 */
#pragma once

#include "base/bytes.h"
#include "base/text.h"

/* In SQL's order, but for the two kinds of number. */
enum sql_type {
	SQL_NULL,
	SQL_INTEGER,
	SQL_REAL,
	SQL_TEXT,
};

static inline bool sql_is_number(enum sql_type type)
{
	return type == SQL_INTEGER || type == SQL_REAL;
}

struct sql_value {
	enum sql_type type;
	union {
		int64_t integer;
		double real;
		struct span text;
	};
};

/* Starts a row or a text. Pass the result to rows_end() once that is whole. */
static ALWAYS_INLINE size_t rows_begin(struct text *out)
{
	text_commit(out, text_room(out) + sizeof(uint32_t));
	return out->size;
}

static ALWAYS_INLINE void rows_end(struct text *out, size_t mark)
{
	uint32_t size = (uint32_t)(out->size - mark);

	if (likely(!out->failed))
		memcpy(out->data + mark - sizeof(size), &size, sizeof(size));
}

static ALWAYS_INLINE void rows_null(struct text *out)
{
	text_char(out, SQL_NULL);
}

/* A real is given by its bits. */
static ALWAYS_INLINE void rows_number(struct text *out, enum sql_type type, int64_t number)
{
	char *at = text_room(out);

	*at = (char)type;
	memcpy(at + 1, &number, sizeof(number));
	text_commit(out, at + 1 + sizeof(number));
}

static ALWAYS_INLINE size_t rows_begin_text(struct text *out)
{
	text_char(out, SQL_TEXT);
	return rows_begin(out);
}

static ALWAYS_INLINE void rows_text(struct text *out, struct span text)
{
	size_t mark = rows_begin_text(out);

	text_span(out, text);
	rows_end(out, mark);
}

/* NULL for NULL. */
static ALWAYS_INLINE void rows_string(struct text *out, const char *string)
{
	if (string)
		rows_text(out, span_of(string));
	else
		rows_null(out);
}

/* The row or text whose size is at `at`. */
static ALWAYS_INLINE struct span rows_content(const char *at)
{
	return (struct span){ at + sizeof(uint32_t), load_u32(at, false) };
}

/* Returns where the next value starts. */
static ALWAYS_INLINE const char *rows_value(const char *at, struct sql_value *value)
{
	value->type = (enum sql_type)at[0];
	if (value->type == SQL_NULL)
		return at + 1;
	if (value->type == SQL_TEXT) {
		value->text = rows_content(at + 1);
		return span_end(value->text);
	}
	memcpy(&value->integer, at + 1, sizeof(value->integer));
	return at + 1 + sizeof(value->integer);
}
