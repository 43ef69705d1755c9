#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "base/suggest.h"
#include "cli/commands.h"

/* A pipe that holds several batches lets its reader and us work at the same time. */
#define PIPE_SIZE (1 * MIB)

static struct tl_error *print_help(const struct sink *sink)
{
	CLEANUP(text_free) struct text help = { 0 };
	struct command command;

	text_printf(&help, "Usage: tracelathe COMMAND [OPTION]... %s\n%s.\n\n%s\nCommands:\n",
		    program_command.operands, program_command.summary, program_command.description);
	for (size_t i = 0; command_at(i, &command); i++)
		text_printf(&help, "  %-14s%s\n", command.name, command.summary);
	text_printf(&help, "\nExamples:\n%s\nExit status:\n", program_command.examples);
	for (enum exit_status status = 0; status < EXIT_STATUSES; status++)
		text_printf(&help, "  %u  %s\n", status, exit_status_help[status]);
	return sink_flush(sink, &help);
}

static enum exit_status run_command(const char *name, struct invocation invocation)
{
	struct suggestions near = { .wanted = span_of(name) };
	struct command command;

	invocation.command = &command;
	if (command_named(name, &command))
		return command.run(&invocation);
	for (size_t i = 0; command_at(i, &command); i++)
		suggest_consider(&near, command.name);
	const char *advice = suggest_sentence(&near);

	return conclude(error_usage("the command '%s' is not supported%s", name,
				    *advice ? advice : "; 'tracelathe --help' lists the commands"));
}

/* Those that perf takes before its command. */
static void take_perfs_own_options(struct invocation *invocation)
{
	for (int taken; invocation->argc > 1;
	     invocation->argc -= taken, invocation->argv += taken) {
		char **words = invocation->argv;

		if (!strcmp(words[0], "--no-pager"))
			taken = 1;
		else if (invocation->argc > 2 && !strcmp(words[0], "--buildid-dir") &&
			 !setenv("PERF_BUILDID_DIR", words[1], true))
			taken = 2;
		else
			return;
	}
}

/* perf's report is another thing than ours. */
static enum exit_status run_as_perf(struct invocation *invocation)
{
	char **words = invocation->argv;
	bool converts = !strcmp(words[0], "data") && words[1] && !strcmp(words[1], "convert");

	if (!converts && strcmp(words[0], "script") != 0)
		return conclude(error_usage("of perf's commands only 'script' and 'data convert' "
					    "are supported, not '%s'",
					    words[0]));
	invocation->argc -= converts;
	invocation->argv += converts;
	return run_command(invocation->argv[0], *invocation);
}

int main(int argc, char **argv)
{
	struct invocation invocation = {
		.argc = argc - 1,
		.argv = argv + 1,
		.as_trace_cmd = !strcmp(program_invocation_short_name, "trace-cmd"),
		.as_perf = !strcmp(program_invocation_short_name, "perf"),
		.out = sink_for(STDOUT_FILENO, "standard output"),
	};
	static char help_word[] = "--help";

	signal(SIGPIPE, SIG_IGN);
	/* A limit on the size of files is then an error like a full disk. */
	signal(SIGXFSZ, SIG_IGN);
	fcntl(STDOUT_FILENO, F_SETPIPE_SZ, (int)PIPE_SIZE);
	if (!strcmp(program_invocation_short_name, "babeltrace2") ||
	    !strcmp(program_invocation_short_name, "babeltrace"))
		return run_command("babeltrace",
				   (struct invocation){ NULL, argc, argv, .out = invocation.out });
	if (argc < 2) {
		struct sink errors = sink_for(STDERR_FILENO, "standard error");

		error_free(print_help(&errors));
		return STATUS_USAGE;
	}
	if (!strcmp(argv[1], "--version"))
		return conclude(
			sink_write(&invocation.out, SPAN("tracelathe " TRACELATHE_VERSION "\n")));
	if (invocation.as_perf)
		take_perfs_own_options(&invocation);
	if (invocation.as_perf && invocation.argv[0][0] != '-')
		return run_as_perf(&invocation);
	if (argc > 2 && !strcmp(argv[1], "help")) {
		argv[1] = argv[2];
		argv[2] = help_word;
	} else if (!strcmp(argv[1], "help") || !strcmp(argv[1], "--help") ||
		   !strcmp(argv[1], "-h")) {
		return conclude(print_help(&invocation.out));
	}
	return run_command(invocation.argv[0], invocation);
}
