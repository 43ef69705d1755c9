#include "formats/ftrace_text/values.h"

#define MINOR_BITS 20
/* The bits of a task's state since Linux 4.14, and what trace-cmd 3.1 prints for them. */
#define STATE_LETTERS "SDTtXZPI+"
#define OLD_SHORT_LETTERS "SDTtZXxW"
#define STATE_DEAD 0x10
#define STATE_IDLE 0x80
#define STATE_PREEMPTED 0x100

/* A task may be called "7" or "dd". */
unsigned traits_of_name(struct span name)
{
	return span_ends(name, "comm") || span_ends(name, "name") ? TRAIT_TEXT : 0;
}

static bool is_null(struct span text)
{
	return span_is(text, "(null)") || span_is(text, "(nil)");
}

/* A number may be followed by its unit or meaning, as in "120 [ns]". */
static bool ends_number(struct span rest)
{
	return !rest.size || (span_starts(rest, " [") && span_ends(rest, "]")) ||
	       span_is(rest, " ==>");
}

/* "%p" has no capitals, so "2457600B" is none. */
static bool is_pointer(struct span digits)
{
	for (size_t i = 0; i < digits.size; i++) {
		if (digits.data[i] >= 'A' && digits.data[i] <= 'F')
			return false;
	}
	return digits.size == 8 || digits.size == 16;
}

static unsigned traits_of_text(struct span text)
{
	struct span rest = text;
	bool negative = take_char(&rest, '-');
	uint64_t number;
	size_t digits = take_digits(&rest, &number);

	if (likely(digits && digits < 8 && !rest.size))
		return negative ? TRAIT_NEGATIVE : 0;
	if (digits && ends_number(rest)) {
		bool padded = text.data[0] == '0' && (digits == 8 || digits == 16);

		return negative ? TRAIT_NEGATIVE : padded ? TRAIT_POINTER : 0;
	}
	rest = text;
	if (span_starts(rest, "0x"))
		return span_take_u64(&rest, 16, &number) && ends_number(rest) ? TRAIT_UNSIGNED :
										TRAIT_TEXT;
	take_char(&rest, '-');
	if (span_take_u64(&rest, 10, &number) && ends_number(rest))
		return negative ? TRAIT_NEGATIVE : number > INT64_MAX ? TRAIT_UNSIGNED : 0;
	rest = text;
	if (span_take_u64(&rest, 16, &number) && !rest.size)
		return is_pointer(text) ? TRAIT_POINTER : TRAIT_HEX_LETTERS;
	return is_null(text) ? TRAIT_UNSIGNED : TRAIT_TEXT;
}

unsigned traits_of_value(const struct value *value)
{
	switch (value->notation) {
	case NOTATION_UNKNOWN:
		return traits_of_text(value->text);
	case NOTATION_TEXT:
		return TRAIT_TEXT;
	case NOTATION_HEX:
		return TRAIT_UNSIGNED;
	case NOTATION_SIGNED_HEX:
		return TRAIT_NEGATIVE;
	default:
		return 0;
	}
}

static uint64_t bit_of(const char *letters, char letter)
{
	const char *found = letter ? strchr(letters, letter) : NULL;

	return found ? (uint64_t)1 << (found - letters) : 0;
}

static uint64_t state_number(const struct value *value, bool old_letters)
{
	bool is_short = value->notation == NOTATION_SHORT_STATE;
	uint64_t state = 0;

	for (size_t i = 0; i < value->text.size; i++) {
		char letter = value->text.data[i];

		/* Kernels before 4.14 print an idle thread as "D|N", and a dead one as "x". */
		if (letter == 'N')
			return STATE_IDLE;
		if (is_short && (old_letters || letter == 'W'))
			state |= bit_of(OLD_SHORT_LETTERS, letter);
		else
			state |= letter == 'x' ? STATE_DEAD : bit_of(STATE_LETTERS, letter);
	}
	return state;
}

struct span state_letters(uint64_t state, char *room)
{
	char *at = room;

	for (const char *letter = STATE_LETTERS; *letter != '+'; letter++) {
		if (!(state & bit_of(STATE_LETTERS, *letter)))
			continue;
		if (at > room)
			*at++ = '|';
		*at++ = *letter;
	}
	if (at == room)
		*at++ = 'R';
	if (state & STATE_PREEMPTED)
		*at++ = '+';
	return span_between(room, at);
}

uint64_t value_number(const struct value *value, unsigned traits, bool old_letters)
{
	enum notation notation = value->notation;
	struct span text = value->text;
	bool negative = take_char(&text, '-');
	bool is_hex = notation == NOTATION_HEX || notation == NOTATION_SIGNED_HEX ||
		      (notation == NOTATION_UNKNOWN && traits & TRAIT_POINTER) ||
		      span_starts(text, "0x");
	uint64_t number = 0, minor;

	if (!span_take_u64(&text, is_hex ? 16 : 10, &number)) {
		if (notation == NOTATION_STATE || notation == NOTATION_SHORT_STATE)
			return state_number(value, old_letters);
		return notation == NOTATION_HANDLED && span_is(text, "handled");
	}
	if (notation == NOTATION_DEVICE && take_char(&text, ',') && take_digits(&text, &minor))
		return number << MINOR_BITS | minor;
	return negative ? -number : number;
}
