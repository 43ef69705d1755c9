/*
 * The rows of a filter that lie far apart, printed while its scan passes them. A page of them would
 * otherwise start from a checkpoint for each row. Starts zeroed.
 */
#pragma once

#include "index/row_text.h"

struct row_cache {
	VECTOR(const struct row_cells *) rows; /* in their order */
	struct arena arena;
	size_t size;
	struct memo *memo;
	struct text scratch;
};

void row_cache_free(struct row_cache *cache);

/* Whether it is worth holding `kept` rows of a batch. */
bool row_cache_wants(const struct row_cache *cache, const struct batch *batch, size_t kept);
/* For one thread, in one run. The caller appends the result to `rows`, which others may read. */
struct tl_error *row_cache_print(struct row_cache *cache, const struct row_printer *printer,
				 struct row row, const struct row_cells **cells);
/* The first that it holds from that row on, or NULL. */
const struct row_cells *row_cache_next(const struct row_cache *cache, uint64_t row);
