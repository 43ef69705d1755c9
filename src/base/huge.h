/* Memory for large tables that are read at random, where faults and misses of the TLB add up. */
#pragma once

#include "base/macros.h"

#define HUGE_PAGE (2 * MIB)

/* As calloc(), but from HUGE_PAGE bytes on it asks for huge pages. */
void *huge_calloc(size_t count, size_t size);
