/* What report shares with the command babeltrace. */
#pragma once

#include "cli/options.h"

/* Their settings are a struct babeltrace_options. */
extern const struct option_spec babeltrace_options[];
