/* Bytes that somebody else owns, and the ways to take text apart without copying it. */
#pragma once

#include <string.h>

#include "base/macros.h"

struct span {
	const char *data;
	size_t size;
};

#define SPAN(literal) ((struct span){ "" literal, sizeof(literal) - 1 })
/* The arguments for printf's "%.*s". */
#define SPAN_ARGS(span) (int)(span).size, (span).data

static inline struct span span_of(const char *string)
{
	return (struct span){ string, strlen(string) };
}

static inline struct span span_between(const char *start, const char *end)
{
	return (struct span){ start, (size_t)(end - start) };
}

static inline const char *span_end(struct span span)
{
	return span.data + span.size;
}

/* What follows the first `count` bytes; empty if there are no more. */
static inline struct span span_from(struct span span, size_t count)
{
	count = MIN(count, span.size);
	return (struct span){ span.data + count, span.size - count };
}

static inline struct span span_first(struct span span, size_t count)
{
	return (struct span){ span.data, MIN(count, span.size) };
}

static inline struct span span_to_nul(struct span span)
{
	return (struct span){ span.data, strnlen(span.data, span.size) };
}

static inline bool span_equal(struct span a, struct span b)
{
	return a.size == b.size && !memcmp(a.data, b.data, a.size);
}

static inline bool span_is(struct span span, const char *string)
{
	return span_equal(span, span_of(string));
}

static inline bool span_starts(struct span span, const char *prefix)
{
	return span_is(span_first(span, strlen(prefix)), prefix);
}

static inline bool span_ends(struct span span, const char *suffix)
{
	size_t size = strlen(suffix);

	return span.size >= size && span_is(span_from(span, span.size - size), suffix);
}

/* Removes `prefix` if the span starts with it. */
static inline bool span_skip(struct span *span, const char *prefix)
{
	if (!span_starts(*span, prefix))
		return false;
	*span = span_from(*span, strlen(prefix));
	return true;
}

static inline bool span_contains(struct span span, const char *needle)
{
	return memmem(span.data, span.size, needle, strlen(needle)) != NULL;
}

/* Removes and returns what precedes the first `separator`, or everything if there is none. */
static inline struct span span_split(struct span *rest, char separator)
{
	const char *found = memchr(rest->data, separator, rest->size);
	struct span head = found ? span_between(rest->data, found) : *rest;

	*rest = span_from(*rest, head.size + 1);
	return head;
}

/* Moves past the first `needle`. Leaves the span alone if there is none. */
bool span_seek(struct span *span, const char *needle);
struct span span_trim(struct span span);

/* Removes leading digits of `base` (0: as C writes them). False if none, or on overflow. */
bool span_take_u64(struct span *span, unsigned base, uint64_t *value);
/* The same with an optional sign. */
bool span_take_i64(struct span *span, unsigned base, int64_t *value);
/* The number that follows `key` and any blanks in `text`. */
bool span_number_after(struct span text, const char *key, uint64_t *value);

/* Character classes that do not depend on the locale. */
static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool is_letter(char c)
{
	return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static inline bool is_word(char c)
{
	return is_letter(c) || is_digit(c) || c == '_';
}

static inline bool is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline bool is_printable(char c)
{
	return c >= ' ' && c <= '~';
}

/* 0 to 35 for digits and letters, else more. */
static inline unsigned digit_value(char c)
{
	return is_digit(c) ? (unsigned)(c - '0') : is_letter(c) ? (unsigned)(c | 0x20) - 87 : 99;
}
