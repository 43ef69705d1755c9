/* What `stat` says of an instance, in trace-cmd's layout. */
#pragma once

#include "record/tracing.h"

struct tl_error *status_describe(const struct tracing_dir *dir, struct text *out);
