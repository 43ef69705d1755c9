/* The function tracer, and stacks. */
#include "tracepoint/print/helper.h"
#include "tracepoint/print/values.h"

#define INDENT_PER_CALL 3
/* Stands in a stack for a return through ftrace's trampoline. */
#define TRAMPOLINE_MARKER 0x7fffffff

/* Which of a symbol's texts a memo holds. */
enum look {
	LOOK_NAME,
	LOOK_FRAME,
};

/* As the kernel's seq_print_ip_sym(): no module, and no offset unless asked for. */
static void print_ip_as_kernel(struct print_context *context, uint64_t address)
{
	struct kernel_symbol symbol;

	if (!address) {
		text_char(context->out, '0');
	} else if (!find_symbol(context, address, &symbol)) {
		text_string(context->out, "0x");
		text_hex(context->out, address, 8);
	} else if (context->options->switches.offset) {
		print_symbol(context, address, true);
	} else {
		text_span(context->out, symbol.name);
	}
}

static void print_name(struct print_context *context, uint64_t address)
{
	struct kernel_symbol symbol;

	if (prints_as_kernel(context)) {
		print_ip_as_kernel(context, address);
		return;
	}
	print_symbol(context, address, context->options->switches.offset);
	if (context->options->switches.offset && find_symbol(context, address, &symbol))
		text_char(context->out, ' ');
}

static void print_frame(struct print_context *context, uint64_t address)
{
	struct text *out = context->out;
	struct kernel_symbol symbol;

	text_string(out, prints_as_kernel(context) ? " => " : "=> ");
	if (prints_as_kernel(context) && address == TRAMPOLINE_MARKER) {
		text_string(out, "[FTRACE TRAMPOLINE]");
	} else if (prints_as_kernel(context)) {
		print_name(context, address);
	} else if (find_symbol(context, address, &symbol)) {
		print_name(context, address);
		text_string(out, " (");
		text_hex(out, address, 1);
		text_char(out, ')');
	} else {
		text_hex(out, address, 1);
	}
	text_char(out, '\n');
}

static void print_remembered(struct print_context *context, uint64_t address, enum look look)
{
	struct memo_key key = { context->tracing, address, look };
	size_t mark = context->out->size;

	if (memo_recall(context->memo, key, context->out))
		return;
	if (look == LOOK_FRAME)
		print_frame(context, address);
	else
		print_name(context, address);
	memo_keep(context->memo, key, text_since(context->out, mark));
}

static void print_ip(struct print_context *context, const struct expr *call)
{
	print_name(context, call_integer(context, call, 0));
}

/* The function of a return probe, without its module. A uprobe's has no symbol. */
static void print_probed(struct print_context *context, const struct expr *call)
{
	uint64_t address = call_integer(context, call, 0);
	struct kernel_symbol symbol;

	if (find_symbol(context, address, &symbol))
		text_span(context->out, symbol.name);
	else
		text_0x(context->out, address);
}

static void print_call(struct print_context *context, const struct expr *call)
{
	uint64_t parent = call_integer(context, call, 1);
	bool as_kernel = prints_as_kernel(context);

	if (!as_kernel && !context->options->switches.no_indent)
		text_fill(context->out, ' ', (size_t)context->note->depth * INDENT_PER_CALL);
	print_remembered(context, call_integer(context, call, 0), LOOK_NAME);
	if (as_kernel ? parent != 0 : context->options->switches.parent) {
		text_string(context->out, as_kernel ? " <-" : " <-- ");
		print_remembered(context, parent, LOOK_NAME);
	}
}

/* The time of the last of several repeated calls, given how long before the record it was. */
static void print_time_before(struct print_context *context, const struct expr *call)
{
	uint64_t time = (uint64_t)context->input.event->time - call_integer(context, call, 0);
	uint64_t micros = (time + NS_PER_US / 2) / NS_PER_US;

	text_printf(context->out, "%5llu.%06u", (unsigned long long)(micros / 1000000),
		    (unsigned)(micros % 1000000));
}

/* __print_stack(first frame, count). The format declares eight frames, whatever the record holds.
 */
static void print_stack(struct print_context *context, const struct expr *call)
{
	unsigned size = context->tracing->long_size;
	struct cursor in = call_tail(context, call, 0);
	uint64_t count = call_integer(context, call, 1);

	/* Kernels before 3.1 do not count. */
	for (count = count ? count : UINT64_MAX; count && cursor_left(&in) >= size; count--) {
		uint64_t address = cursor_unsigned(&in, size);

		if ((uint32_t)address == UINT32_MAX)
			break;
		print_remembered(context, address, LOOK_FRAME);
	}
}

static void print_user_stack(struct print_context *context, const struct expr *call)
{
	unsigned size = context->tracing->long_size;
	struct cursor in = call_tail(context, call, 0);
	uint64_t address;

	while ((address = cursor_unsigned(&in, size)) &&
	       extend(address, size, true) != UINT64_MAX) {
		text_string(context->out, " =>  <");
		text_hex(context->out, address, 2 * size);
		text_string(context->out, ">\n");
	}
}

/* A stack as a field of a synthetic event. Some kernels put the number of frames first. */
static void print_stack_field(struct print_context *context, const struct expr *call)
{
	struct span bytes = call_bytes(context, call, 0);
	struct cursor in = cursor_over(bytes, context->tracing->swap);
	uint64_t address;

	text_string(context->out, "STACK:\n");
	while ((address = cursor_unsigned(&in, context->tracing->long_size))) {
		if (address < bytes.size)
			continue;
		text_string(context->out, "=> ");
		print_symbol(context, address, true);
		text_char(context->out, '\n');
	}
}

static const struct print_helper helpers[] = {
	{ "__print_ip", 1, .print = print_ip },
	{ "__print_probed", 1, .print = print_probed },
	{ "__print_call", 2, .print = print_call, .varies = true },
	{ "__print_time_before", 1, .print = print_time_before, .varies = true },
	{ "__print_stack", 2, .print = print_stack, .varies = true },
	{ "__print_user_stack", 1, .print = print_user_stack, .varies = true },
	{ "__get_stacktrace", 1, .print = print_stack_field },
	{ 0 },
};

#define CALL "__print_call(REC->ip, REC->parent_ip)"
#define LAST_CALL "__print_time_before((u64)REC->top_delta_ts << 32 | REC->bottom_delta_ts)"
#define STACK "__print_stack(&REC->caller, REC->size)"
#define OLD_STACK "__print_stack(&REC->caller, 0)"

static const struct special_format formats[] = {
	{ "ftrace", "function", DIALECTS_TRACE_CMD, "\"%s\", " CALL, SPECIAL_PLUGIN },
	{ "ftrace", "function", DIALECTS_KERNEL, "\"%s\\n\", " CALL, SPECIAL_WHOLE_LINE },
	{ "ftrace", "func_repeats", DIALECTS_TRACE_CMD,
	  "\"%s (count: %u  last_ts: %s)\", " CALL ", REC->count, " LAST_CALL, SPECIAL_PLUGIN },
	{ "ftrace", "func_repeats", DIALECTS_KERNEL,
	  "\"%s (repeats: %u, last_ts: %s)\\n\", " CALL ", REC->count, " LAST_CALL,
	  SPECIAL_WHOLE_LINE },
	{ "ftrace", "kernel_stack", DIALECTS_TRACE_CMD, "\"<stack trace >\\n%s\", " STACK,
	  SPECIAL_PLUGIN },
	{ "ftrace", "kernel_stack", DIALECTS_TRACE_CMD, "\"<stack trace >\\n%s\", " OLD_STACK,
	  SPECIAL_PLUGIN },
	{ "ftrace", "kernel_stack", DIALECTS_KERNEL, "\"<stack trace>\\n%s\", " STACK,
	  SPECIAL_WHOLE_LINE },
	{ "ftrace", "kernel_stack", DIALECTS_KERNEL, "\"<stack trace>\\n%s\", " OLD_STACK,
	  SPECIAL_WHOLE_LINE },
	{ "ftrace", "user_stack", DIALECTS_KERNEL,
	  "\"<user stack trace>\\n%s\", __print_user_stack(&REC->caller)", SPECIAL_WHOLE_LINE },
	{ 0 },
};

const struct printer_family function_printers = { helpers, formats };
