/*
 * A growing buffer for output. Starts zeroed. Appending never fails: when memory runs out the
 * buffer drops its content and remembers, so a printer checks text_error() once at its end.
 */
#pragma once

#include "base/digits.h"
#include "base/error.h"
#include "base/span.h"

/* What text_room() guarantees. */
#define TEXT_ROOM 256

struct text {
	char *data;
	size_t size, capacity;
	bool failed;
	char spare[TEXT_ROOM];
};

/* False if there is no memory for `more` bytes; there is then room for TEXT_ROOM. */
bool text_grow(struct text *text, size_t more);
void text_free(struct text *text);

static inline struct tl_error *text_error(const struct text *text)
{
	return text->failed ? error_no_memory() : NULL;
}

/* Where to write up to TEXT_ROOM bytes. Pass their end to text_commit(). */
static ALWAYS_INLINE char *text_room(struct text *text)
{
	if (unlikely(text->capacity - text->size < TEXT_ROOM))
		text_grow(text, TEXT_ROOM);
	return text->data + text->size;
}

static ALWAYS_INLINE void text_commit(struct text *text, const char *end)
{
	text->size = (size_t)(end - text->data);
}

/* Appends `size` bytes for the caller to fill in. NULL if there is no memory. */
static ALWAYS_INLINE char *text_extend(struct text *text, size_t size)
{
	if (unlikely(text->capacity - text->size <= size) && !text_grow(text, size))
		return NULL;
	text->size += size;
	return text->data + text->size - size;
}

static ALWAYS_INLINE void text_span(struct text *text, struct span span)
{
	char *at = text_extend(text, span.size);

	if (likely(at))
		memcpy(at, span.data, span.size);
}

/* The bytes of a variable, for a text that is only a buffer. */
#define text_object(text, object) \
	text_span(text, (struct span){ (const char *)&(object), sizeof(object) })

static ALWAYS_INLINE void text_string(struct text *text, const char *string)
{
	text_span(text, span_of(string));
}

static ALWAYS_INLINE void text_char(struct text *text, char c)
{
	*text_room(text) = c;
	text->size++;
}

static inline void text_fill(struct text *text, char c, size_t count)
{
	char *at = text_extend(text, count);

	if (likely(at))
		memset(at, c, count);
}

static inline void text_unsigned(struct text *text, uint64_t value)
{
	text_commit(text, put_unsigned(text_room(text), value));
}

static inline void text_signed(struct text *text, int64_t value)
{
	text_commit(text, put_signed(text_room(text), value));
}

/* With leading zeros up to `least` digits (at most 16). */
static inline void text_hex(struct text *text, uint64_t value, unsigned least)
{
	text_commit(text, put_hex(text_room(text), value, least));
}

/* "0x" and the digits. */
static inline void text_0x(struct text *text, uint64_t value)
{
	text_string(text, "0x");
	text_hex(text, value, 1);
}

/* What was appended since the text had the size `mark`. */
static inline struct span text_since(const struct text *text, size_t mark)
{
	return text->size > mark ? (struct span){ text->data + mark, text->size - mark } : SPAN("");
}

static inline void text_truncate(struct text *text, size_t size)
{
	text->size = MIN(text->size, size);
}

/* Removes one newline from the end of what was appended since `mark`. */
static inline void text_chomp(struct text *text, size_t mark)
{
	text->size -= text->size > mark && text->data[text->size - 1] == '\n';
}

/* Pad what was appended since `mark` to `width` bytes: with blanks after it, or `c` before it. */
void text_pad_right(struct text *text, size_t mark, size_t width);
void text_pad_left(struct text *text, size_t mark, size_t width, char c);

/* Two hexadecimal digits a byte, with `separator` between them. */
void text_hex_bytes(struct text *text, struct span bytes, const char *separator);

/* Rounded down to whole B, K, M or G. */
void text_rough_size(struct text *text, uint64_t bytes);

/* For what is printed rarely: it costs ten times the functions above. */
PRINTF_LIKE(2, 3) void text_printf(struct text *text, const char *format, ...);
/* With the fewest digits that give the same number back. */
void text_real(struct text *text, double real);

/* Of the UTF-8 character that `raw` starts with; 0 if it starts with none. */
size_t utf8_size(struct span raw);
/* Writes up to four bytes, and returns their end. */
char *put_utf8(char *at, uint32_t code);
/* Appends `raw` with \xNN for each byte that could drive a terminal. Newlines and tabs stay. */
void text_harmless(struct text *text, struct span raw);
/* Appends `raw` with U+FFFD for each byte that is not UTF-8. False if there was one. */
bool text_utf8(struct text *text, struct span raw);
/* The same as a JSON string, quotes included. */
bool text_json_string(struct text *text, struct span raw);
/* A CSV cell, quoted if need be. One that a spreadsheet would take for a formula gets a ' in front.
 */
void text_csv_cell(struct text *text, struct span raw);
