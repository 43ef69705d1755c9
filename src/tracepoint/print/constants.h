/* Enum names that the kernel leaves unresolved in its formats, and whose values never change. */
#pragma once

#include "tracepoint/print/context.h"

bool kernel_constant(struct span name, enum dialect dialect, uint64_t *value);
