/* What the code that prints an event's payload works with. */
#pragma once

#include "base/memo.h"
#include "model/expr.h"
#include "tracepoint/tracing_data.h"

/* Whose habits to follow where several texts are right. */
enum dialect {
	DIALECT_TRACE_CMD = 1 << 0,
	DIALECT_TRACE_CMD_3_1 = 1 << 1,
	DIALECT_KERNEL = 1 << 2,
	DIALECT_KERNEL_GRAPH = 1 << 3, /* inside the function_graph tracer's layout */
};

#define DIALECTS_TRACE_CMD (DIALECT_TRACE_CMD | DIALECT_TRACE_CMD_3_1)
#define DIALECTS_KERNEL (DIALECT_KERNEL | DIALECT_KERNEL_GRAPH)

/* The options of trace-cmd's plugins and of the kernel's function_graph tracer. */
struct print_switches {
	bool parent, no_indent, offset;
	bool tail, depth, no_result, decimal_result, hex_result;
	bool absolute_time, task;
};

struct print_options {
	enum dialect dialect;
	struct print_switches switches;
	bool no_name;           /* leave out the "name: " in front */
	bool raw;               /* fields instead of the print format */
	bool no_plugins;        /* print formats instead of the special printers */
	bool only_graph_plugin; /* the same for all but that one, which trace-cmd has built in */
	/* `raw` and `no_plugins` for single events: regular expressions for their names or systems.
	 */
	string_vector raw_events, plain_events;
};

/* One event on its way into text. Each thread has its own. */
struct print_context {
	struct text *out;
	struct memo *memo;
	const struct print_options *options;
	const struct tracing_data *tracing;
	struct expr_input input;
	const struct annotation *note;
	/* Unless NULL, names the kernel's addresses in place of the tracing data's symbols. */
	bool (*find_symbol)(const struct print_context *context, uint64_t address,
			    struct kernel_symbol *symbol);
};

static inline bool prints_as_kernel(const struct print_context *context)
{
	return context->options->dialect & DIALECTS_KERNEL;
}

/* The integer or the bytes that an argument of a helper's call stands for. */
static ALWAYS_INLINE uint64_t call_integer(const struct print_context *context,
					   const struct expr *call, size_t index)
{
	return expr_integer(call->arguments[index], &context->input);
}

static inline struct span call_bytes(const struct print_context *context, const struct expr *call,
				     size_t index)
{
	return expr_bytes(call->arguments[index], &context->input);
}

/* From the start of the argument's field to the end of the record, whatever size it declares. */
static inline struct cursor call_tail(const struct print_context *context, const struct expr *call,
				      size_t index)
{
	const struct field *field = call->arguments[index]->field;
	struct span payload = event_payload(context->input.event);

	return cursor_over(span_from(payload, field ? field->offset : payload.size),
			   context->tracing->swap);
}
