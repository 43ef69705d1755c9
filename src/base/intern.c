#include "base/intern.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* A different string with the same hash takes the next free key. */
static const char *look_up(const struct intern_table *table, struct span text, uint64_t *key)
{
	for (*key = XXH3_64bits(text.data, text.size);; ++*key) {
		const char *known = map_get(&table->strings, *key);

		if (!known || span_is(text, known))
			return known;
	}
}

const char *intern_find(const struct intern_table *table, struct span text)
{
	uint64_t key;

	return look_up(table, text, &key);
}

const char *intern(struct intern_table *table, struct span text)
{
	uint64_t key;
	const char *known = look_up(table, text, &key);

	if (known)
		return known;
	known = arena_string(&table->arena, text);
	return known && map_put(&table->strings, key, known) ? known : NULL;
}

void intern_free(struct intern_table *table)
{
	map_free(&table->strings);
	arena_free(&table->arena);
}
