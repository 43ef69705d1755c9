/* Rising row numbers, at a little over a bit for each row, kept or not. Starts zeroed. */
#pragma once

#include "base/vector.h"

struct row_set {
	VECTOR(uint64_t) words;
	VECTOR(uint64_t) ranks; /* for each block of words, how many rows lie before it */
	uint64_t count;
};

void row_set_free(struct row_set *set);
/* The row is above all that are there. False if there is no memory. */
bool row_set_add(struct row_set *set, uint64_t row);

bool row_set_has(const struct row_set *set, uint64_t row);
/* How many are below `row`. */
uint64_t row_set_rank(const struct row_set *set, uint64_t row);
/* The one with that rank, which is below `count`. */
uint64_t row_set_select(const struct row_set *set, uint64_t rank);
