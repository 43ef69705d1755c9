/* Memory for large tables that are read at random, where faults and misses of the TLB add up. */
#pragma once

#include "base/macros.h"

#define HUGE_PAGE (2 * MIB)

/* As calloc(), but from HUGE_PAGE bytes on it asks for huge pages. */
void *huge_calloc(size_t count, size_t size);

/* Room for `wanted` items in a vector that has none yet. False if there is no memory. */
#define huge_reserve(vector, wanted)                                                  \
	((vector)->capacity = (wanted),                                               \
	 (vector)->items = huge_calloc((vector)->capacity, sizeof(*(vector)->items)), \
	 (vector)->items != NULL)
