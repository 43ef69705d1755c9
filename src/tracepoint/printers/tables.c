#include "tracepoint/printers/tables.h"

#include "tracepoint/print/helper.h"

bool table_entry(const struct expr *entry, uint64_t *value, struct span *name)
{
	if (entry->kind != EXPR_LIST || entry->argument_count != 2 ||
	    entry->arguments[0]->kind != EXPR_CONSTANT || entry->arguments[1]->kind != EXPR_STRING)
		return false;
	*value = entry->arguments[0]->value;
	*name = entry->arguments[1]->string;
	return true;
}

/* How many bytes of the first argument count. Tables mix signed and unsigned constants freely. */
static unsigned operand_size(const struct expr *call)
{
	return MAX(call->arguments[0]->type.size, TYPE_INT.size);
}

static void print_symbolic(struct print_context *context, const struct expr *call)
{
	uint64_t value = call_integer(context, call, 0);
	unsigned size = operand_size(call);
	struct span name;
	uint64_t key;

	for (size_t i = 1; i < call->argument_count; i++) {
		if (table_entry(call->arguments[i], &key, &name) &&
		    !extend(key ^ value, size, false)) {
			text_span(context->out, name);
			return;
		}
	}
	/* The kernel widens the value to a long first. */
	size = prints_as_kernel(context) ? MAX(size, context->tracing->long_size) :
					   call->arguments[0]->type.size;
	text_0x(context->out, extend(value, MAX(size, 1), false));
}

static void print_flags(struct print_context *context, const struct expr *call)
{
	unsigned size = operand_size(call);
	uint64_t value = extend(call_integer(context, call, 0), size, false);
	struct span separator = SPAN("");
	struct span name;
	uint64_t mask;

	for (size_t i = 2; value && i < call->argument_count; i++) {
		if (!table_entry(call->arguments[i], &mask, &name))
			continue;
		if (call->arguments[i]->arguments[0]->type.is_signed)
			mask = extend(mask, size, false);
		/* In the kernel, a mask of 0 matches whatever is left. */
		if ((value & mask) != mask || (!mask && !prints_as_kernel(context)))
			continue;
		text_span(context->out, separator);
		text_span(context->out, name);
		separator = call_bytes(context, call, 1);
		value &= ~mask;
	}
	if (value) {
		text_span(context->out, separator);
		text_0x(context->out, value);
	}
}

const struct expr *table_find_flags(const struct expr *expr)
{
	if (!expr)
		return NULL;
	if (expr->kind == EXPR_PRINTED)
		return ((const struct print_helper *)expr->data)->print == print_flags ? expr :
											 NULL;
	const struct expr *found = table_find_flags(expr->left);

	return found ? found : table_find_flags(expr->right);
}

static const struct print_helper helpers[] = {
	{ "__print_symbolic", 1, .print = print_symbolic },
	{ "__print_symbolic_u64", 1, .print = print_symbolic },
	{ "__print_flags", 2, .print = print_flags },
	{ "__print_flags_u64", 2, .print = print_flags },
	{ 0 },
};

const struct printer_family table_printers = { .helpers = helpers };
