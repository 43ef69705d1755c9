#include "tracepoint/print/values.h"

/* The kernel's constant string at that address, or else the address. */
static void print_constant_string(struct print_context *context, uint64_t address)
{
	size_t mark = context->out->size;
	struct span text;

	if (printk_table_find(tracing_printk(context->tracing), address, &text))
		text_span(context->out, text);
	else if (!address && prints_as_kernel(context))
		text_string(context->out, "(null)");
	else
		text_hex(context->out, address, 1);
	if (!prints_as_kernel(context))
		text_chomp(context->out, mark);
}

static const struct expr *resolve_choices(struct print_context *context, const struct expr *expr)
{
	while (expr->kind == EXPR_CHOICE)
		expr = expr_integer(expr->condition, &context->input) ? expr->left : expr->right;
	return expr;
}

void print_text(struct print_context *context, const struct expr *expr)
{
	expr = resolve_choices(context, expr);
	if (expr->kind == EXPR_PRINTED)
		((const struct print_helper *)expr->data)->print(context, expr);
	else if (expr_is_constant(expr, 0) && !prints_as_kernel(context))
		return;
	else if (expr->is_integer)
		print_constant_string(context, expr_integer(expr, &context->input));
	else
		text_span(context->out, span_to_nul(expr_bytes(expr, &context->input)));
}

static void print_pointer_expression(struct print_context *context,
				     const struct conversion *conversion, const struct expr *expr)
{
	expr = resolve_choices(context, expr);
	if (expr->is_integer)
		print_pointer(context, conversion, expr_integer(expr, &context->input));
	else if (expr->kind == EXPR_PRINTED)
		print_text(context, expr);
	else
		print_pointee(context, conversion, expr_bytes(expr, &context->input));
}

/* trace-cmd pads neither a constant string of the kernel nor a number that a table has no name for.
 */
static bool is_fitted(struct print_context *context, const struct expr *expr, size_t mark)
{
	expr = resolve_choices(context, expr);
	return prints_as_kernel(context) ||
	       (!expr->is_integer &&
		!(expr->kind == EXPR_PRINTED && span_starts(text_since(context->out, mark), "0x")));
}

void print_piece(struct print_context *context, const struct piece *piece)
{
	struct conversion conversion = piece->conversion;
	size_t mark = context->out->size;

	if (piece->width)
		conversion_set_width(&conversion,
				     (int32_t)expr_integer(piece->width, &context->input));
	if (piece->precision)
		conversion_set_precision(&conversion,
					 (int32_t)expr_integer(piece->precision, &context->input));
	if (conversion.letter == 's') {
		print_text(context, piece->value);
		if (is_fitted(context, piece->value, mark))
			fit_string(context->out, mark, &conversion);
	} else if (conversion.letter == 'p') {
		print_pointer_expression(context, &conversion, piece->value);
	} else {
		print_integer(context->out, &conversion,
			      expr_integer(piece->value, &context->input),
			      prints_as_kernel(context));
	}
}
