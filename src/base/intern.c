#include "base/intern.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Sets `*key` to where the string is, or belongs. */
static const char *search(const struct intern_table *table, struct span text, uint64_t *key)
{
	/* A different string with the same hash takes the next free key. */
	for (*key = XXH3_64bits(text.data, text.size);; ++*key) {
		const char *known = map_get(&table->strings, *key);

		if (!known || span_is(text, known))
			return known;
	}
}

const char *intern(struct intern_table *table, struct span text)
{
	uint64_t key;
	const char *known = search(table, text, &key);

	if (known)
		return known;
	known = arena_string(&table->arena, text);
	return known && map_put(&table->strings, key, known) ? known : NULL;
}

const char *intern_find(const struct intern_table *table, struct span text)
{
	uint64_t key;

	return search(table, text, &key);
}

void intern_free(struct intern_table *table)
{
	map_free(&table->strings);
	arena_free(&table->arena);
}
