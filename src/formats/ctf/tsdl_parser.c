#include "formats/ctf/tsdl_parser.h"

#include "base/text.h"
#include "formats/ctf/tsdl_types.h"

#define MAX_SLIPS 5
#define LONGEST_QUOTE 40
/* Attributes of one block that are checked for repeats. No block has as many that mean anything. */
#define CHECKED_ATTRIBUTES 16

struct tl_error *tsdl_expected(const struct tsdl_parser *parser, const char *what)
{
	if (parser->lexer.kind == TOKEN_END)
		return tsdl_error(parser, "expected %s, but the metadata ends", what);
	return tsdl_error(parser, "expected %s at '%.*s'", what,
			  SPAN_ARGS(span_first(parser->lexer.token, LONGEST_QUOTE)));
}

struct tl_error *tsdl_missing(const struct tsdl_parser *parser, const char *symbol)
{
	return tsdl_expected(parser, (char[]){ '\'', *symbol, '\'', '\0' });
}

static struct tl_error *parse_number(struct tsdl_parser *parser, struct tsdl_attribute *value)
{
	struct span digits = parser->lexer.token;
	bool is_binary = span_skip(&digits, "0b") || span_skip(&digits, "0B");

	if (parser->lexer.kind != TOKEN_NUMBER ||
	    !span_take_u64(&digits, is_binary ? 2 : 0, &value->number))
		return tsdl_expected(parser, "a value of at most 64 bits");
	while (digits.size && strchr("uUlL", digits.data[0]))
		digits = span_from(digits, 1);
	if (digits.size || (value->is_negative && value->number > (uint64_t)INT64_MIN))
		return tsdl_expected(parser, "a whole number of at most 64 bits");
	lexer_take(&parser->lexer);
	value->kind = TSDL_NUMBER;
	value->is_negative &= value->number != 0;
	value->number = value->is_negative ? -value->number : value->number;
	return NULL;
}

/* Moves past a universal character name and gives its code; else 0. C has none for ASCII. */
static uint32_t take_universal(const char **at)
{
	unsigned digits = !strncmp(*at, "\\u", 2) ? 4 : !strncmp(*at, "\\U", 2) ? 8 : 0;
	uint32_t code = 0;

	for (unsigned i = 0; i < digits; i++) {
		if (digit_value((*at)[2 + i]) >= 16)
			return 0;
		code = code << 4 | digit_value((*at)[2 + i]);
	}
	if (code < 0x80 || code > 0x10ffff)
		return 0;
	*at += 2 + digits;
	return code;
}

/*
 * Removes what TSDL has beyond print formats: universal character names, and a leading 0 as the
 * third digit of a hexadecimal escape.
 */
static struct span shorten_escapes(char *text, size_t size)
{
	char *kept = text;

	for (const char *at = text; at < text + size;) {
		uint32_t code = take_universal(&at);

		if (code) {
			kept = put_utf8(kept, code);
			continue;
		}
		bool is_long = !strncmp(at, "\\x0", 3) && digit_value(at[3]) < 16 &&
			       digit_value(at[4]) < 16;

		if (*at == '\\')
			*kept++ = *at++;
		*kept++ = *at++;
		at += is_long;
	}
	return span_between(text, kept);
}

static struct tl_error *parse_string(struct tsdl_parser *parser, struct tsdl_attribute *value)
{
	struct span raw = without_quotes(lexer_take(&parser->lexer));
	char *text = arena_string(&parser->schema->arena, raw);

	value->text = raw;
	if (!text)
		return error_no_memory();
	value->kind = TSDL_STRING;
	value->text = span_between(text, put_unescaped(text, shorten_escapes(text, raw.size)));
	return NULL;
}

/* Names with dots between them. */
static struct tl_error *parse_words(struct tsdl_parser *parser, struct span *words)
{
	const char *start = parser->lexer.token.data;

	do {
		if (parser->lexer.kind != TOKEN_NAME)
			return tsdl_expected(parser, "a name");
		*words = span_between(start, span_end(lexer_take(&parser->lexer)));
	} while (lexer_accept(&parser->lexer, "."));
	return NULL;
}

static struct tl_error *parse_bare_value(struct tsdl_parser *parser, struct tsdl_attribute *value)
{
	struct lexer *lexer = &parser->lexer;

	/* Wide text is read as any other. */
	if (lexer_at(lexer, "L") &&
	    (span_starts(lexer->rest, "\"") || span_starts(lexer->rest, "'")))
		lexer_take(lexer);
	if (lexer->kind == TOKEN_STRING)
		return parse_string(parser, value);
	if (lexer->kind == TOKEN_NAME) {
		value->kind = TSDL_WORDS;
		return parse_words(parser, &value->text);
	}
	if (lexer->kind == TOKEN_CHARACTER) {
		TRY(parse_string(parser, value));
		value->kind = value->text.size == 1 ? TSDL_NUMBER : TSDL_STRING;
		value->number = (uint8_t)value->text.data[0];
		return NULL;
	}
	if (!lexer_accept(lexer, "+"))
		value->is_negative = lexer_accept(lexer, "-");
	return parse_number(parser, value);
}

struct tl_error *tsdl_value(struct tsdl_parser *parser, struct tsdl_attribute *value)
{
	size_t depth = 0;

	while (lexer_accept(&parser->lexer, "("))
		depth++;
	TRY(parse_bare_value(parser, value));
	while (depth--)
		TRY(tsdl_expect(parser, ")"));
	return NULL;
}

struct tl_error *tsdl_enter(struct tsdl_parser *parser, struct tsdl_scope *scope)
{
	*scope = (struct tsdl_scope){ parser->scope };
	parser->scope = scope;
	return tsdl_expect(parser, "{");
}

void tsdl_leave(struct tsdl_parser *parser)
{
	map_free(&parser->scope->names);
	parser->scope = parser->scope->outer;
}

static struct tl_error *parse_attribute(struct tsdl_parser *parser,
					struct tsdl_attribute *attribute)
{
	TRY(parse_words(parser, &attribute->name));
	bool is_type = lexer_accept(&parser->lexer, ":");

	TRY(tsdl_expect(parser, "="));
	attribute->kind = TSDL_TYPE;
	TRY(is_type ? tsdl_type(parser, &attribute->type) : tsdl_value(parser, attribute));
	return tsdl_expect(parser, ";");
}

static struct tl_error *parse_attributes(struct tsdl_parser *parser, tsdl_taker *take, void *target)
{
	struct span seen[CHECKED_ATTRIBUTES];
	size_t count = 0;

	while (!lexer_accept(&parser->lexer, "}")) {
		struct tsdl_attribute attribute = { parser->lexer.token };

		if (tsdl_at_declaration(parser)) {
			TRY(tsdl_declaration(parser, NULL));
			continue;
		}
		TRY(parse_attribute(parser, &attribute));
		for (size_t i = 0; i < count; i++) {
			if (span_equal(seen[i], attribute.name))
				return tsdl_wrong(parser, &attribute, "given only once");
		}
		if (count < ARRAY_SIZE(seen))
			seen[count++] = attribute.name;
		TRY(take(parser, &attribute, target));
	}
	return NULL;
}

struct tl_error *tsdl_block(struct tsdl_parser *parser, tsdl_taker *take, void *target)
{
	struct tsdl_scope scope;
	struct tl_error *error = tsdl_enter(parser, &scope);

	if (!error)
		error = parse_attributes(parser, take, target);
	tsdl_leave(parser);
	return error;
}

struct tl_error *tsdl_unknown(struct tsdl_parser *parser, const struct tsdl_attribute *attribute)
{
	struct ctf_schema *schema = parser->schema;

	if (schema->slips.count >= MAX_SLIPS)
		return NULL;
	return ctf_note_slip(schema, ctf_error_at(schema, tsdl_position_of(parser, attribute->name),
						  "the unknown attribute '%.*s' is ignored",
						  SPAN_ARGS(attribute->name)));
}

struct tl_error *tsdl_wrong(const struct tsdl_parser *parser,
			    const struct tsdl_attribute *attribute, const char *wanted)
{
	return ctf_error_at(parser->schema, tsdl_position_of(parser, attribute->name),
			    "'%.*s' must be %s", SPAN_ARGS(attribute->name), wanted);
}

struct tl_error *tsdl_unsigned(struct tsdl_parser *parser, const struct tsdl_attribute *attribute,
			       uint64_t *value)
{
	*value = attribute->number;
	if (attribute->kind != TSDL_NUMBER || attribute->is_negative)
		return tsdl_wrong(parser, attribute, "a number, and not negative");
	return NULL;
}

struct tl_error *tsdl_signed(struct tsdl_parser *parser, const struct tsdl_attribute *attribute,
			     int64_t *value)
{
	*value = (int64_t)attribute->number;
	if (attribute->kind != TSDL_NUMBER || (*value < 0) != attribute->is_negative)
		return tsdl_wrong(parser, attribute, "a signed number of 64 bits");
	return NULL;
}

struct tl_error *tsdl_boolean(struct tsdl_parser *parser, const struct tsdl_attribute *attribute,
			      bool *value)
{
	static const struct tsdl_word words[] = {
		{ "true", 1 }, { "TRUE", 1 }, { "false", 0 }, { "FALSE", 0 }, { 0 }
	};
	unsigned chosen = (unsigned)attribute->number;

	if (attribute->kind != TSDL_NUMBER || attribute->number > 1)
		TRY(tsdl_choice(parser, attribute, words, &chosen));
	*value = chosen;
	return NULL;
}

struct tl_error *tsdl_string(struct tsdl_parser *parser, const struct tsdl_attribute *attribute,
			     const char **value)
{
	if (attribute->kind != TSDL_STRING)
		return tsdl_wrong(parser, attribute, "a string");
	return ctf_intern(parser->schema, attribute->text, value);
}

struct tl_error *tsdl_name(struct tsdl_parser *parser, const struct tsdl_attribute *attribute,
			   const char **value)
{
	if (attribute->kind == TSDL_WORDS)
		return ctf_intern(parser->schema, attribute->text, value);
	return tsdl_string(parser, attribute, value);
}

struct tl_error *tsdl_choice(struct tsdl_parser *parser, const struct tsdl_attribute *attribute,
			     const struct tsdl_word *words, unsigned *value)
{
	for (; attribute->kind == TSDL_WORDS && words->word; words++) {
		if (span_is(attribute->text, words->word)) {
			*value = words->value;
			return NULL;
		}
	}
	return tsdl_wrong(parser, attribute, "one of the values that CTF 1.8 lists for it");
}

struct tl_error *tsdl_byte_order(struct tsdl_parser *parser, const struct tsdl_attribute *attribute,
				 enum ctf_order *order)
{
	static const struct tsdl_word words[] = { { "le", CTF_LITTLE_ENDIAN },
						  { "be", CTF_BIG_ENDIAN },
						  { "network", CTF_BIG_ENDIAN },
						  { "native", CTF_TRACE_ORDER },
						  { 0 } };
	unsigned chosen = 0;

	TRY(tsdl_choice(parser, attribute, words, &chosen));
	*order = chosen;
	return NULL;
}

struct tl_error *tsdl_alignment(struct tsdl_parser *parser, const struct tsdl_attribute *attribute,
				uint32_t *alignment)
{
	*alignment = (uint32_t)attribute->number;
	if (attribute->kind != TSDL_NUMBER || !is_power_of_two(attribute->number) ||
	    attribute->number > CTF_MAX_ALIGNMENT)
		return tsdl_wrong(parser, attribute, "a power of two, at most 2^20");
	return NULL;
}
