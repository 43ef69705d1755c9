/* The type that a field's values have in common, and the numbers that they stand for. */
#pragma once

#include "formats/ftrace_text/message.h"

/* What was seen among a field's values. */
enum trait {
	TRAIT_TEXT = 1 << 0,
	TRAIT_NEGATIVE = 1 << 1,
	TRAIT_UNSIGNED = 1 << 2,    /* needs all 64 bits, or is written in hexadecimal */
	TRAIT_HEX_LETTERS = 1 << 3, /* without "0x": a word such as "add", or a number */
	TRAIT_POINTER = 1 << 4,     /* as "%p" prints it, which settles that */
};

unsigned traits_of_name(struct span name);
unsigned traits_of_value(const struct value *value);

static inline bool traits_are_text(unsigned traits)
{
	return traits & TRAIT_TEXT || (traits & TRAIT_HEX_LETTERS && !(traits & TRAIT_POINTER));
}

static inline bool traits_are_signed(unsigned traits)
{
	return traits & TRAIT_NEGATIVE || !(traits & (TRAIT_UNSIGNED | TRAIT_POINTER));
}

/* `old_letters` says that trace-cmd 3.1 printed it, which has its own for a task's state. */
uint64_t value_number(const struct value *value, unsigned traits, bool old_letters);
/* The kernel's letters for a number from value_number(). `room` takes 20 bytes. */
struct span state_letters(uint64_t state, char *room);
