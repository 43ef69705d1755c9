#include "tracepoint/print/conversion.h"

static void take_flags(struct span *format, struct conversion *conversion)
{
	for (;;) {
		if (span_skip(format, "-"))
			conversion->left = true;
		else if (span_skip(format, "0"))
			conversion->zero = true;
		else if (span_skip(format, "+"))
			conversion->plus = true;
		else if (span_skip(format, " "))
			conversion->space = true;
		else if (span_skip(format, "#"))
			conversion->alternate = true;
		else
			return;
	}
}

static int take_amount(struct span *format, int absent)
{
	uint64_t amount;

	if (span_skip(format, "*"))
		return AMOUNT_ARGUMENT;
	return span_take_u64(format, 10, &amount) ? (int)MIN(amount, MAX_AMOUNT) : absent;
}

static unsigned take_size(struct span *format, unsigned long_size)
{
	if (span_skip(format, "ll") || span_skip(format, "L"))
		return 8;
	if (span_skip(format, "l") || span_skip(format, "z") || span_skip(format, "Z") ||
	    span_skip(format, "t"))
		return long_size;
	if (span_skip(format, "hh"))
		return 1;
	return span_skip(format, "h") ? 2 : 4;
}

/* `format` follows the %. */
static void take_conversion(struct span *format, unsigned long_size, struct conversion *conversion)
{
	take_flags(format, conversion);
	conversion->width = take_amount(format, AMOUNT_NONE);
	conversion->precision = span_skip(format, ".") ? take_amount(format, 0) : AMOUNT_NONE;
	conversion->size = (uint8_t)take_size(format, long_size);
	conversion->letter = '?';
	if (!format->size || !format->data[0] || !strchr("diuxXocsp", format->data[0]))
		return;
	conversion->letter = (char)(format->data[0] == 'i' ? 'd' : format->data[0]);
	*format = span_from(*format, 1);
	if (conversion->letter != 'p')
		return;
	size_t size = 0;

	while (size < format->size && digit_value(format->data[size]) < 36)
		size++;
	conversion->size = (uint8_t)long_size;
	conversion->suffix = span_first(*format, size);
	*format = span_from(*format, size);
}

struct span conversion_next(struct span *format, unsigned long_size, struct conversion *conversion)
{
	size_t whole = format->size;
	struct span literal = span_split(format, '%');

	*conversion = (struct conversion){ .suffix = SPAN("") };
	if (literal.size == whole)
		return literal;
	if (span_skip(format, "%"))
		literal.size++;
	else
		take_conversion(format, long_size, conversion);
	return literal;
}

void conversion_set_width(struct conversion *conversion, int32_t width)
{
	conversion->left |= width < 0;
	conversion->width = (int)MIN(width < 0 ? -(int64_t)width : width, MAX_AMOUNT);
}

void conversion_set_precision(struct conversion *conversion, int32_t precision)
{
	conversion->precision = precision < 0 ? AMOUNT_NONE : MIN(precision, MAX_AMOUNT);
}

static void pad(struct text *out, size_t mark, const struct conversion *conversion)
{
	if (conversion->width > 0 && conversion->left)
		text_pad_right(out, mark, (size_t)conversion->width);
	else if (conversion->width > 0)
		text_pad_left(out, mark, (size_t)conversion->width, ' ');
}

void fit_string(struct text *out, size_t mark, const struct conversion *conversion)
{
	if (conversion->precision >= 0)
		text_truncate(out, mark + (size_t)conversion->precision);
	pad(out, mark, conversion);
}

static char *put_magnitude(char *at, char letter, uint64_t value)
{
	if (letter == 'd' || letter == 'u')
		return put_unsigned(at, value);
	if (letter == 'o') {
		for (int shift = (63 - __builtin_clzll(value | 1)) / 3 * 3; shift >= 0; shift -= 3)
			*at++ = (char)('0' + (value >> shift & 7));
		return at;
	}
	char *end = put_hex(at, value, 1);

	for (; letter == 'X' && at < end; at++)
		*at = (char)(*at >= 'a' ? *at - 'a' + 'A' : *at);
	return end;
}

static const char *prefix_of(const struct conversion *conversion, uint64_t value, bool as_kernel)
{
	if (conversion->letter == 'd') {
		if ((int64_t)value < 0)
			return "-";
		return conversion->plus ? "+" : conversion->space ? " " : "";
	}
	if (!conversion->alternate || conversion->letter == 'u')
		return "";
	if (conversion->letter == 'o')
		return value ? "0" : "";
	if (!value && !as_kernel)
		return "";
	return conversion->letter == 'X' ? "0X" : "0x";
}

void print_integer(struct text *out, const struct conversion *conversion, uint64_t value,
		   bool as_kernel)
{
	bool is_signed = conversion->letter == 'd';
	size_t mark = out->size;
	char digits[DIGITS_ROOM];

	if (conversion->letter == 'c') {
		/* A NUL would end the line for most tools that read it. */
		if ((char)value)
			text_char(out, (char)value);
		pad(out, mark, conversion);
		return;
	}
	value = extend(value, conversion->size, is_signed);
	struct span prefix = span_of(prefix_of(conversion, value, as_kernel));
	uint64_t magnitude = is_signed && (int64_t)value < 0 ? -value : value;
	int count = (int)(put_magnitude(digits, conversion->letter, magnitude) - digits);
	int least = conversion->precision;

	if (!as_kernel && !least && !value && !(conversion->letter == 'o' && conversion->alternate))
		count = 0;
	if (conversion->zero && !conversion->left && (as_kernel || least == AMOUNT_NONE))
		least = MAX(least, conversion->width - (int)prefix.size);
	/* In the C library, an octal number that has a leading zero gets no other. */
	if (!as_kernel && conversion->letter == 'o' && conversion->precision > count)
		prefix.size = 0;
	text_span(out, prefix);
	if (least > count)
		text_fill(out, '0', (size_t)(least - count));
	text_span(out, (struct span){ digits, (size_t)count });
	pad(out, mark, conversion);
}
