/* The C expressions in a print format, turned into struct expr. */
#pragma once

#include "base/lexer.h"
#include "tracepoint/print/helper.h"

#define MAX_LOCALS 32

/* A variable of a statement expression, and the expression that it stands for just now. */
struct local {
	struct span name;
	const struct expr *value;
	bool is_typed;
	struct integer_type type;
};

struct print_parser {
	struct lexer lexer;
	struct arena *arena;
	const struct event_class *class;
	const struct tracing_data *tracing;
	enum dialect dialect;
	/* Read unknown names as their addresses, for a value that only has to be distinct. */
	bool guess_unknown;
	bool in_own_format; /* and not in a special one */
	unsigned open_lists;
	unsigned nesting;
	struct local locals[MAX_LOCALS];
	size_t local_count;
	/* Why parsing failed, and at which token. */
	const char *complaint;
	struct span culprit;
};

/* All of these return NULL or false when they fail, and leave a complaint. */
const struct expr *parse_expression(struct print_parser *parser);
/* The inside of ({ ... }), and the closing brace. */
const struct expr *parse_statements(struct print_parser *parser);
/* Adjacent string literals, joined. */
bool parse_string(struct print_parser *parser, struct span *string);
bool parser_expect(struct print_parser *parser, const char *token);
/* Guards against deep recursion. Decrease `nesting` afterwards. */
bool parser_descend(struct print_parser *parser);
/* Keeps the first complaint. */
const struct expr *parser_fail(struct print_parser *parser, const char *complaint,
			       struct span culprit);

struct local *parser_local(struct print_parser *parser, struct span name);
/* A call of the helper with that name. */
const struct expr *parser_call(struct print_parser *parser, struct span name,
			       const struct expr *const *arguments, size_t count);
