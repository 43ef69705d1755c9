/* The options of the style that prints as babeltrace2 does. */
#pragma once

#include "base/vector.h"

struct babeltrace_options {
	bool cycles, seconds, date, no_delta;
	string_vector names, fields; /* lists as typed; none for the default */
};

static inline void babeltrace_options_free(struct babeltrace_options *options)
{
	vector_free(&options->names);
	vector_free(&options->fields);
}
