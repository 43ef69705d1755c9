/* The options that change how events are printed. */
#pragma once

#include "base/option.h"
#include "output/style.h"

/* For a struct report_options, and for its member `babeltrace`. */
extern const struct option_spec layout_options[], babeltrace_options[];

void report_options_free(struct report_options *options);
