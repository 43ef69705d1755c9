/* What all unit tests share: cmocka, and random numbers that are the same in every run. */
#pragma once

/* cmocka.h needs these before it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)

struct random {
	uint64_t state;
};

/* SplitMix64. */
static inline uint64_t random_bits(struct random *random)
{
	uint64_t bits = random->state += 0x9e3779b97f4a7c15;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return bits ^ bits >> 31;
}

static inline size_t random_below(struct random *random, size_t limit)
{
	return (size_t)(random_bits(random) % limit);
}

#define random_item(random, array) ((array)[random_below(random, ARRAY_SIZE(array))])

/* Of any length, and often next to a power of two or ten, where lengths change. */
static inline uint64_t random_number(struct random *random)
{
	uint64_t base = random_below(random, 2) ? 2 : 10;
	uint64_t value = 1;

	if (random_below(random, 2)) {
		value = random_bits(random);
		return value >> random_below(random, 64);
	}
	for (size_t power = random_below(random, base == 2 ? 65 : 20); power; power--)
		value *= base;
	return value + random_below(random, 3) - 1;
}

/* The text's content, until the next change. Leaves the text empty. */
static inline const char *take_text(struct text *text)
{
	text_char(text, '\0');
	assert_false(text->failed);
	text->size = 0;
	return text->data;
}

static inline void assert_span(struct span span, const char *expected)
{
	if (!span_is(span, expected))
		fail_msg("\"%.*s\" is not \"%s\"", SPAN_ARGS(span), expected);
}
