/* The tokens, values and blocks of attributes of TSDL, which its types and its top level share. */
#pragma once

#include "base/lexer.h"
#include "formats/ctf/schema.h"

/* What is declared between two braces. */
struct tsdl_scope {
	struct tsdl_scope *outer;
	struct map names; /* by interned name plus namespace */
	bool is_variant;
};

struct tsdl_parser {
	struct ctf_schema *schema;
	struct lexer lexer;
	struct tsdl_scope *scope;
	unsigned nesting;
	bool in_block; /* of a trace, a stream or an event */
	bool has_trace;
};

enum tsdl_value_kind {
	TSDL_NUMBER,
	TSDL_STRING,
	TSDL_WORDS,
	TSDL_TYPE
};

/* "name = value;" or "name := type;" */
struct tsdl_attribute {
	struct span name;
	enum tsdl_value_kind kind;
	uint64_t number; /* negated already, if it is negative */
	bool is_negative;
	struct span text; /* a string's content, or the words with their dots */
	const struct ctf_type *type;
};

struct tsdl_word {
	const char *word;
	unsigned value;
};

/* Takes one attribute of a block. Calls tsdl_unknown() for any that it has no use for. */
typedef struct tl_error *tsdl_taker(struct tsdl_parser *parser,
				    const struct tsdl_attribute *attribute, void *target);

static inline size_t tsdl_position_of(const struct tsdl_parser *parser, struct span token)
{
	return (size_t)(token.data - parser->schema->source.data);
}

static inline size_t tsdl_position(const struct tsdl_parser *parser)
{
	return tsdl_position_of(parser, parser->lexer.token);
}

static inline struct wide tsdl_wide_number(const struct tsdl_attribute *value)
{
	return value->is_negative ? wide_signed((int64_t)value->number) :
				    wide_unsigned(value->number);
}

#define tsdl_error(parser, ...) ctf_error_at((parser)->schema, tsdl_position(parser), __VA_ARGS__)

NEW_ERROR struct tl_error *tsdl_expected(const struct tsdl_parser *parser, const char *what);
NEW_ERROR struct tl_error *tsdl_missing(const struct tsdl_parser *parser, const char *symbol);

static ALWAYS_INLINE struct tl_error *tsdl_expect(struct tsdl_parser *parser, const char *symbol)
{
	return lexer_accept(&parser->lexer, symbol) ? NULL : tsdl_missing(parser, symbol);
}

/* Reads a number, a string or words into the attribute. */
struct tl_error *tsdl_value(struct tsdl_parser *parser, struct tsdl_attribute *value);

/* Moves past "{" into a new scope. Call tsdl_leave() whatever this returns. */
struct tl_error *tsdl_enter(struct tsdl_parser *parser, struct tsdl_scope *scope);
void tsdl_leave(struct tsdl_parser *parser);
/* From "{" to "}". */
struct tl_error *tsdl_block(struct tsdl_parser *parser, tsdl_taker *take, void *target);

struct tl_error *tsdl_unknown(struct tsdl_parser *parser, const struct tsdl_attribute *attribute);
NEW_ERROR struct tl_error *tsdl_wrong(const struct tsdl_parser *parser,
				      const struct tsdl_attribute *attribute, const char *wanted);

/* An attribute's value, if it is of that sort. */
struct tl_error *tsdl_unsigned(struct tsdl_parser *parser, const struct tsdl_attribute *attribute,
			       uint64_t *value);
struct tl_error *tsdl_signed(struct tsdl_parser *parser, const struct tsdl_attribute *attribute,
			     int64_t *value);
struct tl_error *tsdl_boolean(struct tsdl_parser *parser, const struct tsdl_attribute *attribute,
			      bool *value);
struct tl_error *tsdl_string(struct tsdl_parser *parser, const struct tsdl_attribute *attribute,
			     const char **value);
/* A string or words. */
struct tl_error *tsdl_name(struct tsdl_parser *parser, const struct tsdl_attribute *attribute,
			   const char **value);
/* `words` ends with a zeroed entry. */
struct tl_error *tsdl_choice(struct tsdl_parser *parser, const struct tsdl_attribute *attribute,
			     const struct tsdl_word *words, unsigned *value);
struct tl_error *tsdl_byte_order(struct tsdl_parser *parser, const struct tsdl_attribute *attribute,
				 enum ctf_order *order);
struct tl_error *tsdl_alignment(struct tsdl_parser *parser, const struct tsdl_attribute *attribute,
				uint32_t *alignment);
