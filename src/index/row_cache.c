#include "index/row_cache.h"

#define LEAST_GAP 512
#define LARGEST_CACHE (32 * MIB)

void row_cache_free(struct row_cache *cache)
{
	vector_free(&cache->rows);
	arena_free(&cache->arena);
	free(cache->memo);
	text_free(&cache->scratch);
}

bool row_cache_wants(const struct row_cache *cache, const struct batch *batch, size_t kept)
{
	return kept <= MAX(batch->count / LEAST_GAP, 1) && cache->size < LARGEST_CACHE;
}

struct tl_error *row_cache_print(struct row_cache *cache, const struct row_printer *printer,
				 struct row row, const struct row_cells **cells)
{
	if (!cache->memo && !(cache->memo = calloc(1, sizeof(*cache->memo))))
		return error_no_memory();
	*cells = row_cells_copy(row_cells_of(printer, cache->memo, row, &cache->scratch),
				&cache->arena);
	cache->size += sizeof(**cells) + cache->scratch.size;
	return *cells ? text_error(&cache->scratch) : error_no_memory();
}

const struct row_cells *row_cache_next(const struct row_cache *cache, uint64_t row)
{
	size_t low = 0, high = cache->rows.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (cache->rows.items[middle]->index < row)
			low = middle + 1;
		else
			high = middle;
	}
	return low < cache->rows.count ? cache->rows.items[low] : NULL;
}
