/* Unwinding tables use expressions for stubs, signal frames and realigned stacks. None branches. */
#include "symbols/frame.h"

#include <dwarf.h>

struct operands {
	uint64_t values[32];
	size_t count;
	bool failed;
};

static void push(struct operands *stack, uint64_t value)
{
	if (stack->count < ARRAY_SIZE(stack->values))
		stack->values[stack->count++] = value;
	else
		stack->failed = true;
}

static uint64_t peek(struct operands *stack, uint64_t depth)
{
	stack->failed |= depth >= stack->count;
	return stack->failed ? 0 : stack->values[stack->count - 1 - depth];
}

static uint64_t pop(struct operands *stack)
{
	uint64_t value = peek(stack, 0);

	stack->count -= !stack->failed;
	return value;
}

static uint64_t combine(struct operands *stack, unsigned operation)
{
	uint64_t b = pop(stack), a = pop(stack);

	switch (operation) {
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_shr:
		return b < 64 ? a >> b : 0;
	case DW_OP_eq:
		return a == b;
	case DW_OP_ne:
		return a != b;
	case DW_OP_ge:
		return (int64_t)a >= (int64_t)b;
	case DW_OP_gt:
		return (int64_t)a > (int64_t)b;
	case DW_OP_le:
		return (int64_t)a <= (int64_t)b;
	case DW_OP_lt:
		return (int64_t)a < (int64_t)b;
	default:
		stack->failed = true;
		return 0;
	}
}

/* Takes an operation's operands from the stack, and gives its result. */
static uint64_t operate(const struct frame *frame, const Dwarf_Op *operation, uint64_t cfa,
			struct operands *stack)
{
	uint64_t value = 0;

	switch (operation->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return operation->atom - DW_OP_lit0;
	case DW_OP_const1u ... DW_OP_consts:
		return operation->number;
	case DW_OP_breg0 ... DW_OP_breg31:
		stack->failed |= !frame_get(frame, operation->atom - DW_OP_breg0, &value);
		return value + operation->number;
	case DW_OP_bregx:
	case DW_OP_regx:
		stack->failed |= !frame_get(frame, operation->number, &value);
		return value + (operation->atom == DW_OP_bregx ? operation->number2 : 0);
	case DW_OP_call_frame_cfa:
		return cfa;
	case DW_OP_deref:
		stack->failed |= !frame_load(frame, pop(stack), &value);
		return value;
	case DW_OP_plus_uconst:
		return pop(stack) + operation->number;
	case DW_OP_dup:
		return peek(stack, 0);
	case DW_OP_over:
		return peek(stack, 1);
	case DW_OP_pick:
		return peek(stack, operation->number);
	default:
		return combine(stack, operation->atom);
	}
}

bool frame_evaluate(const struct frame *frame, const struct expression *expression, uint64_t cfa,
		    uint64_t *value)
{
	struct operands stack = { 0 };

	for (size_t i = 0; i < expression->count && !stack.failed; i++) {
		const Dwarf_Op *operation = &expression->operations[i];

		if (operation->atom == DW_OP_drop)
			pop(&stack);
		else if (operation->atom != DW_OP_stack_value && operation->atom != DW_OP_nop)
			push(&stack, operate(frame, operation, cfa, &stack));
	}
	*value = pop(&stack);
	return !stack.failed;
}

bool frame_fetch(const struct frame *frame, const struct expression *expression, uint64_t cfa,
		 uint64_t *value)
{
	unsigned last = expression->operations[expression->count - 1].atom;

	return frame_evaluate(frame, expression, cfa, value) &&
	       (last == DW_OP_stack_value || last == DW_OP_regx ||
		frame_load(frame, *value, value));
}
