/* One row with its fields and its stack. */
#include "index/row_stack.h"
#include "server/row_replies.h"

struct details {
	struct job job;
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

static struct tl_error *write_details(const struct job *job, void *memo, const struct batch *batch,
				      struct text *scratch)
{
	struct exchange *exchange = container_of(job, const struct details, job)->exchange;
	struct row_stack *stack = arena_new(&exchange->arena, struct row_stack);
	const struct viewer *viewer = exchange->viewer;
	struct namer *namer = row_printer_namer(viewer->row_printer);
	struct row row = row_in(batch, 0);
	struct row_cells cells = row_cells_of(viewer->row_printer, memo, row, scratch);
	struct text *out = &exchange->body;

	if (!stack)
		return error_no_memory();
	json_row(out, "row", &cells);
	TRY(write_fields(row.event, out));
	TRY(row_stack_find(viewer->selection->session, namer, row, stack));
	bool lacks_name = span_contains(cells.info, "[unknown]");

	json_open(out, "stack", '[');
	for (size_t i = 0; i < stack->count; i++) {
		write_frame(&stack->frames[i], out);
		lacks_name |= !stack->frames[i].name.size;
	}
	json_close(out, ']');
	if (lacks_name)
		namer_notice_missing(namer, row.event->class->trace);
	write_notices(out, "notices", &exchange->findings);
	return text_error(scratch);
}

static struct tl_error *answer(struct exchange *exchange)
{
	struct details details = { { .worker_size = sizeof(struct memo), .process = write_details },
				   exchange };
	struct index *index = exchange->viewer->index;
	const char *typed;
	uint64_t row = 0;

	TRY(parameter_required(exchange, "index", &typed));
	TRY(parameter_unsigned(exchange, "index", 0, INT64_MAX, &row));
	if (row >= index_progress(index).rows) {
		exchange->status = HTTP_NOT_FOUND;
		return error_usage("there is no row %s", typed);
	}
	json_open(&exchange->body, NULL, '{');
	TRY(index_run_rows(index, &details.job, row, row + 1));
	json_close(&exchange->body, '}');
	return NULL;
}

const struct route event_route = { "api/event", answer };
