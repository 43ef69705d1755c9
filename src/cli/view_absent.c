/* tracelathe view, in a build without the viewer */
#include "cli/command.h"

static enum exit_status run(const struct invocation *invocation)
{
	const struct command_line line = { .take_operand = take_nothing };
	bool helped;
	struct tl_error *error = command_parse(invocation, &line, &helped);

	if (helped)
		return conclude(error);
	/* Whatever is wrong with the arguments, this matters more. */
	error_free(error);
	return conclude(error_failed("this build has no viewer; install esbuild and libmicrohttpd "
				     "with its header, and build afresh"));
}

const struct command view_command = {
	.name = "view",
	.summary = "Explore traces in a browser (not in this build)",
	.operands = "[TRACE]...",
	.examples = "  tracelathe view trace.dat\n",
	.run = run,
};
