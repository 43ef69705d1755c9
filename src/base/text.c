#include "base/text.h"

#include <float.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/ascii.h"

void text_free(struct text *text)
{
	if (text->data != text->spare)
		free(text->data);
	text->data = NULL;
	text->size = text->capacity = 0;
}

bool text_grow(struct text *text, size_t more)
{
	size_t capacity = MAX(text->capacity * 2, text->size + more + TEXT_ROOM);
	char *data = text->failed ? NULL : realloc(text->data, capacity);

	if (!data) {
		text_free(text);
		text->failed = true;
	}
	text->data = data ? data : text->spare;
	text->capacity = data ? capacity : sizeof(text->spare);
	return data != NULL;
}

void text_pad_right(struct text *text, size_t mark, size_t width)
{
	size_t size = text_since(text, mark).size;

	if (size < width)
		text_fill(text, ' ', width - size);
}

void text_pad_left(struct text *text, size_t mark, size_t width, char c)
{
	size_t size = text_since(text, mark).size;
	char *added = size < width ? text_extend(text, width - size) : NULL;

	if (!added)
		return;
	char *start = added - size;

	memmove(start + width - size, start, size);
	memset(start, c, width - size);
}

void text_hex_bytes(struct text *text, struct span bytes, const char *separator)
{
	struct span between = span_of(separator);

	for (size_t i = 0; i < bytes.size; i++) {
		if (i)
			text_span(text, between);
		text_hex(text, load_u8(bytes.data + i), 2);
	}
}

void text_rough_size(struct text *text, uint64_t bytes)
{
	const char *unit = "BKMG";

	for (; bytes >= KIB && unit[1]; bytes /= KIB)
		unit++;
	text_unsigned(text, bytes);
	text_char(text, *unit);
}

void text_printf(struct text *text, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	int size = vsnprintf(text_room(text), TEXT_ROOM, format, arguments);

	va_end(arguments);
	if (size < TEXT_ROOM) {
		text->size += (size_t)MAX(size, 0);
		return;
	}
	char *at = text_extend(text, (size_t)size + 1);

	if (!at)
		return;
	va_start(arguments, format);
	vsnprintf(at, (size_t)size + 1, format, arguments);
	va_end(arguments);
	text->size--;
}

/* The size of the well-formed UTF-8 character at the start of `raw`, or 0. */
size_t utf8_size(struct span raw)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	uint32_t first = load_u8(raw.data);
	size_t size = (size_t)__builtin_clz(~(first << 24));

	if (size == 0)
		return 1;
	if (size == 1 || size > 4 || size > raw.size)
		return 0;
	uint32_t code = first & (0x7f >> size);

	for (size_t i = 1; i < size; i++) {
		if ((raw.data[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (raw.data[i] & 0x3f);
	}
	return code >= least[size] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? size :
											     0;
}

/* The control characters of ASCII, and those at U+0080 to U+009F. */
static bool is_control(struct span character)
{
	if (character.size == 1)
		return !is_printable(character.data[0]);
	return load_u8(character.data) == 0xc2 && load_u8(character.data + 1) < 0xa0;
}

void text_harmless(struct text *text, struct span raw)
{
	while (raw.size) {
		size_t plain = 0;

		while (plain < raw.size && (is_printable(raw.data[plain]) ||
					    raw.data[plain] == '\n' || raw.data[plain] == '\t'))
			plain++;
		if (!plain) {
			plain = utf8_size(raw);
			plain = plain && is_control(span_first(raw, plain)) ? 0 : plain;
		}
		if (plain) {
			text_span(text, span_first(raw, plain));
		} else {
			text_string(text, "\\x");
			text_hex(text, load_u8(raw.data), 2);
		}
		raw = span_from(raw, MAX(plain, 1));
	}
}

bool text_utf8(struct text *text, struct span raw)
{
	bool is_valid = true;

	if (likely(is_ascii(raw))) {
		text_span(text, raw);
		return true;
	}
	while (raw.size) {
		size_t size = utf8_size(raw);

		text_span(text, size ? span_first(raw, size) : SPAN("\xef\xbf\xbd"));
		is_valid &= size != 0;
		raw = span_from(raw, MAX(size, 1));
	}
	return is_valid;
}

/* Most strings are short and need no escape. */
static bool put_simple_json(struct text *text, struct span raw)
{
	char *at = text_room(text);

	if (raw.size > TEXT_ROOM - 2)
		return false;
	*at++ = '"';
	for (size_t i = 0; i < raw.size; i++) {
		char c = *at++ = raw.data[i];

		if (unlikely(!is_printable(c) || c == '"' || c == '\\'))
			return false;
	}
	*at = '"';
	text_commit(text, at + 1);
	return true;
}

bool text_json_string(struct text *text, struct span raw)
{
	bool is_valid = true;

	if (put_simple_json(text, raw))
		return true;
	text_char(text, '"');
	while (raw.size) {
		struct span character = span_first(raw, utf8_size(raw));

		if (!character.size) {
			text_string(text, "\\ufffd");
			is_valid = false;
		} else if (is_control(character)) {
			text_string(text, "\\u");
			text_hex(text, load_u8(span_end(character) - 1), 4);
		} else {
			if (raw.data[0] == '"' || raw.data[0] == '\\')
				text_char(text, '\\');
			text_span(text, character);
		}
		raw = span_from(raw, MAX(character.size, 1));
	}
	text_char(text, '"');
	return is_valid;
}

void text_csv_cell(struct text *text, struct span raw)
{
	struct span trimmed = span_trim(raw);
	bool is_formula = (raw.size && (raw.data[0] == '\t' || raw.data[0] == '\r')) ||
			  (trimmed.size && trimmed.data[0] && strchr("=+-@", trimmed.data[0]));
	bool needs_quotes = false;

	/* Some spreadsheets also split at semicolons and tabs. */
	for (size_t i = 0; i < raw.size && !needs_quotes; i++)
		needs_quotes = raw.data[i] == ',' || raw.data[i] == '"' || raw.data[i] == ';' ||
			       (unsigned char)raw.data[i] < ' ';
	text_string(text, needs_quotes ? "\"" : "");
	text_string(text, is_formula ? "'" : "");
	if (!needs_quotes) {
		text_span(text, raw);
		return;
	}
	for (; raw.size; raw = span_from(raw, TEXT_ROOM / 2)) {
		char *at = text_room(text);

		for (size_t i = 0; i < MIN(raw.size, TEXT_ROOM / 2); i++) {
			char c = at[0] = at[1] = raw.data[i];

			at += 1 + (c == '"');
		}
		text_commit(text, at);
	}
	text_char(text, '"');
}

char *put_utf8(char *at, uint32_t code)
{
	unsigned more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	*at++ = (char)(more ? 0xff80 >> more | code >> 6 * more : code);
	while (more--)
		*at++ = (char)(0x80 | (code >> 6 * more & 0x3f));
	return at;
}

void text_real(struct text *text, double real)
{
	size_t mark = text->size;

	for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
		text_truncate(text, mark);
		text_printf(text, "%.*g", digits, real);
		if (text->failed || strtod(text->data + mark, NULL) == real)
			break;
	}
}
