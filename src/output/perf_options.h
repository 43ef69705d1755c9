/* The options of the perf style that need no letter, which report and script share. */
#pragma once

#include "base/option.h"

/* Its settings are a struct perf_options. */
extern const struct option_spec perf_style_options[];
