/* Tables of options, which the command line and the library share. */
#pragma once

#include "base/text.h"

struct option_spec {
	char letter;      /* or 0 */
	const char *name; /* or NULL */
	const char *
		argument; /* its name in the help; in brackets if optional; NULL if there is none */
	const char *help; /* NULL to leave it out of the help */
	/* `target` is `offset` bytes into the group's settings. */
	struct tl_error *(*take)(void *target, const char *argument);
	size_t offset;
	const char *choices; /* the values that a shell offers, between blanks; or NULL */
	/* For values that a table has, which then end the help too. NULL after the last. */
	const char *(*choice_at)(size_t index);
};

/* Appends the help, whose lines fit beside the option's name. */
void option_help(const struct option_spec *spec, struct text *out);

struct option_group {
	const char *title;               /* NULL to leave it out of the help */
	const struct option_spec *specs; /* ends with a zeroed entry */
	void *settings;
};

/* Ready-made `take` functions, for a bool, a const char *, a string_vector and a uint64_t. */
struct tl_error *take_flag(void *target, const char *argument);
struct tl_error *take_string(void *target, const char *argument);
struct tl_error *take_item(void *target, const char *argument);
struct tl_error *take_positive(void *target, const char *argument);
/* For an option that has no effect here, and one that the program lacks. */
struct tl_error *take_nothing(void *target, const char *argument);
struct tl_error *take_refused(void *target, const char *argument);
