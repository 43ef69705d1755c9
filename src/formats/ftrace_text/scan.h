/* Small steps over the text of a line. Each moves the span only if it succeeds. */
#pragma once

#include "base/digits.h"
#include "base/span.h"

/* So many decimal digits cannot overflow. */
#define SAFE_DIGITS 18

static ALWAYS_INLINE void advance(struct span *text, size_t count)
{
	text->data += count;
	text->size -= count;
}

static ALWAYS_INLINE bool take_char(struct span *text, char c)
{
	if (!text->size || text->data[0] != c)
		return false;
	advance(text, 1);
	return true;
}

/* Returns how many there were. */
static ALWAYS_INLINE size_t take_blanks(struct span *text)
{
	size_t count = 0;

	/* Columns and indentation are long runs, whose ends no branch predictor can guess. */
	while (count + sizeof(uint64_t) <= text->size) {
		uint64_t others = load_u64(text->data + count, HOST_IS_BIG_ENDIAN) ^ EACH_BYTE(' ');

		count += others ? (size_t)__builtin_ctzll(others) / 8 : sizeof(uint64_t);
		if (others)
			break;
	}
	while (count < text->size && (text->data[count] == ' ' || text->data[count] == '\t'))
		count++;
	advance(text, count);
	return count;
}

/* Returns how many digits there were, or 0 if there were too many. */
static ALWAYS_INLINE size_t take_digits(struct span *text, uint64_t *value)
{
	uint64_t sum = 0;
	size_t count = 0;

	for (; count < text->size && is_digit(text->data[count]); count++)
		sum = sum * 10 + (uint64_t)(text->data[count] - '0');
	count = count > SAFE_DIGITS ? 0 : count;
	*value = sum;
	advance(text, count);
	return count;
}

/* Letters, digits and '_', and the dots that compilers put in the names of functions. */
static ALWAYS_INLINE struct span take_symbol(struct span *text)
{
	static const bool belongs[256] = { ['0' ... '9'] = true,
					   ['A' ... 'Z'] = true,
					   ['a' ... 'z'] = true,
					   ['_'] = true,
					   ['.'] = true };
	struct span symbol = { text->data, 0 };

	while (symbol.size < text->size && belongs[(uint8_t)text->data[symbol.size]])
		symbol.size++;
	advance(text, symbol.size);
	return symbol;
}

static inline bool drop_suffix(struct span *text, const char *suffix)
{
	bool found = span_ends(*text, suffix);

	text->size -= found ? strlen(suffix) : 0;
	return found;
}
