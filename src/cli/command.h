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
	char **argv;                /* from the command's name on */
	bool as_trace_cmd, as_perf; /* run through a link of that name */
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

/* Sets `*helped` if it printed the help or served an inspector, in which case the command is done.
 */
struct tl_error *command_parse(const struct invocation *invocation, const struct command_line *line,
			       bool *helped);

/* One line on standard error, safe for a terminal. */
PRINTF_LIKE(1, 2) void say(const char *format, ...);
/* Tells the user about the error, which may be NULL, and frees it. */
enum exit_status conclude(struct tl_error *error);
