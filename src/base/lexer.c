#include "base/lexer.h"

struct lexer lexer_over(struct span source)
{
	struct lexer lexer = { .rest = source };

	lexer_take(&lexer);
	return lexer;
}

static void skip_blanks_and_comments(struct span *rest)
{
	for (;;) {
		while (rest->size && is_space(rest->data[0]))
			*rest = span_from(*rest, 1);
		struct span comment = *rest;

		if (!span_skip(&comment, "/*") || !span_seek(&comment, "*/"))
			return;
		*rest = comment;
	}
}

/* 0 if the closing quote is missing. */
static size_t quoted_size(struct span rest)
{
	for (size_t i = 1; i < rest.size; i++) {
		if (rest.data[i] == rest.data[0])
			return i + 1;
		i += rest.data[i] == '\\';
	}
	return 0;
}

static size_t symbol_size(struct span rest)
{
	static const char pairs[][2] = { "->", "<<", ">>", "<=", ">=", "==",
					 "!=", "&&", "||", "=~", "!~" };

	for (size_t i = 0; rest.size > 1 && i < ARRAY_SIZE(pairs); i++) {
		if (rest.data[0] == pairs[i][0] && rest.data[1] == pairs[i][1])
			return 2;
	}
	return 1;
}

struct span lexer_take(struct lexer *lexer)
{
	struct span taken = lexer->token;
	struct span rest = lexer->rest;
	size_t size = 0;

	skip_blanks_and_comments(&rest);
	if (!rest.size) {
		lexer->kind = TOKEN_END;
	} else if (is_word(rest.data[0])) {
		lexer->kind = is_digit(rest.data[0]) ? TOKEN_NUMBER : TOKEN_NAME;
		while (size < rest.size && is_word(rest.data[size]))
			size++;
	} else if ((rest.data[0] == '"' || rest.data[0] == '\'') && (size = quoted_size(rest))) {
		lexer->kind = rest.data[0] == '"' ? TOKEN_STRING : TOKEN_CHARACTER;
	} else {
		lexer->kind = TOKEN_SYMBOL;
		size = symbol_size(rest);
	}
	lexer->token = span_first(rest, size);
	lexer->rest = span_from(rest, size);
	return taken;
}

static bool joins(const struct lexer *lexer)
{
	struct span token = lexer->token, rest = lexer->rest;
	bool ends_in_exponent = lexer->kind == TOKEN_NUMBER &&
				(span_end(token)[-1] | 0x20) == 'e' &&
				(token.data[1] | 0x20) != 'x';

	if (rest.size < 2 || !is_word(rest.data[1]))
		return false;
	return rest.data[0] == '.' ||
	       (ends_in_exponent && (rest.data[0] == '-' || rest.data[0] == '+'));
}

void lexer_join_dots(struct lexer *lexer)
{
	while ((lexer->kind == TOKEN_NAME || lexer->kind == TOKEN_NUMBER) && joins(lexer)) {
		struct lexer next = lexer_over(span_from(lexer->rest, 1));

		lexer->token = span_between(lexer->token.data, span_end(next.token));
		lexer->rest = next.rest;
	}
}

/* `raw` follows a backslash and is not empty. */
static char take_escape(struct span *raw)
{
	static const char letters[] = "abefnrtv";
	static const char meanings[] = "\a\b\033\f\n\r\t\v";
	char first = raw->data[0];
	bool hex = first == 'x';
	struct span digits = span_first(span_from(*raw, hex), hex ? 2 : 3);
	uint64_t value;

	if (span_take_u64(&digits, hex ? 16 : 8, &value)) {
		*raw = span_between(digits.data, span_end(*raw));
		return (char)value;
	}
	const char *letter = first ? strchr(letters, first) : NULL;

	*raw = span_from(*raw, 1);
	if (letter)
		return meanings[letter - letters];
	return first;
}

char *put_unescaped(char *at, struct span raw)
{
	while (raw.size) {
		char c = raw.data[0];

		raw = span_from(raw, 1);
		if (c == '\\' && raw.size)
			c = take_escape(&raw);
		*at++ = c;
	}
	return at;
}
