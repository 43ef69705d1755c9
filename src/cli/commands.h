/* The list of commands, with the analyses among them. */
#pragma once

#include "cli/command.h"

/* For counting up from 0; false after the last. Leaves out those that only other programs call. */
bool command_at(size_t index, struct command *command);
/* False if there is none of that name. */
bool command_named(const char *name, struct command *command);

/* Shows `inspector` the options that the command has with these arguments, and runs nothing. */
enum exit_status command_inspect(const struct command *command, int argc, char **argv,
				 struct inspector inspector);

/* What is said of the program as a whole. */
extern const struct command program_command;
extern const char *const exit_status_help[EXIT_STATUSES];
