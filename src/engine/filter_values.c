#include "engine/filter_values.h"

static uint64_t compute_field(const struct expr *expr, const struct expr_input *input)
{
	return field_integer(expr->field, input->event);
}

static uint64_t compute_literal(const struct expr *expr, const struct expr_input *input)
{
	(void)input;
	return expr->value;
}

static const struct expr *computed(struct arena *arena, struct expr model)
{
	model.kind = EXPR_COMPUTED;
	model.type = model.is_real ? TYPE_U64 : TYPE_INT;
	return expr_new(arena, model);
}

const struct expr *real_field(struct arena *arena, const struct field *field)
{
	return computed(arena,
			(struct expr){ .is_real = true, .field = field, .compute = compute_field });
}

const struct expr *real_literal(struct arena *arena, struct span text)
{
	const char *copy = arena_string(arena, text);
	char *end = NULL;
	double value = copy ? strtod(copy, &end) : 0;

	if (!end || *end || !strpbrk(copy, ".eE"))
		return NULL;
	return computed(arena, (struct expr){ .is_real = true,
					      .value = bits_of_real(value),
					      .string = text,
					      .compute = compute_literal });
}

static double real_value(const struct expr *expr, const struct expr_input *input)
{
	uint64_t value = expr_integer(expr, input);

	if (expr->is_real)
		return real_of_bits(value);
	return expr->type.is_signed ? (double)(int64_t)value : (double)value;
}

static uint64_t compute_binary(const struct expr *expr, const struct expr_input *input)
{
	double a = real_value(expr->left, input), b = real_value(expr->right, input);

	switch (expr->op) {
	case OP_EQUAL:
		return a == b;
	case OP_NOT_EQUAL:
		return a != b;
	case OP_LESS:
		return a < b;
	case OP_LESS_EQUAL:
		return a <= b;
	case OP_GREATER:
		return a > b;
	case OP_GREATER_EQUAL:
		return a >= b;
	case OP_ADD:
		return bits_of_real(a + b);
	case OP_SUBTRACT:
		return bits_of_real(a - b);
	case OP_MULTIPLY:
		return bits_of_real(a * b);
	default:
		return bits_of_real(b != 0 ? a / b : 0);
	}
}

const struct expr *number_binary(struct arena *arena, enum expr_operator op,
				 const struct expr *left, const struct expr *right)
{
	bool is_arithmetic = op >= OP_ADD && op <= OP_DIVIDE;

	if (!left || !right || (!left->is_real && !right->is_real))
		return expr_binary(arena, op, left, right);
	if (!is_arithmetic && (op < OP_EQUAL || op > OP_GREATER_EQUAL))
		return NULL;
	return computed(arena, (struct expr){ .op = op,
					      .is_real = is_arithmetic,
					      .string = span_of(expr_operator_symbol(op)),
					      .left = left,
					      .right = right,
					      .compute = compute_binary });
}

/* With no event, whether all events have the fields. */
static bool has_fields(const struct expr *expr, const struct event *event)
{
	if (!expr)
		return true;
	if (expr->field && expr->field->is_present &&
	    !(event && field_is_present(expr->field, event)))
		return false;
	return has_fields(expr->left, event) && has_fields(expr->right, event);
}

static uint64_t compute_where_present(const struct expr *expr, const struct expr_input *input)
{
	return has_fields(expr->data, input->event) && expr_integer(expr->data, input);
}

const struct expr *where_present(struct arena *arena, const struct expr *test)
{
	if (has_fields(test, NULL))
		return test;
	/* It keeps the test's operands, so that it is described as the test is. */
	struct expr model = *test;

	model.string =
		test->kind == EXPR_BINARY ? span_of(expr_operator_symbol(test->op)) : test->string;
	model.compute = compute_where_present;
	model.data = test;
	return computed(arena, model);
}
