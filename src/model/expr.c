#include "model/expr.h"

static const struct {
	const char *symbol;
	unsigned precedence;
} operators[] = {
	[OP_OR] = { "||", 1 },
	[OP_AND] = { "&&", 2 },
	[OP_BIT_OR] = { "|", 3 },
	[OP_BIT_XOR] = { "^", 4 },
	[OP_BIT_AND] = { "&", 5 },
	[OP_EQUAL] = { "==", 6 },
	[OP_NOT_EQUAL] = { "!=", 6 },
	[OP_LESS] = { "<", 7 },
	[OP_LESS_EQUAL] = { "<=", 7 },
	[OP_GREATER] = { ">", 7 },
	[OP_GREATER_EQUAL] = { ">=", 7 },
	[OP_SHIFT_LEFT] = { "<<", 8 },
	[OP_SHIFT_RIGHT] = { ">>", 8 },
	[OP_ADD] = { "+", 9 },
	[OP_SUBTRACT] = { "-", 9 },
	[OP_MULTIPLY] = { "*", 10 },
	[OP_DIVIDE] = { "/", 10 },
	[OP_REMAINDER] = { "%", 10 },
};

bool expr_operator_by_symbol(struct span symbol, enum expr_operator *op)
{
	for (unsigned i = 0; symbol.size && i < ARRAY_SIZE(operators); i++) {
		if (symbol.data[0] == operators[i].symbol[0] &&
		    span_is(symbol, operators[i].symbol)) {
			*op = (enum expr_operator)i;
			return true;
		}
	}
	return false;
}

const char *expr_operator_symbol(enum expr_operator op)
{
	return operators[op].symbol;
}

unsigned expr_precedence(enum expr_operator op)
{
	return operators[op].precedence;
}

static void inherit(struct expr *expr, const struct expr *part)
{
	if (!part)
		return;
	expr->depth = MAX(expr->depth, part->depth + 1);
	expr->weight = MIN(expr->weight + part->weight, EXPR_MAX_WEIGHT + 1);
	/* A table's entries that cannot be worked out just never match. */
	expr->needs_unknown |= part->needs_unknown && expr->kind != EXPR_LIST;
	expr->varies |= part->varies || (expr->sole_field && part->sole_field &&
					 expr->sole_field != part->sole_field);
	if (part->sole_field)
		expr->sole_field = part->sole_field;
}

const struct expr *expr_new(struct arena *arena, struct expr model)
{
	const struct expr **arguments = NULL;

	model.depth = model.weight = 1;
	model.is_integer |= model.kind < EXPR_CHOICE;
	model.needs_unknown = model.kind == EXPR_UNKNOWN;
	model.varies |= model.kind == EXPR_BYTES;
	model.sole_field = model.kind == EXPR_FIELD ? model.field : NULL;
	inherit(&model, model.condition);
	inherit(&model, model.left);
	inherit(&model, model.right);
	if (model.argument_count &&
	    !(arguments = arena_array(arena, const struct expr *, model.argument_count)))
		return NULL;
	for (size_t i = 0; i < model.argument_count; i++) {
		if (!(arguments[i] = model.arguments[i]))
			return NULL;
		inherit(&model, arguments[i]);
	}
	model.arguments = arguments;
	if (model.depth > EXPR_MAX_DEPTH || model.weight > EXPR_MAX_WEIGHT)
		return NULL;
	struct expr *expr = arena_new(arena, struct expr);

	if (expr)
		*expr = model;
	return expr;
}

const struct expr *expr_constant(struct arena *arena, uint64_t value, struct integer_type type)
{
	value = extend(value, type.size, type.is_signed);
	return expr_new(arena,
			(struct expr){ .kind = EXPR_CONSTANT, .type = type, .value = value });
}

const struct expr *expr_field(struct arena *arena, const struct field *field)
{
	if (!field)
		return NULL;
	return expr_new(arena,
			(struct expr){
				.kind = field->kind == FIELD_INTEGER ? EXPR_FIELD : EXPR_BYTES,
				.type = { field->element_size, field->is_signed },
				.field = field,
			});
}

static bool is_integer(const struct expr *expr)
{
	return expr && expr->is_integer;
}

const struct expr *expr_cast(struct arena *arena, const struct expr *operand,
			     struct integer_type type)
{
	if (!is_integer(operand))
		return NULL;
	if (operand->type.size == type.size && operand->type.is_signed == type.is_signed)
		return operand;
	if (operand->kind == EXPR_CONSTANT)
		return expr_constant(arena, operand->value, type);
	struct expr model = { .kind = EXPR_CAST, .type = type, .left = operand };
	bool widens =
		type.size > operand->type.size && (type.is_signed || !operand->type.is_signed);

	/* Where every value keeps its bits, a field only changes its label. */
	if (operand->kind == EXPR_FIELD && (widens || type.size == 8))
		model = (struct expr){ .kind = EXPR_FIELD, .type = type, .field = operand->field };
	return expr_new(arena, model);
}

static struct integer_type promoted(struct integer_type type)
{
	return type.size < TYPE_INT.size ? TYPE_INT : type;
}

/* C's usual arithmetic conversions. */
static struct integer_type common_type(struct integer_type a, struct integer_type b)
{
	a = promoted(a);
	b = promoted(b);
	if (a.size != b.size)
		return a.size > b.size ? a : b;
	return (struct integer_type){ a.size, a.is_signed && b.is_signed };
}

const struct expr *expr_binary(struct arena *arena, enum expr_operator op, const struct expr *left,
			       const struct expr *right)
{
	if (!is_integer(left) || !is_integer(right))
		return NULL;
	struct expr model = { .kind = EXPR_BINARY, .op = op, .type = TYPE_INT };
	struct integer_type common = common_type(left->type, right->type);

	if (op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT) {
		model.type = promoted(left->type);
		left = expr_cast(arena, left, model.type);
	} else if (op != OP_OR && op != OP_AND) {
		if (op < OP_EQUAL || op > OP_GREATER_EQUAL)
			model.type = common;
		left = expr_cast(arena, left, common);
		right = expr_cast(arena, right, common);
	}
	if (!left || !right)
		return NULL;
	model.left = left;
	model.right = right;
	if (left->kind == EXPR_CONSTANT && right->kind == EXPR_CONSTANT)
		return expr_constant(arena, expr_evaluate(&model, NULL), model.type);
	return expr_new(arena, model);
}

const struct expr *expr_unary(struct arena *arena, char symbol, const struct expr *operand)
{
	const struct expr *other = expr_constant(arena, symbol == '~' ? UINT64_MAX : 0, TYPE_INT);

	if (symbol == '!')
		return expr_binary(arena, OP_EQUAL, operand, other);
	if (symbol == '~')
		return expr_binary(arena, OP_BIT_XOR, operand, other);
	return expr_binary(arena, symbol == '-' ? OP_SUBTRACT : OP_ADD, other, operand);
}

const struct expr *expr_choice(struct arena *arena, const struct expr *condition,
			       const struct expr *left, const struct expr *right)
{
	if (!is_integer(condition) || !left || !right)
		return NULL;
	struct expr model = { .kind = EXPR_CHOICE, .condition = condition };

	model.is_integer = left->is_integer && right->is_integer;
	if (model.is_integer) {
		model.type = common_type(left->type, right->type);
		left = expr_cast(arena, left, model.type);
		right = expr_cast(arena, right, model.type);
	}
	if (condition->kind == EXPR_CONSTANT)
		return condition->value ? left : right;
	model.left = left;
	model.right = right;
	return left && right ? expr_new(arena, model) : NULL;
}

static bool is_less(uint64_t a, uint64_t b, bool is_signed)
{
	return is_signed ? (int64_t)a < (int64_t)b : a < b;
}

static uint64_t divide(uint64_t a, uint64_t b, bool is_signed)
{
	if (!b)
		return 0;
	if (!is_signed)
		return a / b;
	return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

static uint64_t apply(enum expr_operator op, uint64_t a, uint64_t b, bool is_signed)
{
	switch (op) {
	case OP_OR:
	case OP_AND:
		return b != 0; /* the left operand did not settle it */
	case OP_BIT_OR:
		return a | b;
	case OP_BIT_XOR:
		return a ^ b;
	case OP_BIT_AND:
		return a & b;
	case OP_EQUAL:
		return a == b;
	case OP_NOT_EQUAL:
		return a != b;
	case OP_LESS:
		return is_less(a, b, is_signed);
	case OP_LESS_EQUAL:
		return !is_less(b, a, is_signed);
	case OP_GREATER:
		return is_less(b, a, is_signed);
	case OP_GREATER_EQUAL:
		return !is_less(a, b, is_signed);
	case OP_SHIFT_LEFT:
		return b < 64 ? a << b : 0;
	case OP_SHIFT_RIGHT:
		if (is_signed)
			return (uint64_t)((int64_t)a >> MIN(b, 63));
		return b < 64 ? a >> b : 0;
	case OP_ADD:
		return a + b;
	case OP_SUBTRACT:
		return a - b;
	case OP_MULTIPLY:
		return a * b;
	case OP_DIVIDE:
		return divide(a, b, is_signed);
	case OP_REMAINDER:
		return b ? a - divide(a, b, is_signed) * b : 0;
	}
	return 0;
}

static uint64_t evaluate_binary(const struct expr *expr, const struct expr_input *input)
{
	uint64_t left = expr_integer(expr->left, input);

	if (expr->op == (left ? OP_OR : OP_AND))
		return left != 0;
	return apply(expr->op, left, expr_integer(expr->right, input), expr->left->type.is_signed);
}

static const struct expr *chosen(const struct expr *choice, const struct expr_input *input)
{
	return expr_integer(choice->condition, input) ? choice->left : choice->right;
}

static uint64_t evaluate_element(const struct expr *expr, const struct expr_input *input)
{
	struct span bytes = expr_bytes(expr->left, input);

	if (bytes.size < expr->type.size)
		return 0;
	return load_unsigned(bytes.data, expr->type.size, expr->left->field->swap);
}

uint64_t expr_evaluate(const struct expr *expr, const struct expr_input *input)
{
	uint64_t value;

	switch (expr->kind) {
	case EXPR_BINARY:
		value = evaluate_binary(expr, input);
		break;
	case EXPR_CHOICE:
		return expr_integer(chosen(expr, input), input);
	case EXPR_CAST:
		value = expr_integer(expr->left, input);
		break;
	case EXPR_ELEMENT:
		value = evaluate_element(expr, input);
		break;
	case EXPR_COMPUTED:
		value = expr->compute(expr, input);
		break;
	default:
		return 0;
	}
	return extend(value, expr->type.size, expr->type.is_signed);
}

struct span expr_bytes(const struct expr *expr, const struct expr_input *input)
{
	if (expr->kind == EXPR_BYTES) {
		uint64_t skipped = expr->left ? expr_integer(expr->left, input) : 0;

		return span_from(field_bytes(expr->field, input->event),
				 (size_t)MIN(skipped, SIZE_MAX));
	}
	if (expr->kind == EXPR_CHOICE)
		return expr_bytes(chosen(expr, input), input);
	return expr->kind == EXPR_STRING ? expr->string : SPAN("");
}
