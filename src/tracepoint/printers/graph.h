/* The function_graph tracer. */
#pragma once

#include "tracepoint/print/context.h"

/* The empty duration column and the indentation of a line that is no call, as the kernel has them.
 */
void print_graph_margin(struct print_context *context);
