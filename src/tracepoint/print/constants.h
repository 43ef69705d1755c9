/* Enum names that the kernel leaves unresolved in its formats, and whose values never change. */
#pragma once

#include "tracepoint/print/context.h"

bool kernel_constant(struct span name, bool in_trace_cmd_table, uint64_t *value);
