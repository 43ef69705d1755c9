/* What a command is, and how it ends. */
#pragma once

#include "base/sink.h"
#include "cli/options.h"

enum exit_status {
	STATUS_DONE,
	STATUS_FAILED,
	STATUS_USAGE,
	STATUS_DAMAGED,      /* the output holds what could be saved */
	STATUS_CHECK_FAILED, /* one that was asked for */
	EXIT_STATUSES,
};

/* Gets a command's options in place of the parser. */
struct inspector {
	struct tl_error *(*inspect)(void *context, const struct command_line *line);
	void *context;
};

struct invocation {
	const struct command *command;
	int argc;
	char **argv;       /* from the command's name on */
	bool as_trace_cmd; /* run through a link of that name */
	struct sink out;
	struct inspector inspector;
};

struct command {
	const char *name;
	const char *summary;     /* NULL for one that only other programs call */
	const char *description; /* lines for the help and the man page; or NULL */
	const char *see_also;    /* commands and files of docs/, between blanks; or NULL */
	const char *operands;
	const char *choices; /* for the first operand, as in struct option_spec */
	const char *examples;
	enum exit_status (*run)(const struct invocation *invocation);
};

extern const struct command diff_command, sql_command, view_command;
extern const struct command report_command, script_command, babeltrace_command, info_command,
	dump_command, check_events_command;
extern const struct command convert_command;
extern const struct command agent_command;
extern const struct command start_command, set_command, stop_command, restart_command,
	clear_command, reset_command, show_command, snapshot_command, list_command, stat_command;
extern const struct command record_command, extract_command, stream_command, restore_command;
extern const struct command cut_command, split_command;
extern const struct command completion_command, complete_command, manual_command;

/* Sets `*helped` if it printed the help or served an inspector, in which case the command is done.
 */
struct tl_error *command_parse(const struct invocation *invocation, const struct command_line *line,
			       bool *helped);

/* One line on standard error, safe for a terminal. */
PRINTF_LIKE(1, 2) void say(const char *format, ...);
/* Tells the user about the error, which may be NULL, and frees it. */
enum exit_status conclude(struct tl_error *error);
