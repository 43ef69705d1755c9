/* The tokens of C, for the languages that borrow them: print formats and filters. */
#pragma once

#include "base/span.h"

enum token_kind {
	TOKEN_END,
	TOKEN_NAME,
	TOKEN_NUMBER,    /* with its suffix */
	TOKEN_STRING,    /* "...", quotes and escapes still in place */
	TOKEN_CHARACTER, /* '...', likewise */
	TOKEN_SYMBOL,    /* an operator, or any other byte */
};

/* `kind` and `token` are the token that comes next. Copy the lexer to look further ahead. */
struct lexer {
	enum token_kind kind;
	struct span token;
	struct span rest;
};

struct lexer lexer_over(struct span source);
/* Returns the current token and moves on. */
struct span lexer_take(struct lexer *lexer);

/* Makes the current name or number take in what dots join to it, as in "a.b" and "1.5e-3". */
void lexer_join_dots(struct lexer *lexer);

static inline bool lexer_at(const struct lexer *lexer, const char *token)
{
	return span_is(lexer->token, token);
}

/* Moves on if `token` comes next. */
static inline bool lexer_accept(struct lexer *lexer, const char *token)
{
	if (!lexer_at(lexer, token))
		return false;
	lexer_take(lexer);
	return true;
}

static inline struct span without_quotes(struct span quoted)
{
	return (struct span){ quoted.data + 1, quoted.size - 2 };
}

/* Resolves C's backslash escapes. Writes at most `raw.size` bytes and returns their end. */
char *put_unescaped(char *at, struct span raw);
