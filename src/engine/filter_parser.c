#include "engine/filter_parser.h"

#include "engine/filter_values.h"
#include "tracepoint/tracing_data.h"

#define MAX_NESTING 100
/* A longer chain of one operator is cut into groups, to keep its tree shallow. */
#define LONGEST_GROUP 100

static const struct expr *parse_logic(struct filter_parser *parser);

static const struct expr *fail(struct filter_parser *parser, struct tl_error *error)
{
	if (parser->error)
		error_free(error);
	else
		parser->error = error;
	return NULL;
}

static const struct expr *expected(struct filter_parser *parser, const char *what)
{
	if (parser->lexer.kind == TOKEN_END)
		return fail(parser, error_usage("%s is missing at the end", what));
	return fail(parser, error_usage("expected %s at '%s'", what, parser->lexer.token.data));
}

static const struct expr *constant(struct filter_parser *parser, uint64_t value)
{
	return expr_constant(&parser->store->arena, value, value > INT64_MAX ? TYPE_U64 : TYPE_I64);
}

static uint64_t compute_cpu(const struct expr *expr, const struct expr_input *input)
{
	(void)expr;
	return (uint64_t)input->event->cpu;
}

bool filter_knows_name(const struct event_class *class, struct span name)
{
	return span_is(name, "COMM") || span_is(name, "CPU") || class_field(class, name);
}

static const struct expr *parse_name(struct filter_parser *parser)
{
	struct arena *arena = &parser->store->arena;
	struct expr model = { .kind = EXPR_UNKNOWN,
			      .type = TYPE_I64,
			      .string = lexer_take(&parser->lexer) };
	const struct field *named = class_field(parser->class, model.string);
	const struct expr *field = expr_field(arena, named);

	if (named && named->kind == FIELD_REAL)
		return real_field(arena, named);
	/* Unlike in C, values are compared as the numbers they are, whatever their width. */
	if (field)
		return field->is_integer && field->type.size < 8 ?
			       expr_cast(arena, field, TYPE_I64) :
			       field;
	if (span_is(model.string, "COMM")) {
		model.kind = EXPR_PRINTED;
		parser->store->needs_names = true;
	} else if (span_is(model.string, "CPU")) {
		model.kind = EXPR_COMPUTED;
		model.compute = compute_cpu;
	}
	return expr_new(arena, model);
}

static const struct expr *parse_number(struct filter_parser *parser)
{
	struct span digits = parser->lexer.token;
	uint64_t value;
	const struct expr *number =
		span_take_u64(&digits, 0, &value) && !digits.size ?
			constant(parser, value) :
			real_literal(&parser->store->arena, parser->lexer.token);

	if (!number)
		return expected(parser, "a number");
	lexer_take(&parser->lexer);
	return number;
}

static const struct expr *arithmetic(struct filter_parser *parser, enum expr_operator op,
				     const struct expr *left, const struct expr *right)
{
	const char *symbol = expr_operator_symbol(op);

	if (right && (!left->is_integer || !right->is_integer))
		return fail(parser, error_usage("'%s' needs numbers, not text", symbol));
	if (right && (left->is_real || right->is_real) && (op < OP_ADD || op > OP_DIVIDE))
		return fail(parser, error_usage("'%s' needs whole numbers", symbol));
	return number_binary(&parser->store->arena, op, left, right);
}

static const struct expr *parse_operand(struct filter_parser *parser)
{
	struct arena *arena = &parser->store->arena;
	struct lexer *lexer = &parser->lexer;
	const struct expr *expr;

	lexer_join_dots(lexer);
	if (lexer->kind == TOKEN_NAME)
		return parse_name(parser);
	if (lexer->kind == TOKEN_NUMBER)
		return parse_number(parser);
	if (lexer->kind == TOKEN_STRING || lexer->kind == TOKEN_CHARACTER)
		return expr_new(arena,
				(struct expr){ .kind = EXPR_STRING,
					       .string = without_quotes(lexer_take(lexer)) });
	if (++parser->nesting > MAX_NESTING)
		return fail(parser, error_usage("it nests more than %d deep", MAX_NESTING));
	if (lexer_at(lexer, "-") || lexer_at(lexer, "~")) {
		char symbol = lexer_take(lexer).data[0];

		expr = parse_operand(parser);
		if (expr && expr->is_real)
			expr = symbol == '-' ?
				       number_binary(arena, OP_SUBTRACT, constant(parser, 0),
						     expr) :
				       fail(parser, error_usage("'~' needs a whole number"));
		else
			expr = expr_unary(arena, symbol, expr);
	} else if (!lexer_accept(lexer, "(")) {
		expr = expected(parser, "a field, a number or a quoted text");
	} else if ((expr = parse_logic(parser)) && !lexer_accept(lexer, ")")) {
		expr = expected(parser, "')'");
	}
	parser->nesting--;
	return expr;
}

static bool is_comparison(enum expr_operator op)
{
	return op >= OP_EQUAL && op <= OP_GREATER_EQUAL;
}

/* The bit operators bind tighter than comparisons, so "flags & 2 == 2" means what it seems to. */
static const struct expr *parse_arithmetic(struct filter_parser *parser, unsigned least_precedence)
{
	const struct expr *left = parse_operand(parser);
	enum expr_operator op;

	while (left && expr_operator_by_symbol(parser->lexer.token, &op) && !is_comparison(op) &&
	       expr_precedence(op) >= least_precedence) {
		lexer_take(&parser->lexer);
		left = arithmetic(parser, op, left,
				  parse_arithmetic(parser, expr_precedence(op) + 1));
	}
	return left;
}

/* An address is compared with text as the constant string or the function that lies there. */
static struct span name_at(const struct tracing_data *tracing, uint64_t address)
{
	struct kernel_symbol symbol;
	struct span text;

	if (printk_table_find(tracing_printk(tracing), address, &text))
		return text;
	if (kallsyms_find(tracing_kallsyms(tracing), address, ALIAS_TRACE_CMD, &symbol))
		return symbol.name;
	return SPAN("");
}

static struct span text_of(const struct expr *expr, const struct expr_input *input)
{
	if (expr->kind == EXPR_PRINTED)
		return span_of(input->task_name ? input->task_name : "<...>");
	if (expr->is_integer)
		return name_at(input->event->class->trace->tracing, expr_integer(expr, input));
	return span_to_nul(expr_bytes(expr, input));
}

static uint64_t compute_text_test(const struct expr *expr, const struct expr_input *input)
{
	struct span text = text_of(expr->left, input);
	bool matches = expr->data ? pattern_matches(expr->data, text) :
				    span_equal(text, text_of(expr->right, input));

	return matches != span_starts(expr->string, "!");
}

static const struct pattern *pattern_for(struct filter_parser *parser, struct span source,
					 enum pattern_kind kind)
{
	struct filter_store *store = parser->store;
	struct pattern *pattern = map_get(&store->patterns, (uintptr_t)source.data);

	if (pattern || !(pattern = arena_new(&store->arena, struct pattern)))
		return pattern;
	struct tl_error *error = pattern_compile(pattern, source, kind);

	if (!error && map_put(&store->patterns, (uintptr_t)source.data, pattern))
		return pattern;
	if (!error)
		pattern_free(pattern);
	fail(parser, error ? error : error_no_memory());
	return NULL;
}

static const struct expr *text_test(struct filter_parser *parser, struct span symbol,
				    const struct expr *left, const struct expr *right)
{
	struct expr model = { .kind = EXPR_COMPUTED,
			      .type = TYPE_INT,
			      .compute = compute_text_test,
			      .string = symbol,
			      .left = left,
			      .right = right };
	bool is_match = span_ends(symbol, "~");
	const struct expr *number = left->is_integer ? left : right->is_integer ? right : NULL;
	const struct tracing_data *tracing = parser->class->trace->tracing;
	bool is_address =
		number && number->field && tracing && number->field->size == tracing->long_size;

	if (!is_match && !span_is(symbol, "==") && !span_is(symbol, "!="))
		return fail(parser,
			    error_usage("'%.*s' needs numbers, not text", SPAN_ARGS(symbol)));
	if (is_match && right->kind != EXPR_STRING)
		return fail(parser,
			    error_usage("'%.*s' needs a quoted pattern", SPAN_ARGS(symbol)));
	if (number && !is_address) {
		parser->mismatched = true;
		return constant(parser, 0);
	}
	if (is_match &&
	    !(model.data = pattern_for(parser, right->string,
				       symbol.size == 1 ? PATTERN_GLOB : PATTERN_ANYWHERE)))
		return NULL;
	return expr_new(&parser->store->arena, model);
}

static const struct expr *parse_comparison(struct filter_parser *parser)
{
	const struct expr *left = parse_arithmetic(parser, expr_precedence(OP_BIT_OR));
	struct lexer *lexer = &parser->lexer;
	bool is_match = lexer_at(lexer, "~") || lexer_at(lexer, "=~") || lexer_at(lexer, "!~");
	enum expr_operator op = OP_EQUAL;

	if (!left ||
	    (!is_match && !(expr_operator_by_symbol(lexer->token, &op) && is_comparison(op))))
		return left;
	struct span symbol = lexer_take(lexer);
	const struct expr *right = parse_arithmetic(parser, expr_precedence(OP_BIT_OR));

	if (!right)
		return NULL;
	/* A test of a field that this event lacks is false, whichever way it is put. */
	if (left->needs_unknown || right->needs_unknown)
		return constant(parser, 0);
	struct arena *arena = &parser->store->arena;

	return where_present(arena, is_match || !left->is_integer || !right->is_integer ?
					    text_test(parser, symbol, left, right) :
					    number_binary(arena, op, left, right));
}

static const struct expr *as_truth(struct filter_parser *parser, const struct expr *expr)
{
	if (expr && !expr->is_integer)
		return expected(parser, "a comparison");
	return expr && expr->needs_unknown ? constant(parser, 0) : expr;
}

static const struct expr *parse_term(struct filter_parser *parser)
{
	bool negated = false;

	while (lexer_accept(&parser->lexer, "!"))
		negated = !negated;
	const struct expr *term = parse_comparison(parser);

	return negated ? expr_unary(&parser->store->arena, '!', as_truth(parser, term)) : term;
}

/* Leaves out an operand that is settled for this event, so that unwanted events can be skipped. */
static const struct expr *join(struct filter_parser *parser, enum expr_operator op,
			       const struct expr *left, const struct expr *right)
{
	if (!left || !right)
		return NULL;
	if (left->kind != EXPR_CONSTANT && right->kind != EXPR_CONSTANT)
		return expr_binary(&parser->store->arena, op, left, right);
	const struct expr *settled = left->kind == EXPR_CONSTANT ? left : right;

	if ((settled->value != 0) == (op == OP_OR))
		return constant(parser, op == OP_OR);
	return settled == left ? right : left;
}

static const struct expr *parse_logic(struct filter_parser *parser)
{
	const struct expr *left = parse_term(parser);
	const struct expr *groups = NULL; /* joined by `chained`, as `left` is to be */
	bool after_or = false;
	enum expr_operator op, chained = OP_OR;

	while (left && expr_operator_by_symbol(parser->lexer.token, &op) && op <= OP_AND) {
		if (op == OP_AND && after_or && !parser->spec->as_trace_cmd)
			return fail(parser,
				    error_usage("'a || b && c' groups differently in trace-cmd "
						"and in C; add parentheses"));
		parser->regrouped |= op == OP_AND && after_or;
		after_or |= op == OP_OR;
		left = as_truth(parser, left);
		lexer_take(&parser->lexer);
		if (groups && op != chained) {
			left = join(parser, chained, groups, left);
			groups = NULL;
		}
		const struct expr *right = as_truth(parser, parse_term(parser));

		if (left && left->depth >= LONGEST_GROUP) {
			chained = op;
			groups = groups ? join(parser, op, groups, left) : left;
			left = groups ? right : NULL;
		} else {
			left = join(parser, op, left, right);
		}
	}
	return groups ? join(parser, chained, groups, left) : left;
}

struct tl_error *filter_parse(struct filter_parser *parser, struct span source,
			      const struct expr **test)
{
	parser->lexer = lexer_over(source);
	parser->mismatched = false;
	*test = parser->lexer.kind == TOKEN_END ? constant(parser, 1) : parse_logic(parser);
	if (*test && parser->lexer.kind != TOKEN_END)
		*test = expected(parser, "an operator such as ==, && or ||");
	*test = as_truth(parser, *test);
	if (*test)
		return NULL;
	return parser->error ? parser->error : error_usage("it is too long");
}

static void describe_operand(const struct expr *expr, struct text *out)
{
	while (expr->kind == EXPR_CAST)
		expr = expr->left;
	text_string(out, expr->right ? "(" : "");
	filter_describe(expr, out);
	text_string(out, expr->right ? ")" : "");
}

void filter_describe(const struct expr *test, struct text *out)
{
	if (test->right) {
		describe_operand(test->left, out);
		text_char(out, ' ');
		text_span(out, test->kind == EXPR_BINARY ? span_of(expr_operator_symbol(test->op)) :
							   test->string);
		text_char(out, ' ');
		describe_operand(test->right, out);
	} else if (test->field) {
		text_string(out, test->field->name);
	} else if (test->kind == EXPR_CONSTANT) {
		text_signed(out, (int64_t)test->value);
	} else if (test->kind == EXPR_STRING) {
		text_printf(out, "\"%.*s\"", SPAN_ARGS(test->string));
	} else {
		text_span(out, test->string);
	}
}
