/* One row with its fields and its stack. */
#include "index/row_stack.h"
#include "server/row_replies.h"

struct details {
	struct row_visitor visitor;
	struct exchange *exchange;
};

/* The kernel declares many of its addresses as plain numbers, but no count is that large. */
static bool is_address(const struct field *field, const struct event *event)
{
	return field->kind == FIELD_INTEGER && !field->is_signed &&
	       (strchr(field->type ?: "", '*') || field_integer(field, event) > INT64_MAX);
}

static struct tl_error *write_fields(const struct event *event, struct text *out)
{
	const struct field *fields = event->class->fields;
	CLEANUP(text_free) struct text value = { 0 };

	json_open(out, "fields", '[');
	for (size_t i = 0; i < event->class->field_count; i++) {
		if (!field_is_present(&fields[i], event))
			continue;
		value.size = 0;
		if (is_address(&fields[i], event))
			text_0x(&value, field_integer(&fields[i], event));
		else
			field_print(&fields[i], event, &value);
		json_open(out, NULL, '{');
		json_field(out, &fields[i]);
		json_span(out, "value", text_since(&value, 0));
		json_close(out, '}');
	}
	json_close(out, ']');
	return text_error(&value);
}

static void write_frame(const struct stack_frame *frame, struct text *out)
{
	json_open(out, NULL, '{');
	json_open(out, "address", '"');
	text_0x(out, frame->address);
	json_close(out, '"');
	json_span(out, "name", frame->name);
	json_integer(out, "offset", (int64_t)frame->offset);
	json_span(out, "binary", frame->binary);
	json_bool(out, "kernel", frame->in_kernel);
	json_bool(out, "inlined", frame->is_inlined);
	json_close(out, '}');
}

static struct tl_error *write_details(struct row_visitor *visitor, struct memo *memo,
				      struct row row)
{
	struct exchange *exchange = container_of(visitor, struct details, visitor)->exchange;
	struct row_stack *stack = arena_new(&exchange->arena, struct row_stack);
	const struct viewer *viewer = exchange->viewer;
	struct text *out = &exchange->body;

	if (!stack)
		return error_no_memory();
	TRY(json_row(exchange, "row", memo, row, SIZE_MAX));
	TRY(write_fields(row.event, out));
	TRY(row_stack_find(viewer->selection->session, row_printer_namer(viewer->row_printer), row,
			   stack));
	json_open(out, "stack", '[');
	for (size_t i = 0; i < stack->count; i++)
		write_frame(&stack->frames[i], out);
	json_close(out, ']');
	return NULL;
}

static struct tl_error *answer(struct exchange *exchange)
{
	CLEANUP(row_list_give_back) struct row_list *all = NULL;
	struct details details = { { write_details }, exchange };
	const char *typed;
	uint64_t row = 0;

	TRY(parameter_required(exchange, "index", &typed));
	TRY(parameter_unsigned(exchange, "index", 0, INT64_MAX, &row));
	TRY(row_list_take(exchange->viewer->row_lists, &(struct row_test_spec){ 0 }, &all));
	if (row >= row_list_state(all).total) {
		exchange->status = HTTP_NOT_FOUND;
		return error_usage("there is no row %s", typed);
	}
	json_open(&exchange->body, NULL, '{');
	TRY(rows_visit(all, row, row + 1, &details.visitor));
	json_close(&exchange->body, '}');
	return NULL;
}

const struct route event_route = { "api/event", answer };
