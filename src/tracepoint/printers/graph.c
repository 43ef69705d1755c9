#include "tracepoint/printers/graph.h"

#include "tracepoint/print/values.h"
#include "tracepoint/printers/families.h"

#define INDENT_PER_CALL 2
/* Deeper calls come only from damage. */
#define MAX_DEPTH 4096
#define MAX_ERRNO 4095
#define DURATION_DIGITS 7
#define BLANKS_ROOM 64

static const char blanks[BLANKS_ROOM + 1] =
	"                                                                ";

static char overhead_mark(uint64_t duration, bool as_kernel)
{
	if (duration <= NS_PER_MS)
		return duration > 100 * NS_PER_US ? '!' : duration > 10 * NS_PER_US ? '+' : ' ';
	if (duration > NS_PER_SECOND)
		return '$';
	if (!as_kernel || duration <= 10 * NS_PER_MS)
		return '#';
	return duration > 100 * NS_PER_MS ? '@' : '*';
}

static void print_duration(struct print_context *context, uint64_t duration)
{
	bool as_kernel = prints_as_kernel(context);
	char *at = text_room(context->out);
	char *number = at + 2;

	at[0] = overhead_mark(duration, as_kernel);
	at[1] = ' ';
	at = put_unsigned(number, duration / NS_PER_US);
	if (at - number < DURATION_DIGITS) {
		*at = '.';
		at = put_digits(at + 1, (uint32_t)(duration % NS_PER_US), 3);
		/* The kernel drops decimals to keep the column. */
		at = as_kernel ? MIN(at, number + DURATION_DIGITS + 1) : at;
	}
	memcpy(at, " us         ", 12);
	at = MAX(at, number + DURATION_DIGITS + as_kernel) + strlen(" us ");
	memcpy(at, "|  ", 4);
	text_commit(context->out, at + strlen("|  "));
}

static void print_no_duration(struct print_context *context)
{
	if (prints_as_kernel(context))
		text_string(context->out, "              |  ");
	else
		text_string(context->out, "             |  ");
}

static void indent(struct text *out, int64_t depth)
{
	size_t count = (size_t)MIN(MAX(depth, 0), MAX_DEPTH) * INDENT_PER_CALL;

	if (unlikely(count > BLANKS_ROOM)) {
		text_fill(out, ' ', count);
		return;
	}
	memcpy(text_room(out), blanks, BLANKS_ROOM);
	out->size += count;
}

void print_graph_margin(struct print_context *context)
{
	print_no_duration(context);
	indent(context->out, context->note->depth > 0 ? context->note->depth + 1 : 0);
}

static void print_function(struct print_context *context, uint64_t address)
{
	struct memo_key key = { &context->tracing->kallsyms, address, 0 };
	size_t mark = context->out->size;
	struct kernel_symbol symbol;

	if (memo_recall(context->memo, key, context->out))
		return;
	if (prints_as_kernel(context) || find_symbol(context, address, &symbol))
		print_symbol(context, address, false);
	else
		text_hex(context->out, address, 1);
	memo_keep(context->memo, key, text_since(context->out, mark));
}

static void print_result_value(struct print_context *context, uint64_t result)
{
	const struct print_switches *switches = &context->options->switches;
	bool as_int = prints_as_kernel(context) && result <= UINT32_MAX;
	uint64_t number = extend(result, as_int ? 4 : context->tracing->long_size, true);
	bool is_error = number && -number <= MAX_ERRNO;

	if (switches->decimal_result || (is_error && !switches->hex_result))
		text_signed(context->out, (int64_t)number);
	else
		text_0x(context->out, result);
}

/* What trace-cmd puts after the call or the brace. */
static void print_trace_cmd_tail(struct print_context *context, const struct expr *call,
				 bool has_result, uint64_t result)
{
	const struct event *event = context->input.event;
	struct text *out = context->out;

	if (context->options->switches.depth)
		text_printf(out, " (%d)", (int)call_integer(context, call, 1));
	if (event->class->parts[PART_CALLER]) {
		text_string(out, " /* <-");
		print_symbol(context, event_part(event, PART_CALLER), true);
		text_string(out, " */");
	}
	if (has_result) {
		text_string(out, " (ret=");
		print_result_value(context, result);
		text_char(out, ')');
	}
}

static bool shows_result(const struct print_context *context, bool recorded)
{
	return recorded && !context->options->switches.no_result &&
	       context->options->dialect != DIALECT_TRACE_CMD_3_1;
}

/* __print_entry(function, depth) */
static void print_entry(struct print_context *context, const struct expr *call)
{
	const struct annotation *note = context->note;
	bool is_leaf = context->input.event->flags & EVENT_LEAF;
	bool has_result = shows_result(context, is_leaf && note->has_result);
	struct text *out = context->out;

	if (is_leaf)
		print_duration(context, note->duration);
	else
		print_no_duration(context);
	indent(out, (int64_t)call_integer(context, call, 1));
	print_function(context, call_integer(context, call, 0));
	if (is_leaf)
		text_string(out, "();");
	else
		text_string(out, "() {");
	if (!prints_as_kernel(context)) {
		print_trace_cmd_tail(context, call, has_result, note->result);
	} else if (has_result) {
		text_string(out, " /* = ");
		print_result_value(context, note->result);
		text_string(out, " */");
	}
}

/* __print_exit(function, depth, duration) */
static void print_exit(struct print_context *context, const struct expr *call)
{
	const struct event *event = context->input.event;
	bool has_result = shows_result(context, event->class->parts[PART_RESULT]);
	bool as_kernel = prints_as_kernel(context);
	struct text *out = context->out;

	print_duration(context, call_integer(context, call, 2));
	indent(out, (int64_t)call_integer(context, call, 1));
	text_char(out, '}');
	if (context->options->switches.tail ||
	    (as_kernel && (has_result || event->flags & EVENT_UNPAIRED))) {
		text_string(out, " /* ");
		print_function(context, call_integer(context, call, 0));
		if (as_kernel && has_result) {
			text_string(out, " = ");
			print_result_value(context, event_part(event, PART_RESULT));
		}
		text_string(out, " */");
	}
	if (!as_kernel)
		print_trace_cmd_tail(context, call, has_result, event_part(event, PART_RESULT));
}

static const struct print_helper helpers[] = {
	{ "__print_entry", 2, .print = print_entry, .varies = true },
	{ "__print_exit", 3, .print = print_exit, .varies = true },
	{ 0 },
};

#define ENTRY "__print_entry(REC->func, REC->depth)"
#define EXIT "__print_exit(REC->func, REC->depth, REC->rettime - REC->calltime)"

static const struct special_format formats[] = {
	{ "ftrace", "funcgraph_entry", DIALECTS_TRACE_CMD, "\"%s\", " ENTRY, SPECIAL_PLUGIN },
	{ "ftrace", "fgraph_retaddr_entry", DIALECTS_TRACE_CMD, "\"%s\", " ENTRY, SPECIAL_PLUGIN },
	{ "ftrace", "funcgraph_exit", DIALECTS_TRACE_CMD, "\"%s\", " EXIT, SPECIAL_PLUGIN },
	{ "ftrace", "funcgraph_entry", DIALECTS_KERNEL, "\"%s\\n\", " ENTRY, SPECIAL_WHOLE_LINE },
	{ "ftrace", "fgraph_retaddr_entry", DIALECTS_KERNEL, "\"%s\\n\", " ENTRY,
	  SPECIAL_WHOLE_LINE },
	{ "ftrace", "funcgraph_exit", DIALECTS_KERNEL, "\"%s\\n\", " EXIT, SPECIAL_WHOLE_LINE },
	{ 0 },
};

const struct printer_family graph_printers = { helpers, formats };
