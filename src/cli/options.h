/* Parsing and --help, both made from tables of options. */
#pragma once

#include "base/option.h"

struct command_line {
	const struct option_group *groups; /* of two options with one name, the first counts */
	size_t group_count;
	/* Gets the arguments that are no options, in order with those that are. */
	struct tl_error *(*take_operand)(void *target, const char *argument);
	void *operand_target;
	bool operand_ends_options; /* the operands are a command, with options of its own */
};

/* Those that no table lists, for describing them. */
extern const struct option_spec help_option, version_option;

/* Sets `*wants_help` and stops at -h or --help. */
struct tl_error *options_parse(const struct command_line *line, int argc, char **argv,
			       bool *wants_help);
void options_describe(const struct command_line *line, struct text *out);
