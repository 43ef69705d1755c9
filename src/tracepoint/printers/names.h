/* Names for numbers: from tables that are built in, and from an event's own format. */
#pragma once

#include "tracepoint/print/helper.h"

/* The names of consecutive numbers, with NULL for a gap. A table ends with a zeroed run. */
struct name_run {
	uint32_t first, count;
	const char *const *names;
};

#define NAME_RUN(first, ...)                                                     \
	{                                                                        \
		first, sizeof((const char *[]){ __VA_ARGS__ }) / sizeof(char *), \
			(const char *const[])                                    \
		{                                                                \
			__VA_ARGS__                                              \
		}                                                                \
	}

/* NULL if the table has none. */
const char *name_of(const struct name_run *table, uint64_t number);
/* Prints what __own_names() stands for. False, with nothing printed, if that is no name. */
bool print_own_name(struct print_context *context, const struct expr *names);
