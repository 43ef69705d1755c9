#include "cli/commands.h"

#include "cli/analyse.h"

/* Each is a `const struct command NAME_command`. The help has this order, and then the analyses. */
/* clang-format off */
#define EACH_COMMAND(X) \
	X(report) \
	X(script) \
	X(babeltrace) \
	X(info) \
	X(dump) \
	X(check_events) \
	X(convert) \
	X(cut) \
	X(split) \
	X(diff) \
	X(sql) \
	X(view) \
	X(record) \
	X(extract) \
	X(stream) \
	X(restore) \
	X(agent) \
	X(start) \
	X(set) \
	X(stop) \
	X(restart) \
	X(clear) \
	X(reset) \
	X(show) \
	X(snapshot) \
	X(list) \
	X(stat) \
	X(completion) \
	/* end */
/* clang-format on */

/* Only other programs call these. */
#define EACH_UNLISTED(X) X(complete) X(manual)

#define DECLARE(name) extern const struct command name##_command;
#define LIST(name) &name##_command,

EACH_COMMAND(DECLARE)
EACH_UNLISTED(DECLARE)
static const struct command *const commands[] = { EACH_COMMAND(LIST) };
static const struct command *const unlisted[] = { EACH_UNLISTED(LIST) };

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
