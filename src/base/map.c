#include "base/map.h"

#include "base/huge.h"

static bool grow(struct map *map)
{
	struct map larger = { .count = map->count, .capacity = MAX(map->capacity * 2, 16) };

	larger.slots = huge_calloc(larger.capacity, sizeof(*larger.slots));
	if (!larger.slots)
		return false;
	for (size_t i = 0; i < map->capacity; i++) {
		if (map->slots[i].value)
			*map_slot(&larger, map->slots[i].key) = map->slots[i];
	}
	free(map->slots);
	*map = larger;
	return true;
}

bool map_put(struct map *map, uint64_t key, const void *value)
{
	if (map->count * 2 >= map->capacity && !grow(map))
		return false;
	struct map_slot *slot = map_slot(map, key);

	map->count += !slot->value;
	*slot = (struct map_slot){ key, value };
	return true;
}

void *map_remove(struct map *map, uint64_t key)
{
	struct map_slot *hole = map->count ? map_slot(map, key) : NULL;
	const void *value = hole ? hole->value : NULL;
	size_t mask = map->capacity - 1;

	if (!value)
		return NULL;
	/* Later entries move up where the hole would hide them from their search. */
	for (size_t at = (size_t)(hole - map->slots) + 1; map->slots[at & mask].value; at++) {
		struct map_slot *slot = &map->slots[at & mask];
		size_t home = (size_t)(hash_integer(slot->key) >> 32);

		if (((at - home) & mask) >= ((at - (size_t)(hole - map->slots)) & mask)) {
			*hole = *slot;
			hole = slot;
		}
	}
	hole->value = NULL;
	map->count--;
	return (void *)value;
}

void map_free(struct map *map)
{
	free(map->slots);
	*map = (struct map){ 0 };
}
