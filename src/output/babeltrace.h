/* The options of the style that prints as babeltrace2 does. */
#pragma once

#include "base/macros.h"

struct babeltrace_options {
	bool cycles, seconds, date, no_delta;
	const char *names, *fields; /* lists as typed; NULL for the default */
};
