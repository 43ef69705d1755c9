/* The blk tracer. */
#pragma once

#include "tracepoint/tracing_data.h"

/* Adds the event ftrace:blktrace, for which the kernel has no format file. */
struct tl_error *blk_add_format(struct tracing_data *tracing);
