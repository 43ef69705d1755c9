/* System calls as the kernel prints them, which is not how their formats say. */
#include "tracepoint/print/helper.h"

static bool is_argument(const struct field *field)
{
	return !field->is_common && field->kind == FIELD_INTEGER &&
	       strcmp(field->name, "__syscall_nr") != 0 &&
	       /* The older name of that field; but some calls have an argument "nr" too. */
	       (strcmp(field->name, "nr") != 0 || field->offset != RECORD_COMMON_SIZE);
}

static void print_arguments(struct print_context *context)
{
	const struct event *event = context->input.event;
	const char *separator = "";

	text_char(context->out, '(');
	for (size_t i = 0; i < event->class->field_count; i++) {
		const struct field *field = &event->class->fields[i];

		if (!is_argument(field))
			continue;
		text_string(context->out, separator);
		text_string(context->out, field->name);
		text_string(context->out, ": ");
		text_hex(context->out, extend(field_integer(field, event), field->size, false), 1);
		separator = ", ";
	}
	text_char(context->out, ')');
}

static void print_syscall(struct print_context *context, const struct expr *call)
{
	struct span name = span_of(context->input.event->class->name);

	if (!span_skip(&name, "sys_exit_"))
		span_skip(&name, "sys_enter_");
	text_string(context->out, "sys_");
	text_span(context->out, name);
	if (!call->argument_count)
		print_arguments(context);
}

static const struct print_helper helpers[] = {
	{ "__print_syscall", 0, .print = print_syscall, .varies = true },
	{ 0 },
};

/* Only exits have the field "ret". */
static const struct special_format formats[] = {
	{ "syscalls", NULL, DIALECTS_KERNEL,
	  "\"%s -> 0x%lx\\n\", __print_syscall(REC->ret), REC->ret", SPECIAL_WHOLE_LINE },
	{ "syscalls", NULL, DIALECTS_KERNEL, "\"%s\\n\", __print_syscall()", SPECIAL_WHOLE_LINE },
	{ 0 },
};

const struct printer_family syscall_printers = { helpers, formats };
