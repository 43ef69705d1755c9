/* Prints the events of one trace from their name on, compiling each class at its first use. */
#pragma once

#include "tracepoint/print/program.h"

/* trace-cmd pads "name: " to this many columns. */
#define TRACE_CMD_NAME_COLUMNS 22

struct compiled_class {
	atomic_bool done;
	bool is_raw, is_plain; /* by the user's patterns */
	const struct print_op *program;
};

/* Threads share it. */
struct printer {
	const struct print_options *options;
	struct trace *trace;
	struct compiled_class *classes; /* by class index */
	pthread_mutex_t lock;
	struct arena arena;
};

/* Call printer_free() whatever this returns. */
struct tl_error *printer_init(struct printer *printer, struct trace *trace,
			      const struct print_options *options);
void printer_free(struct printer *printer);

void printer_compile(struct printer *printer, const struct event_class *class);

/* In the kernel's dialects the text ends as the kernel ends it; else without a newline of its own.
 */
static inline void printer_print(struct printer *printer, struct print_context *context)
{
	const struct event_class *class = context->input.event->class;
	const struct compiled_class *compiled = &printer->classes[class->index];

	if (!once_done(&compiled->done))
		printer_compile(printer, class);
	context->tracing = printer->trace->tracing;
	if (likely(compiled->program))
		program_run(compiled->program, context);
}

/* Whether the class gets one of trace-cmd's special printers, if there is one. */
bool printer_uses_plugins(const struct printer *printer, const struct event_class *class);

/* Appends why the class would be printed as bare fields. False if it would not. */
bool printer_explain_failure(struct printer *printer, const struct event_class *class,
			     struct text *why);
