/* tracelathe view, in a build without the viewer */
#include "cli/command.h"

static enum exit_status run(const struct invocation *invocation)
{
	(void)invocation;
	return conclude(error_failed("this build has no viewer; install esbuild and libmicrohttpd "
				     "with its header, and build afresh"));
}

const struct command view_command = {
	.name = "view",
	.summary = "Explore traces in a browser (not in this build)",
	.operands = "[TRACE]...",
	.examples = "",
	.run = run,
};
