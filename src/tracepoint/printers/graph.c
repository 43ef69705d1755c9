#include "tracepoint/printers/graph.h"

#include "tracepoint/print/helper.h"
#include "tracepoint/print/values.h"

#define INDENT_PER_CALL 2
/* Deeper calls come only from damage. */
#define MAX_DEPTH 4096
#define MAX_ERRNO 4095
#define DURATION_DIGITS 7
#define EMPTY_DURATION_COLUMNS 13
#define BLANKS_ROOM 64

static const char blanks[BLANKS_ROOM + 1] =
	"                                                                ";

static ALWAYS_INLINE char overhead_mark(uint64_t duration, bool as_kernel)
{
	if (likely(duration <= NS_PER_MS))
		return " +!"[(duration > 10 * NS_PER_US) + (duration > 100 * NS_PER_US)];
	if (duration > NS_PER_SECOND)
		return '$';
	return "#*@"[as_kernel ? (duration > 10 * NS_PER_MS) + (duration > 100 * NS_PER_MS) : 0];
}

static ALWAYS_INLINE char *put_duration(char *at, uint64_t duration, bool as_kernel)
{
	char *number = at + 2;

	at[0] = overhead_mark(duration, as_kernel);
	at[1] = ' ';
	/* Most calls take less than 10 us, and their four digits fit the column as they are. */
	if (likely(duration < 10 * NS_PER_US)) {
		put_digits(number + 1, (uint32_t)duration, 4);
		number[0] = number[1];
		number[1] = '.';
		at = number + strlen("0.000");
	} else if ((at = put_unsigned(number, duration / NS_PER_US)) < number + DURATION_DIGITS) {
		*at = '.';
		at = put_digits(at + 1, (uint32_t)(duration % NS_PER_US), 3);
		/* The kernel drops decimals to keep the column. */
		at = as_kernel ? MIN(at, number + DURATION_DIGITS + 1) : at;
	}
	memcpy(at, " us             ", 16);
	return MAX(at, number + DURATION_DIGITS + as_kernel) + strlen(" us ");
}

/* The duration, if there is one, the bar after it and the indentation. */
static ALWAYS_INLINE void print_margin(struct print_context *context, const uint64_t *duration,
				       int64_t depth)
{
	size_t count = (size_t)MIN(MAX(depth, 0), MAX_DEPTH) * INDENT_PER_CALL;
	bool as_kernel = prints_as_kernel(context);
	char *at = text_room(context->out);

	memcpy(at, blanks, 16);
	at = duration ? put_duration(at, *duration, as_kernel) :
			at + EMPTY_DURATION_COLUMNS + as_kernel;
	*at++ = '|';
	memcpy(at, blanks, BLANKS_ROOM);
	at += strlen("  ");
	if (likely(count <= BLANKS_ROOM - strlen("  "))) {
		text_commit(context->out, at + count);
	} else {
		text_commit(context->out, at);
		text_fill(context->out, ' ', count);
	}
}

void print_graph_margin(struct print_context *context)
{
	print_margin(context, NULL, context->note->depth > 0 ? context->note->depth + 1 : 0);
}

static NO_INLINE void look_up_function(struct print_context *context, struct memo_key key)
{
	size_t mark = context->out->size;
	struct kernel_symbol symbol;

	if (prints_as_kernel(context) || find_symbol(context, key.value, &symbol))
		print_symbol(context, key.value, false);
	else
		text_hex(context->out, key.value, 1);
	memo_keep(context->memo, key, text_since(context->out, mark));
}

static ALWAYS_INLINE void print_function(struct print_context *context, uint64_t address)
{
	struct memo_key key = { &context->tracing->kallsyms, address, 0 };

	if (!memo_recall(context->memo, key, context->out))
		look_up_function(context, key);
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

static void print_caller(struct print_context *context, const char *before, const char *after)
{
	text_string(context->out, before);
	print_symbol(context, event_part(context->input.event, PART_CALLER), true);
	text_string(context->out, after);
}

/* What trace-cmd puts after the call or the brace. */
static ALWAYS_INLINE void print_trace_cmd_tail(struct print_context *context,
					       const struct expr *call, bool has_caller,
					       bool has_result, uint64_t result)
{
	struct text *out = context->out;

	if (context->options->switches.depth)
		text_printf(out, " (%d)", (int)call_integer(context, call, 1));
	if (has_caller)
		print_caller(context, " /* <-", " */");
	if (has_result) {
		text_string(out, " (ret=");
		print_result_value(context, result);
		text_char(out, ')');
	}
}

/* The kernel changed the words when it began to record callers. */
static void print_kernel_result(struct print_context *context, uint64_t result)
{
	bool is_recent = context->tracing->release >= KERNEL_RELEASE(6, 13) ||
			 context->input.event->class->parts[PART_CALLER];

	text_string(context->out, is_recent ? " ret=" : " = ");
	print_result_value(context, result);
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
	bool has_caller = context->input.event->class->parts[PART_CALLER];
	struct text *out = context->out;

	print_margin(context, is_leaf ? &note->duration : NULL,
		     (int64_t)call_integer(context, call, 1));
	print_function(context, call_integer(context, call, 0));
	if (unlikely(has_caller) && !is_leaf && !prints_as_kernel(context)) {
		print_caller(context, "() /* <-", " */ {");
	} else {
		memcpy(text_room(out), is_leaf ? "(); " : "() {", 4);
		out->size += is_leaf ? strlen("();") : strlen("() {");
	}
	if (!prints_as_kernel(context)) {
		print_trace_cmd_tail(context, call, has_caller && is_leaf, has_result,
				     note->result);
	} else if (has_caller || has_result) {
		text_string(out, " /*");
		if (has_caller)
			print_caller(context, " <-", "");
		if (has_result)
			print_kernel_result(context, note->result);
		text_string(out, " */");
	}
}

/* __print_exit(function, depth, start, end) */
static void print_exit(struct print_context *context, const struct expr *call)
{
	const struct event *event = context->input.event;
	bool has_result = shows_result(context, event->class->parts[PART_RESULT]);
	bool as_kernel = prints_as_kernel(context);
	struct text *out = context->out;
	uint64_t duration = call_integer(context, call, 3) - call_integer(context, call, 2);

	print_margin(context, &duration, (int64_t)call_integer(context, call, 1));
	text_char(out, '}');
	if (context->options->switches.tail ||
	    (as_kernel && (has_result || event->flags & EVENT_UNPAIRED))) {
		text_string(out, " /* ");
		print_function(context, call_integer(context, call, 0));
		if (as_kernel && has_result)
			print_kernel_result(context, event_part(event, PART_RESULT));
		text_string(out, " */");
	}
	if (!as_kernel)
		print_trace_cmd_tail(context, call, false, has_result,
				     event_part(event, PART_RESULT));
}

static const struct print_helper helpers[] = {
	{ "__print_entry", 2, .print = print_entry, .varies = true },
	{ "__print_exit", 4, .print = print_exit, .varies = true },
	{ 0 },
};

#define ENTRY "__print_entry(REC->func, REC->depth)"
#define EXIT "__print_exit(REC->func, REC->depth, REC->calltime, REC->rettime)"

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
