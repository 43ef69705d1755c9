/* The blk tracer. */
#pragma once

#include "tracepoint/block_step.h"
#include "tracepoint/tracing_data.h"

/* Adds the event ftrace:blktrace, for which the kernel has no format file. */
struct tl_error *blk_add_format(struct tracing_data *tracing);
struct block_step blk_step_of(const struct event *event);
