#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "base/suggest.h"
#include "cli/analyse.h"

/* A pipe that holds several batches lets its reader and us work at the same time. */
#define PIPE_SIZE (1 * MIB)

static const struct command *const commands[] = {
	&report_command,   &script_command,       &babeltrace_command, &info_command,
	&dump_command,     &check_events_command, &convert_command,    &cut_command,
	&split_command,    &diff_command,         &sql_command,        &view_command,
	&record_command,   &extract_command,      &stream_command,     &restore_command,
	&agent_command,    &start_command,        &set_command,        &stop_command,
	&restart_command,  &clear_command,        &reset_command,      &show_command,
	&snapshot_command, &list_command,         &stat_command,
};

static struct tl_error *print_help(const struct sink *sink)
{
	CLEANUP(text_free) struct text help = { 0 };

	text_string(&help, "Usage: tracelathe COMMAND [OPTION]... [TRACE]...\nRead Linux "
			   "traces.\n\nCommands:\n");
	array_each(command, commands)
		text_printf(&help, "  %-14s%s\n", (*command)->name, (*command)->summary);
	for (const struct analysis *const *analysis = analyses; *analysis; analysis++)
		text_printf(&help, "  %-14s%s\n", (*analysis)->name, (*analysis)->summary);
	text_string(&help, "\nExamples:\n"
			   "  tracelathe report trace.dat\n"
			   "  tracelathe report --help\n"
			   "\nExit status: 0 done; 1 failed; 2 wrong usage; 3 the input was "
			   "damaged and the output\n"
			   "holds what could be saved; 4 a check that was asked for failed.\n");
	return sink_flush(sink, &help);
}

static enum exit_status run_command(struct invocation *invocation)
{
	struct suggestions near = { .wanted = span_of(invocation->argv[0]) };

	array_each(command, commands) {
		invocation->command = *command;
		if (span_is(near.wanted, (*command)->name))
			return (*command)->run(invocation);
		suggest_consider(&near, (*command)->name);
	}
	for (const struct analysis *const *analysis = analyses; *analysis; analysis++) {
		if (span_is(near.wanted, (*analysis)->name))
			return analyse(invocation, *analysis);
		suggest_consider(&near, (*analysis)->name);
	}
	const char *advice = suggest_sentence(&near);

	return conclude(error_usage("the command '%s' is not supported%s", invocation->argv[0],
				    *advice ? advice : "; 'tracelathe --help' lists the commands"));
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
	return run_command(invocation);
}

int main(int argc, char **argv)
{
	struct invocation invocation = {
		.argc = argc - 1,
		.argv = argv + 1,
		.as_trace_cmd = !strcmp(program_invocation_short_name, "trace-cmd"),
		.out = sink_for(STDOUT_FILENO, "standard output"),
	};
	static char help_option[] = "--help";

	signal(SIGPIPE, SIG_IGN);
	fcntl(STDOUT_FILENO, F_SETPIPE_SZ, (int)PIPE_SIZE);
	if (!strcmp(program_invocation_short_name, "babeltrace2") ||
	    !strcmp(program_invocation_short_name, "babeltrace")) {
		invocation = (struct invocation){ &babeltrace_command, argc, argv,
						  .out = invocation.out };
		return babeltrace_command.run(&invocation);
	}
	if (argc < 2) {
		struct sink errors = sink_for(STDERR_FILENO, "standard error");

		error_free(print_help(&errors));
		return STATUS_USAGE;
	}
	if (!strcmp(argv[1], "--version"))
		return conclude(
			sink_write(&invocation.out, SPAN("tracelathe " TRACELATHE_VERSION "\n")));
	if (!strcmp(program_invocation_short_name, "perf") && argv[1][0] != '-')
		return run_as_perf(&invocation);
	if (argc > 2 && !strcmp(argv[1], "help")) {
		argv[1] = argv[2];
		argv[2] = help_option;
	} else if (!strcmp(argv[1], "help") || !strcmp(argv[1], "--help") ||
		   !strcmp(argv[1], "-h")) {
		return conclude(print_help(&invocation.out));
	}
	return run_command(&invocation);
}
