#include "formats/ctf/tsdl_scalars.h"

struct real_digits {
	struct ctf_type *type;
	uint64_t exponent, mantissa;
};

static struct tl_error *take_encoding(struct tsdl_parser *parser,
				      const struct tsdl_attribute *attribute, uint8_t *unit)
{
	static const struct tsdl_word words[] = { { "none", 0 },  { "UTF8", 1 },  { "utf8", 1 },
						  { "ASCII", 1 }, { "ascii", 1 }, { 0 } };
	unsigned chosen = 0;

	TRY(tsdl_choice(parser, attribute, words, &chosen));
	*unit = (uint8_t)chosen;
	return NULL;
}

static struct tl_error *take_base(struct tsdl_parser *parser,
				  const struct tsdl_attribute *attribute, uint8_t *base)
{
	static const struct tsdl_word words[] = {
		{ "decimal", 10 }, { "dec", 10 },   { "d", 10 },
		{ "i", 10 },       { "u", 10 },     { "hexadecimal", 16 },
		{ "hex", 16 },     { "x", 16 },     { "X", 16 },
		{ "p", 16 },       { "octal", 8 },  { "oct", 8 },
		{ "o", 8 },        { "binary", 2 }, { "bin", 2 },
		{ "b", 2 },        { 0 },
	};
	uint64_t number = attribute->number;
	unsigned chosen = (unsigned)number;

	if (attribute->kind != TSDL_NUMBER ||
	    (number != 2 && number != 8 && number != 10 && number != 16))
		TRY(tsdl_choice(parser, attribute, words, &chosen));
	*base = (uint8_t)chosen;
	return NULL;
}

static struct tl_error *take_clock(struct tsdl_parser *parser,
				   const struct tsdl_attribute *attribute, const char **clock)
{
	struct span words = attribute->text;

	if (attribute->kind == TSDL_WORDS && span_skip(&words, "clock.")) {
		struct span name = span_split(&words, '.');

		if (span_is(words, "value"))
			return ctf_intern(parser->schema, name, clock);
	}
	return tsdl_wrong(parser, attribute, "clock.NAME.value");
}

static struct tl_error *take_placement(struct tsdl_parser *parser,
				       const struct tsdl_attribute *attribute,
				       struct ctf_type *type)
{
	if (span_is(attribute->name, "align"))
		return tsdl_alignment(parser, attribute, &type->alignment);
	if (span_is(attribute->name, "byte_order"))
		return tsdl_byte_order(parser, attribute, &type->order);
	return tsdl_unknown(parser, attribute);
}

/* Leaves the size in `length`. */
static struct tl_error *take_integer(struct tsdl_parser *parser,
				     const struct tsdl_attribute *attribute, void *target)
{
	struct ctf_type *type = target;

	if (span_is(attribute->name, "size"))
		return tsdl_unsigned(parser, attribute, &type->length);
	if (span_is(attribute->name, "signed"))
		return tsdl_boolean(parser, attribute, &type->is_signed);
	if (span_is(attribute->name, "encoding"))
		return take_encoding(parser, attribute, &type->unit);
	if (span_is(attribute->name, "base"))
		return take_base(parser, attribute, &type->base);
	if (span_is(attribute->name, "map"))
		return take_clock(parser, attribute, &type->clock);
	return take_placement(parser, attribute, type);
}

struct tl_error *tsdl_integer(struct tsdl_parser *parser, struct ctf_type *type)
{
	size_t position = tsdl_position(parser);

	*type = (struct ctf_type){ CTF_INTEGER, .base = 10 };
	TRY(tsdl_block(parser, take_integer, type));
	uint64_t bits = type->length;

	if (!bits || (bits > 64 && bits % 8))
		return ctf_error_at(parser->schema, position,
				    "an integer needs a size of 1 to 64 bits, or of whole bytes");
	if (!type->alignment)
		type->alignment = bits % 8 ? 1 : 8;
	if (bits > 64) {
		type->length = bits / 8;
		return ctf_make_blob(parser->schema, type);
	}
	type->bits = (uint8_t)bits;
	return NULL;
}

static struct tl_error *take_real(struct tsdl_parser *parser,
				  const struct tsdl_attribute *attribute, void *target)
{
	struct real_digits *digits = target;

	if (span_is(attribute->name, "exp_dig"))
		return tsdl_unsigned(parser, attribute, &digits->exponent);
	if (span_is(attribute->name, "mant_dig"))
		return tsdl_unsigned(parser, attribute, &digits->mantissa);
	return take_placement(parser, attribute, digits->type);
}

struct tl_error *tsdl_real(struct tsdl_parser *parser, struct ctf_type *type)
{
	size_t position = tsdl_position(parser);
	struct real_digits digits = { type };

	*type = (struct ctf_type){ CTF_REAL, .alignment = 8 };
	TRY(tsdl_block(parser, take_real, &digits));
	if ((digits.exponent != 8 || digits.mantissa != 24) &&
	    (digits.exponent != 11 || digits.mantissa != 53))
		return ctf_error_at(parser->schema, position,
				    "exp_dig and mant_dig must be 8 and 24, or 11 and 53");
	type->bits = (uint8_t)(digits.exponent + digits.mantissa);
	return NULL;
}

static struct tl_error *take_text(struct tsdl_parser *parser,
				  const struct tsdl_attribute *attribute, void *target)
{
	if (span_is(attribute->name, "encoding"))
		return take_encoding(parser, attribute, target);
	return tsdl_unknown(parser, attribute);
}

struct tl_error *tsdl_text(struct tsdl_parser *parser, struct ctf_type *type)
{
	uint8_t unit;

	*type = (struct ctf_type){ CTF_STRING, .alignment = 8, .unit = 1 };
	return lexer_at(&parser->lexer, "{") ? tsdl_block(parser, take_text, &unit) : NULL;
}

static struct tl_error *parse_label_value(struct tsdl_parser *parser, struct wide *number)
{
	struct tsdl_attribute value = { parser->lexer.token };

	TRY(tsdl_value(parser, &value));
	if (value.kind != TSDL_NUMBER)
		return tsdl_wrong(parser, &value, "a number");
	*number = tsdl_wide_number(&value);
	return NULL;
}

/* `*high` comes in as the last value of the label before. */
static struct tl_error *parse_label_range(struct tsdl_parser *parser, struct wide *low,
					  struct wide *high)
{
	*low = *high = wide_add(*high, wide_unsigned(1));
	if (!lexer_accept(&parser->lexer, "="))
		return NULL;
	TRY(parse_label_value(parser, low));
	*high = *low;
	if (!lexer_accept(&parser->lexer, "."))
		return NULL;
	TRY(tsdl_expect(parser, "."));
	TRY(tsdl_expect(parser, "."));
	return parse_label_value(parser, high);
}

struct tl_error *tsdl_labels(struct tsdl_parser *parser, struct ctf_type *type)
{
	CLEANUP(ctf_ranges_free) ctf_range_vector ranges = { 0 };
	uint64_t most = UINT64_MAX >> (64 - type->bits) >> type->is_signed;
	struct wide least = wide_signed(type->is_signed ? (int64_t)~most : 0);
	struct wide low, high = wide_signed(-1);

	TRY(tsdl_expect(parser, "{"));
	do {
		struct tsdl_attribute label = { parser->lexer.token };
		struct ctf_range range = { 0 };

		if (parser->lexer.kind != TOKEN_NAME && parser->lexer.kind != TOKEN_STRING)
			return tsdl_expected(parser, "a label");
		TRY(tsdl_value(parser, &label));
		TRY(tsdl_name(parser, &label, &range.label));
		TRY(parse_label_range(parser, &low, &high));
		if (wide_is_less(high, low) || wide_is_less(low, least) ||
		    wide_is_less(wide_unsigned(most), high))
			return tsdl_wrong(parser, &label, "a rising range that its integer holds");
		range.low = low.low;
		range.high = high.low;
		if (!vector_push(&ranges, range))
			return error_no_memory();
	} while (lexer_accept(&parser->lexer, ",") && !lexer_at(&parser->lexer, "}"));
	TRY(tsdl_expect(parser, "}"));
	return ctf_keep_ranges(parser->schema, &ranges, &type->ranges);
}
