#include "cli/commands.h"

#include "cli/analyse.h"

static const struct command *const commands[] = {
	&report_command,   &script_command,       &babeltrace_command, &info_command,
	&dump_command,     &check_events_command, &convert_command,    &cut_command,
	&split_command,    &diff_command,         &sql_command,        &view_command,
	&record_command,   &extract_command,      &stream_command,     &restore_command,
	&agent_command,    &start_command,        &set_command,        &stop_command,
	&restart_command,  &clear_command,        &reset_command,      &show_command,
	&snapshot_command, &list_command,         &stat_command,       &completion_command,
};

static const struct command *const unlisted[] = { &complete_command, &manual_command };

const struct command program_command = {
	.name = "COMMAND",
	.summary = "Record, read and analyse Linux traces",
	.description =
		"Reads trace.dat, perf.data, CTF and ftrace text, and puts any mix of them on\n"
		"one timeline. The format is known from the content. Each command has --help.\n"
		"Through a link named trace-cmd, perf or babeltrace2, it acts as that program.\n",
	.see_also = "guide.md reading.md",
	.operands = "[TRACE]...",
	.examples = "  tracelathe report trace.dat\n"
		    "  tracelathe summary perf.data\n"
		    "  tracelathe report --help\n",
};

const char *const exit_status_help[EXIT_STATUSES] = {
	[STATUS_DONE] = "done",
	[STATUS_FAILED] = "failed",
	[STATUS_USAGE] = "wrong usage",
	[STATUS_DAMAGED] = "the input was damaged, and the output holds what could be saved",
	[STATUS_CHECK_FAILED] = "a check that was asked for failed",
};

bool command_at(size_t index, struct command *command)
{
	if (index < ARRAY_SIZE(commands)) {
		*command = *commands[index];
		return true;
	}
	index -= ARRAY_SIZE(commands);
	if (analyses[index])
		*command = analysis_command(analyses[index]);
	return analyses[index];
}

bool command_named(const char *name, struct command *command)
{
	for (size_t i = 0; command_at(i, command); i++) {
		if (!strcmp(command->name, name))
			return true;
	}
	array_each(other, unlisted) {
		*command = **other;
		if (!strcmp(command->name, name))
			return true;
	}
	return false;
}

enum exit_status command_inspect(const struct command *command, int argc, char **argv,
				 struct inspector inspector)
{
	return command->run(&(struct invocation){ command, argc, argv, .inspector = inspector });
}
