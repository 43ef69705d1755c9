/*
 * Expressions over an event's fields, with C's integer rules. Print formats and filters both
 * compile to them. The builders fold constants, and pass NULL on: any of them returns NULL if an
 * operand is NULL or of the wrong sort, if the result is too large, or if there is no memory.
 */
#pragma once

#include "base/arena.h"
#include "model/field.h"

enum expr_kind {
	/* Integers. */
	EXPR_CONSTANT,
	EXPR_FIELD,
	EXPR_UNKNOWN,  /* a name whose value the trace does not hold */
	EXPR_ELEMENT,  /* the integer that the EXPR_BYTES in `left` points at */
	EXPR_CAST,     /* of `left` */
	EXPR_BINARY,   /* `left` `op` `right` */
	EXPR_COMPUTED, /* by `compute` */
	/* Of the same sort as its branches: `condition` ? `left` : `right`. */
	EXPR_CHOICE,
	/* Not integers. */
	EXPR_BYTES,   /* a pointer `left` bytes into `field`, to elements of `type` */
	EXPR_STRING,  /* the literal `string` */
	EXPR_LIST,    /* the `arguments` */
	EXPR_PRINTED, /* text that `data`, which belongs to the printer, makes of the `arguments` */
};

/* In order of rising precedence in C. */
enum expr_operator {
	OP_OR,
	OP_AND,
	OP_BIT_OR,
	OP_BIT_XOR,
	OP_BIT_AND,
	OP_EQUAL,
	OP_NOT_EQUAL,
	OP_LESS,
	OP_LESS_EQUAL,
	OP_GREATER,
	OP_GREATER_EQUAL,
	OP_SHIFT_LEFT,
	OP_SHIFT_RIGHT,
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_REMAINDER,
};

struct integer_type {
	uint8_t size; /* 1, 2, 4 or 8 */
	bool is_signed;
};

#define TYPE_INT ((struct integer_type){ 4, true })
#define TYPE_I64 ((struct integer_type){ 8, true })
#define TYPE_U64 ((struct integer_type){ 8, false })

/* Limits that keep evaluation within the stack, and its time in proportion to the source. */
#define EXPR_MAX_DEPTH 400
#define EXPR_MAX_WEIGHT 100000

/* The event that an expression is about. */
struct expr_input {
	const struct event *event;
	const char *task_name; /* NULL if unknown */
};

struct expr {
	enum expr_kind kind;
	enum expr_operator op;
	struct integer_type type;
	bool is_integer;
	bool is_real;       /* in filters: the integer holds the bits of a double */
	bool needs_unknown; /* holds an EXPR_UNKNOWN outside any list */
	/* Depends on more than `sole_field`, which is NULL for a constant. */
	bool varies;
	const struct field *sole_field;
	uint32_t depth, weight;

	uint64_t value; /* sign-extended if the type is signed, as are all results */
	const struct field *field;
	struct span string;
	const struct expr *condition, *left, *right;
	const struct expr *const *arguments;
	size_t argument_count;
	uint64_t (*compute)(const struct expr *expr, const struct expr_input *input);
	const void *data;
};

const struct expr *expr_constant(struct arena *arena, uint64_t value, struct integer_type type);
/* An integer, or for a string or an array, a pointer to its start. */
const struct expr *expr_field(struct arena *arena, const struct field *field);
const struct expr *expr_cast(struct arena *arena, const struct expr *operand,
			     struct integer_type type);
const struct expr *expr_binary(struct arena *arena, enum expr_operator op, const struct expr *left,
			       const struct expr *right);
/* `symbol` is one of + - ! ~ */
const struct expr *expr_unary(struct arena *arena, char symbol, const struct expr *operand);
const struct expr *expr_choice(struct arena *arena, const struct expr *condition,
			       const struct expr *left, const struct expr *right);
/* Any other node: copies `model` and its arguments, and works out what follows from its parts. */
const struct expr *expr_new(struct arena *arena, struct expr model);

/* Finds a binary operator by its spelling. */
bool expr_operator_by_symbol(struct span symbol, enum expr_operator *op);
const char *expr_operator_symbol(enum expr_operator op);
/* From 1, for ||, to 10. */
unsigned expr_precedence(enum expr_operator op);

uint64_t expr_evaluate(const struct expr *expr, const struct expr_input *input);
/* From where a pointer points to the end of its field; a literal's text; else empty. */
struct span expr_bytes(const struct expr *expr, const struct expr_input *input);

/* The value of an integer expression. Dividing by zero gives zero. */
static ALWAYS_INLINE uint64_t expr_integer(const struct expr *expr, const struct expr_input *input)
{
	if (expr->kind == EXPR_FIELD)
		return field_integer(expr->field, input->event);
	return expr->kind == EXPR_CONSTANT ? expr->value : expr_evaluate(expr, input);
}

static inline bool expr_is_constant(const struct expr *expr, uint64_t value)
{
	return expr->kind == EXPR_CONSTANT && expr->value == value;
}
