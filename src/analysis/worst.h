/* Keeps the rows with the largest values, of any number that are offered. */
#pragma once

#include "model/table.h"

#define USUAL_WORST_CASES 100

/* Set `limit`, and zero the rest. Of equal values, the earlier stays. */
struct worst {
	size_t limit;
	VECTOR(struct worst_case *) heap;
	uint64_t bar; /* once it is full, the least value that it holds */
	uint64_t offered;
	bool failed;
};

static inline bool worst_admits(const struct worst *worst, uint64_t value)
{
	return worst->heap.count < worst->limit || value > worst->bar;
}

/* Only for a value that it admits. Copies the cells and their texts. */
void worst_add_cells(struct worst *worst, uint64_t value, const struct cell *cells, size_t count);
/* The cells are worked out only if the value is admitted. */
#define worst_offer(worst, value, ...)                                               \
	(worst_admits(worst, value) ?                                                \
		 worst_add_cells(worst, value, (const struct cell[]){ __VA_ARGS__ }, \
				 sizeof((const struct cell[]){ __VA_ARGS__ }) /      \
					 sizeof(struct cell)) :                      \
		 (void)0)

/* Adds the rows, the worst first. Nothing can be offered after that. */
void worst_to_table(struct worst *worst, struct table *table);
void worst_free(struct worst *worst);
