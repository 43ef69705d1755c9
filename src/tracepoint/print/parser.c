#include "tracepoint/print/parser.h"

#include "tracepoint/c_types.h"
#include "tracepoint/print/constants.h"

#define MAX_NESTING 200

typedef VECTOR(const struct expr *) expr_vector;

static const struct expr *parse_unary(struct print_parser *parser);

const struct expr *parser_fail(struct print_parser *parser, const char *complaint,
			       struct span culprit)
{
	if (!parser->complaint) {
		parser->complaint = complaint;
		parser->culprit = culprit;
	}
	return NULL;
}

static const struct expr *unexpected(struct print_parser *parser)
{
	return parser_fail(parser, "cannot make sense of", parser->lexer.token);
}

bool parser_expect(struct print_parser *parser, const char *token)
{
	return lexer_accept(&parser->lexer, token) || unexpected(parser);
}

bool parser_descend(struct print_parser *parser)
{
	return ++parser->nesting <= MAX_NESTING ||
	       parser_fail(parser, "nests too deeply at", parser->lexer.token);
}

static struct integer_type address_type(const struct print_parser *parser)
{
	return (struct integer_type){ parser->tracing->long_size, false };
}

static const struct expr *parse_number(struct print_parser *parser)
{
	struct span digits = parser->lexer.token;
	bool decimal = digits.data[0] != '0';
	struct integer_type type = TYPE_INT;
	unsigned longs = 0;
	uint64_t value;

	if (!span_take_u64(&digits, 0, &value))
		return unexpected(parser);
	for (size_t i = 0; i < digits.size; i++) {
		if ((digits.data[i] | 0x20) == 'u')
			type.is_signed = false;
		else if ((digits.data[i] | 0x20) == 'l')
			type.size = ++longs > 1 ? 8 : parser->tracing->long_size;
		else
			return unexpected(parser);
	}
	/* C gives a literal the first type that holds it; a decimal one stays signed if it can. */
	if (value > UINT32_MAX || (decimal && type.is_signed && value > INT32_MAX))
		type.size = 8;
	if (value >> (8 * type.size - 1))
		type.is_signed = false;
	lexer_take(&parser->lexer);
	return expr_constant(parser->arena, value, type);
}

static const struct expr *parse_character(struct print_parser *parser)
{
	struct span raw = without_quotes(parser->lexer.token);
	char value[8];

	if (raw.size > sizeof(value) || put_unescaped(value, raw) != value + 1)
		return unexpected(parser);
	lexer_take(&parser->lexer);
	return expr_constant(parser->arena, load_u8(value), TYPE_INT);
}

bool parse_string(struct print_parser *parser, struct span *string)
{
	size_t size = 0;

	for (struct lexer ahead = parser->lexer; ahead.kind == TOKEN_STRING;)
		size += lexer_take(&ahead).size;
	char *start = size ? arena_array(parser->arena, char, size) : NULL;
	char *at = start;

	if (!start)
		return unexpected(parser);
	while (parser->lexer.kind == TOKEN_STRING)
		at = put_unescaped(at, without_quotes(lexer_take(&parser->lexer)));
	*string = span_to_nul(span_between(start, at));
	return true;
}

/* Expressions with commas between them, through `closing`. */
static bool parse_items(struct print_parser *parser, const char *closing, expr_vector *items)
{
	while (!lexer_accept(&parser->lexer, closing)) {
		const struct expr *item = parse_expression(parser);

		if (!item || !vector_push(items, item))
			return false;
		if (!lexer_at(&parser->lexer, closing) && !parser_expect(parser, ","))
			return false;
	}
	return true;
}

static const struct print_helper *find_helper(struct span name)
{
	for (const struct printer_family *const *family = printer_families; *family; family++) {
		for (const struct print_helper *helper = (*family)->helpers; helper && helper->name;
		     helper++) {
			if (span_is(name, helper->name))
				return helper;
		}
	}
	return NULL;
}

const struct expr *parser_call(struct print_parser *parser, struct span name,
			       const struct expr *const *arguments, size_t count)
{
	const struct print_helper *helper = find_helper(name);

	if (!helper)
		return parser_fail(parser, "calls the kernel's function", name);
	if (count < helper->least_arguments)
		return parser_fail(parser, "gives too few arguments to", name);
	if (helper->build)
		return helper->build(parser, arguments);
	return expr_new(parser->arena, (struct expr){ .kind = EXPR_PRINTED,
						      .data = helper,
						      .varies = helper->varies,
						      .arguments = arguments,
						      .argument_count = count });
}

/* A call of `name`, or without one, a list in braces. The opening bracket is already taken. */
static const struct expr *parse_call_or_list(struct print_parser *parser, struct span name)
{
	const struct expr *expr = NULL;
	expr_vector items = { 0 };

	if (name.size && !find_helper(name))
		return parser_call(parser, name, NULL, 0);
	parser->open_lists += !name.size;
	if (!parse_items(parser, name.size ? ")" : "}", &items))
		expr = NULL;
	else if (name.size)
		expr = parser_call(parser, name, items.items, items.count);
	else
		expr = expr_new(parser->arena, (struct expr){ .kind = EXPR_LIST,
							      .arguments = items.items,
							      .argument_count = items.count });
	parser->open_lists -= !name.size;
	vector_free(&items);
	return expr;
}

static const struct expr *parse_field(struct print_parser *parser)
{
	struct span name = lexer_take(&parser->lexer);
	const struct field *field = class_field(parser->class, name);

	return field ? expr_field(parser->arena, field) : parser_fail(parser, "has no field", name);
}

struct local *parser_local(struct print_parser *parser, struct span name)
{
	for (size_t i = parser->local_count; i--;) {
		if (span_equal(name, parser->locals[i].name))
			return &parser->locals[i];
	}
	return NULL;
}

static const struct expr *parse_name(struct print_parser *parser)
{
	struct span name = lexer_take(&parser->lexer);
	const struct local *local = parser_local(parser, name);
	const struct field *field;
	uint64_t value;

	if (span_is(name, "REC"))
		return parser_expect(parser, "->") ? parse_field(parser) : NULL;
	if (lexer_accept(&parser->lexer, "("))
		return parse_call_or_list(parser, name);
	if (local)
		return local->value;
	/* __get_str(name) and its kin take a field without REC->. USB gadgets' formats forget it
	 * for ret. */
	if ((field = class_field(parser->class, name)) &&
	    (field->kind != FIELD_INTEGER || span_is(name, "ret")))
		return expr_field(parser->arena, field);
	if (kernel_constant(name, parser->open_lists && parser->dialect & DIALECTS_TRACE_CMD,
			    &value))
		return expr_constant(parser->arena, value, TYPE_INT);
	if (parser->guess_unknown || span_is(name, TEXT_START)) {
		value = kallsyms_address_of(tracing_kallsyms(parser->tracing), name);
		if (value || parser->guess_unknown)
			return expr_constant(parser->arena, value, address_type(parser));
	}
	return expr_new(parser->arena,
			(struct expr){ .kind = EXPR_UNKNOWN, .type = TYPE_INT, .string = name });
}

/* The opening parenthesis is already taken. */
static const struct expr *parse_parenthesized(struct print_parser *parser)
{
	struct lexer ahead = parser->lexer;

	if (lexer_accept(&ahead, "REC") && lexer_accept(&ahead, ")") &&
	    lexer_accept(&ahead, "->")) {
		parser->lexer = ahead;
		return parse_field(parser);
	}
	const struct expr *inner = lexer_accept(&parser->lexer, "{") ? parse_statements(parser) :
								       parse_expression(parser);

	return inner && parser_expect(parser, ")") ? inner : NULL;
}

static const struct expr *parse_primary(struct print_parser *parser)
{
	struct expr string = { .kind = EXPR_STRING };

	switch (parser->lexer.kind) {
	case TOKEN_NUMBER:
		return parse_number(parser);
	case TOKEN_CHARACTER:
		return parse_character(parser);
	case TOKEN_STRING:
		return parse_string(parser, &string.string) ? expr_new(parser->arena, string) :
							      NULL;
	case TOKEN_NAME:
		return parse_name(parser);
	default:
		if (lexer_accept(&parser->lexer, "{"))
			return parse_call_or_list(parser, SPAN(""));
		return parser_expect(parser, "(") ? parse_parenthesized(parser) : NULL;
	}
}

/* pointer + count */
static const struct expr *advance(struct print_parser *parser, const struct expr *pointer,
				  const struct expr *count)
{
	struct arena *arena = parser->arena;
	struct expr moved = *pointer;

	moved.left = expr_binary(arena, OP_MULTIPLY, count,
				 expr_constant(arena, pointer->type.size, TYPE_I64));
	if (pointer->left)
		moved.left = expr_binary(arena, OP_ADD, pointer->left, moved.left);
	return moved.left ? expr_new(arena, moved) : NULL;
}

static const struct expr *dereference(struct print_parser *parser, const struct expr *pointer)
{
	if (!pointer || pointer->kind != EXPR_BYTES)
		return parser_fail(parser, "reads the kernel's memory before", parser->lexer.token);
	return expr_new(
		parser->arena,
		(struct expr){ .kind = EXPR_ELEMENT, .type = pointer->type, .left = pointer });
}

static const struct expr *address_of(struct print_parser *parser, const struct expr *operand)
{
	if (operand->kind == EXPR_FIELD)
		return expr_new(parser->arena, (struct expr){ .kind = EXPR_BYTES,
							      .type = operand->type,
							      .field = operand->field });
	if (operand->kind == EXPR_ELEMENT)
		return operand->left;
	return operand->kind == EXPR_BYTES ? operand : unexpected(parser);
}

static const struct expr *parse_postfix(struct print_parser *parser)
{
	const struct expr *expr = parse_primary(parser);

	while (expr && lexer_accept(&parser->lexer, "[")) {
		const struct expr *index = parse_expression(parser);

		if (!index || !parser_expect(parser, "]"))
			return NULL;
		expr = dereference(parser,
				   expr->kind == EXPR_BYTES ? advance(parser, expr, index) : NULL);
	}
	return expr;
}

/* Takes "(type)" if that comes next. */
static bool accept_type_name(struct print_parser *parser, struct c_type *type)
{
	struct lexer ahead = parser->lexer;

	if (!lexer_accept(&ahead, "(") || parser_local(parser, ahead.token))
		return false;
	struct span first = ahead.token;

	if (!c_type_parse(&ahead, parser->tracing->long_size, type) || !lexer_accept(&ahead, ")"))
		return false;
	/* "(name)" is a cast to a typedef if an operand follows. */
	bool operand_follows = ahead.kind == TOKEN_SYMBOL ?
				       strchr("(~", ahead.token.data[0]) != NULL :
				       ahead.kind != TOKEN_END;

	if (!type->pointers && !operand_follows && !c_type_starts(first))
		return false;
	parser->lexer = ahead;
	return true;
}

static const struct expr *cast(struct print_parser *parser, const struct expr *operand,
			       struct c_type type)
{
	if (operand->is_integer && type.pointers)
		return expr_cast(parser->arena, operand, address_type(parser));
	if (operand->is_integer && type.is_bool)
		return expr_unary(parser->arena, '!', expr_unary(parser->arena, '!', operand));
	if (operand->is_integer && type.is_known)
		return expr_cast(parser->arena, operand, type.integer);
	if (operand->kind != EXPR_BYTES || !type.pointers)
		return operand;
	struct expr pointer = *operand;

	pointer.type = type.pointers > 1 ? address_type(parser) : type.integer;
	return expr_new(parser->arena, pointer);
}

static const struct expr *parse_sizeof(struct print_parser *parser)
{
	struct span start = parser->lexer.token;
	struct c_type type;
	uint64_t size = 0;

	if (accept_type_name(parser, &type)) {
		size = type.pointers ? parser->tracing->long_size :
				       type.is_known * type.integer.size;
	} else {
		const struct expr *operand = parse_unary(parser);

		if (operand && operand->kind == EXPR_BYTES && operand->field->place == PLACE_FIXED)
			size = operand->field->size;
		else if (operand && operand->is_integer && !operand->needs_unknown)
			size = operand->type.size;
	}
	if (!size)
		return parser_fail(parser, "needs the size of a kernel type after", start);
	return expr_constant(parser->arena, size, address_type(parser));
}

static const struct expr *parse_prefixed(struct print_parser *parser)
{
	struct lexer *lexer = &parser->lexer;
	const struct expr *operand;
	struct c_type type;

	if (lexer_accept(lexer, "sizeof"))
		return parse_sizeof(parser);
	if (accept_type_name(parser, &type))
		return (operand = parse_unary(parser)) ? cast(parser, operand, type) : NULL;
	if (lexer_accept(lexer, "!~"))
		return expr_unary(parser->arena, '!',
				  expr_unary(parser->arena, '~', parse_unary(parser)));
	if (lexer->kind != TOKEN_SYMBOL || lexer->token.size > 1 ||
	    !strchr("+-!~*&", lexer->token.data[0]))
		return parse_postfix(parser);
	char symbol = lexer_take(lexer).data[0];

	if (!(operand = parse_unary(parser)))
		return NULL;
	if (symbol == '*')
		return dereference(parser, operand);
	return symbol == '&' ? address_of(parser, operand) :
			       expr_unary(parser->arena, symbol, operand);
}

static const struct expr *parse_unary(struct print_parser *parser)
{
	const struct expr *expr = parser_descend(parser) ? parse_prefixed(parser) : NULL;

	parser->nesting--;
	return expr;
}

/* A pointer into the record, or to a string, is never NULL. */
static const struct expr *as_condition(struct print_parser *parser, const struct expr *expr)
{
	bool is_pointer = expr && (expr->kind == EXPR_BYTES || expr->kind == EXPR_STRING);

	return is_pointer ? expr_constant(parser->arena, 1, TYPE_INT) : expr;
}

static const struct expr *parse_binary(struct print_parser *parser, unsigned least_precedence)
{
	const struct expr *left = parse_unary(parser);
	enum expr_operator op;

	while (left && expr_operator_by_symbol(parser->lexer.token, &op) &&
	       expr_precedence(op) >= least_precedence) {
		lexer_take(&parser->lexer);
		const struct expr *right = parse_binary(parser, expr_precedence(op) + 1);

		if (op == OP_ADD && left->kind == EXPR_BYTES)
			left = advance(parser, left, right);
		else
			left = expr_binary(parser->arena, op, left, right);
	}
	return left;
}

/* What follows the question mark. */
static const struct expr *parse_branches(struct print_parser *parser, const struct expr *condition)
{
	const struct expr *left =
		lexer_at(&parser->lexer, ":") ? condition : parse_expression(parser);
	const struct expr *right =
		left && parser_expect(parser, ":") ? parse_expression(parser) : NULL;

	return expr_choice(parser->arena, as_condition(parser, condition), left, right);
}

const struct expr *parse_expression(struct print_parser *parser)
{
	const struct expr *expr = parse_binary(parser, 1);

	if (expr && lexer_accept(&parser->lexer, "?")) {
		expr = parser_descend(parser) ? parse_branches(parser, expr) : NULL;
		parser->nesting--;
	}
	return expr ? expr : unexpected(parser);
}
