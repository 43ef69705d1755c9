/* Address ranges that may nest or overlap, for finding the innermost one. Starts zeroed. */
#pragma once

#include "base/vector.h"

struct range {
	uint64_t start, end;
	const void *value;
	uint32_t outer; /* 1 + the index of the nearest earlier range that ends later; or 0 */
	uint32_t tag;   /* for the user */
};

typedef VECTOR(struct range) range_vector;

/* By start, keeping the order of equals. */
void ranges_sort(range_vector *ranges);
/* Sorts them and makes them ready for ranges_find(). */
void ranges_index(range_vector *ranges);
/* Of those that hold the address, the last; or NULL. */
const struct range *ranges_find(const range_vector *ranges, uint64_t address);
