#include "cli/command.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

struct tl_error *command_parse(const struct invocation *invocation, const struct command_line *line,
			       bool *helped)
{
	const struct command *command = invocation->command;
	CLEANUP(text_free) struct text help = { 0 };

	*helped = invocation->inspector.inspect;
	if (*helped)
		return invocation->inspector.inspect(invocation->inspector.context, line);
	TRY(options_parse(line, invocation->argc, invocation->argv, helped));
	if (!*helped)
		return NULL;
	text_printf(&help, "Usage: tracelathe %s [OPTION]... %s\n%s.\n", command->name,
		    command->operands, command->summary);
	if (command->description)
		text_printf(&help, "\n%s", command->description);
	options_describe(line, &help);
	text_printf(&help, "\nExamples:\n%s", command->examples);
	return sink_flush(&invocation->out, &help);
}

void say(const char *format, ...)
{
	/* Messages quote traces and end up in logs, so they are made harmless wherever they go. */
	const struct sink sink = { STDERR_FILENO, "standard error", .terminal = true };
	CLEANUP(text_free) struct text line = { 0 };
	va_list arguments;
	char *message;

	va_start(arguments, format);
	int size = vasprintf(&message, format, arguments);

	va_end(arguments);
	text_printf(&line, "tracelathe: %s\n", size < 0 ? "out of memory" : message);
	if (size >= 0)
		free(message);
	error_free(sink_flush(&sink, &line));
}

enum exit_status conclude(struct tl_error *error)
{
	static const enum exit_status statuses[] = {
		[ERROR_FAILED] = STATUS_FAILED,    [ERROR_USAGE] = STATUS_USAGE,
		[ERROR_DAMAGED] = STATUS_DAMAGED,  [ERROR_CHECK] = STATUS_CHECK_FAILED,
		[ERROR_CLOSED] = STATUS_DONE,      [ERROR_FOREIGN] = STATUS_FAILED,
		[ERROR_CANCELLED] = STATUS_FAILED,
	};
	enum exit_status status = error ? statuses[error->kind] : STATUS_DONE;

	if (status != STATUS_DONE)
		say("%s", error->message);
	error_free(error);
	return status;
}
