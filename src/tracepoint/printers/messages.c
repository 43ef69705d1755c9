/* trace_printk, trace_puts, trace_marker, and records that have no format. */
#include "tracepoint/print/helper.h"
#include "tracepoint/print/values.h"

/* Numbers are aligned to their size, but to no more than 4. */
static uint64_t take_number(struct cursor *in, unsigned size)
{
	cursor_align(in, MIN(size, 4));
	return cursor_unsigned(in, size);
}

static unsigned stored_size(const struct tracing_data *tracing, const struct conversion *conversion)
{
	if (conversion->letter == 'c')
		return 1;
	return tracing->release >= KERNEL_RELEASE(6, 14) ? MAX(conversion->size, 4) :
							   conversion->size;
}

/* Whether the kernel saved a %p's finished text instead of the pointer. */
static bool is_stored_as_text(const struct tracing_data *tracing,
			      const struct conversion *conversion, const struct cursor *in)
{
	if (!pointer_is_followed(conversion->suffix))
		return false;
	if (tracing->release)
		return tracing->release >= KERNEL_RELEASE(4, 16);
	return cursor_left(in) && is_printable(*in->at);
}

static void print_packed_value(struct print_context *context, struct conversion *conversion,
			       struct cursor *in)
{
	size_t mark = context->out->size;

	if (conversion->width == AMOUNT_ARGUMENT)
		conversion_set_width(conversion, (int32_t)take_number(in, 4));
	if (conversion->precision == AMOUNT_ARGUMENT)
		conversion_set_precision(conversion, (int32_t)take_number(in, 4));
	if (conversion->letter == 's') {
		text_span(context->out, cursor_string(in));
		fit_string(context->out, mark, conversion);
	} else if (conversion->letter != 'p') {
		print_integer(context->out, conversion,
			      take_number(in, stored_size(context->tracing, conversion)), true);
	} else if (is_stored_as_text(context->tracing, conversion, in)) {
		text_span(context->out, cursor_string(in));
	} else {
		print_pointer(context, conversion, take_number(in, conversion->size));
	}
}

/* __print_packed(address of the format, its arguments as vbin_printf() packed them) */
static void print_packed(struct print_context *context, const struct expr *call)
{
	struct cursor in = call_tail(context, call, 1);
	uint64_t address = call_integer(context, call, 0);
	struct conversion conversion = { 0 };
	struct span format;

	if (!printk_table_find(tracing_printk(context->tracing), address, &format)) {
		text_string(context->out, "(NO FORMAT FOUND at ");
		text_hex(context->out, address, 1);
		text_string(context->out, ")\n");
		return;
	}
	/* The kernel stops at a conversion that it does not know. */
	while (format.size && conversion.letter != '?') {
		text_span(context->out,
			  conversion_next(&format, context->tracing->long_size, &conversion));
		if (conversion.letter && conversion.letter != '?')
			print_packed_value(context, &conversion, &in);
	}
}

static void print_raw_data(struct print_context *context, const struct expr *call)
{
	struct span bytes = call_bytes(context, call, 0);

	text_string(context->out, bytes.size ? " " : "");
	text_hex_bytes(context->out, bytes, " ");
}

static void print_record(struct print_context *context, const struct expr *call)
{
	struct span payload = event_payload(context->input.event);

	(void)call;
	text_printf(context->out, "id=%u data=", load_u16(payload.data, context->tracing->swap));
	text_hex_bytes(context->out, span_from(payload, RECORD_COMMON_SIZE), "");
}

static const struct print_helper helpers[] = {
	{ "__print_packed", 2, .print = print_packed },
	{ "__print_raw_data", 1, .print = print_raw_data },
	{ "__print_record", 0, .print = print_record, .varies = true },
	{ 0 },
};

#define PACKED "__print_packed(REC->fmt, &REC->buf)"

static const struct special_format formats[] = {
	{ "ftrace", "bprint", DIALECTS_TRACE_CMD, "\"%ps: %s\", REC->ip, " PACKED, 0 },
	{ "ftrace", "bprint", DIALECT_KERNEL, "\"%s: %s\", __print_ip(REC->ip), " PACKED,
	  SPECIAL_WHOLE_LINE },
	{ "ftrace", "bputs", DIALECT_KERNEL, "\"%s: %s\", __print_ip(REC->ip), REC->str",
	  SPECIAL_WHOLE_LINE },
	{ "ftrace", "print", DIALECT_KERNEL, "\"%s: %s\", __print_ip(REC->ip), REC->buf",
	  SPECIAL_WHOLE_LINE },
	{ "ftrace", "bprint", DIALECT_KERNEL_GRAPH, "\"%s\", " PACKED, SPECIAL_WHOLE_LINE },
	{ "ftrace", "bputs", DIALECT_KERNEL_GRAPH, "\"%s\", REC->str", SPECIAL_WHOLE_LINE },
	{ "ftrace", "print", DIALECT_KERNEL_GRAPH, "\"%s\", REC->buf", SPECIAL_WHOLE_LINE },
	{ "ftrace", "raw_data", DIALECTS_TRACE_CMD,
	  "\"# %x%s\", REC->id, __print_raw_data(REC->buf)", SPECIAL_PLUGIN },
	{ "ftrace", "raw_data", DIALECTS_KERNEL,
	  "\"# %x buf:%s\\n\", REC->id, __print_raw_data(REC->buf)", SPECIAL_WHOLE_LINE },
	{ "", "unknown", DIALECTS_TRACE_CMD | DIALECTS_KERNEL,
	  "\"[UNKNOWN EVENT] %s\", __print_record()", 0 },
	{ 0 },
};

const struct printer_family message_printers = { helpers, formats };
