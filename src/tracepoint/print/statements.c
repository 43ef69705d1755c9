/*
 * Statement expressions, ({ ... }). They have no loops and no effects, so they are run once, here,
 * on expressions instead of values: an assignment that only some events reach becomes a choice
 * between the new value and the old.
 */
#include "tracepoint/c_types.h"
#include "tracepoint/print/parser.h"

struct block {
	struct print_parser *parser;
	const struct expr *reached; /* true for the events that get to this statement */
	const struct expr *result;  /* of the last expression statement */
	/* Inside a switch. */
	const struct expr *selector;
	const struct expr *unmatched; /* true for events that entered it and met no label yet */
	bool after_default;
};

static bool parse_statement(struct block *block);

static const struct expr *both(struct block *block, const struct expr *a, const struct expr *b)
{
	return a && expr_is_constant(a, 1) ? b : expr_binary(block->parser->arena, OP_AND, a, b);
}

static const struct expr *either(struct block *block, const struct expr *a, const struct expr *b)
{
	return a && expr_is_constant(a, 0) ? b : expr_binary(block->parser->arena, OP_OR, a, b);
}

static const struct expr *negated(struct block *block, const struct expr *expr)
{
	return expr_unary(block->parser->arena, '!', expr);
}

static const struct expr *never(struct block *block)
{
	return expr_constant(block->parser->arena, 0, TYPE_INT);
}

static bool parse_assignment(struct block *block, struct local *local)
{
	struct arena *arena = block->parser->arena;
	const struct expr *value = parse_expression(block->parser);

	if (local->is_typed)
		value = expr_cast(arena, value, local->type);
	local->value = expr_choice(arena, block->reached, value, local->value);
	return local->value != NULL;
}

static bool parse_declaration(struct block *block)
{
	struct print_parser *parser = block->parser;
	struct lexer *lexer = &parser->lexer;
	struct c_type type = { 0 };

	if (lexer_accept(lexer, "typeof")) {
		if (!parser_expect(parser, "(") || !parse_expression(parser) ||
		    !parser_expect(parser, ")"))
			return false;
	} else if (!lexer_accept(lexer, "__auto_type")) {
		c_type_parse(lexer, parser->tracing->long_size, &type);
	}
	if (lexer->kind != TOKEN_NAME || parser->local_count == MAX_LOCALS)
		return parser_fail(parser, "cannot make sense of", lexer->token);
	struct local *local = &parser->locals[parser->local_count++];

	*local = (struct local){ lexer_take(lexer), never(block), type.is_known && !type.pointers,
				 type.integer };
	return !lexer_accept(lexer, "=") || parse_assignment(block, local);
}

static const struct expr *parse_condition(struct print_parser *parser)
{
	const struct expr *condition = parser_expect(parser, "(") ? parse_expression(parser) : NULL;

	return condition && parser_expect(parser, ")") ? condition : NULL;
}

static bool parse_if(struct block *block)
{
	const struct expr *before = block->reached;
	const struct expr *condition = parse_condition(block->parser);

	if (!(block->reached = both(block, before, condition)) || !parse_statement(block))
		return false;
	const struct expr *after_then = block->reached;

	block->reached = both(block, before, negated(block, condition));
	if (lexer_accept(&block->parser->lexer, "else") && !parse_statement(block))
		return false;
	block->reached = either(block, after_then, block->reached);
	return block->reached != NULL;
}

static bool parse_switch(struct block *block)
{
	struct block inner = {
		.parser = block->parser,
		.reached = never(block),
		.selector = parse_condition(block->parser),
		.unmatched = block->reached,
	};

	return inner.selector && parse_statement(&inner);
}

static bool parse_label(struct block *block, bool is_default)
{
	struct print_parser *parser = block->parser;
	const struct expr *entering = block->unmatched;

	if (!block->selector || block->after_default)
		return parser_fail(parser, "has a label out of place before", parser->lexer.token);
	if (!is_default) {
		const struct expr *matches = expr_binary(parser->arena, OP_EQUAL, block->selector,
							 parse_expression(parser));

		entering = both(block, block->unmatched, matches);
		block->unmatched = both(block, block->unmatched, negated(block, matches));
	}
	block->after_default = is_default;
	block->reached = either(block, block->reached, entering);
	return block->reached && parser_expect(parser, ":");
}

/* Statements through the closing brace. */
static bool parse_block(struct block *block)
{
	while (!lexer_accept(&block->parser->lexer, "}")) {
		if (!parse_statement(block))
			return false;
	}
	return true;
}

/* One that ends in a semicolon. */
static bool parse_simple_statement(struct block *block)
{
	struct print_parser *parser = block->parser;
	struct lexer ahead = parser->lexer;
	struct span first = lexer_take(&ahead);
	struct local *local = parser_local(parser, first);

	if (span_is(first, ";"))
		return true;
	if (block->selector && lexer_accept(&parser->lexer, "break"))
		return (block->reached = never(block)) != NULL;
	if (local && lexer_accept(&ahead, "=")) {
		parser->lexer = ahead;
		return parse_assignment(block, local);
	}
	if (!local &&
	    (c_type_starts(first) || span_is(first, "typeof") || span_is(first, "__auto_type")))
		return parse_declaration(block);
	return (block->result = parse_expression(parser)) != NULL;
}

static bool parse_statement(struct block *block)
{
	struct print_parser *parser = block->parser;
	struct lexer *lexer = &parser->lexer;
	bool parsed;

	if (!parser_descend(parser))
		parsed = false;
	else if (lexer_accept(lexer, "{"))
		parsed = parse_block(block);
	else if (lexer_accept(lexer, "if"))
		parsed = parse_if(block);
	else if (lexer_accept(lexer, "switch"))
		parsed = parse_switch(block);
	else if (lexer_at(lexer, "case") || lexer_at(lexer, "default"))
		parsed = parse_label(block, span_is(lexer_take(lexer), "default"));
	else
		parsed = parse_simple_statement(block) && parser_expect(parser, ";");
	parser->nesting--;
	return parsed;
}

const struct expr *parse_statements(struct print_parser *parser)
{
	struct block block = { parser, .reached = expr_constant(parser->arena, 1, TYPE_INT) };
	size_t outer_locals = parser->local_count;
	bool parsed = parse_block(&block);

	parser->local_count = outer_locals;
	return parsed ? block.result : NULL;
}
