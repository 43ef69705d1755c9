#include "base/intern.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

const char *intern(struct intern_table *table, struct span text)
{
	/* A different string with the same hash takes the next free key. */
	for (uint64_t key = XXH3_64bits(text.data, text.size);; key++) {
		const char *known = map_get(&table->strings, key);

		if (!known) {
			known = arena_string(&table->arena, text);
			return known && map_put(&table->strings, key, known) ? known : NULL;
		}
		if (span_is(text, known))
			return known;
	}
}

void intern_free(struct intern_table *table)
{
	map_free(&table->strings);
	arena_free(&table->arena);
}
