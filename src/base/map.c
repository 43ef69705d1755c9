#include "base/map.h"

static bool grow(struct map *map)
{
	struct map larger = { .count = map->count, .capacity = MAX(map->capacity * 2, 16) };

	larger.slots = calloc(larger.capacity, sizeof(*larger.slots));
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

void map_free(struct map *map)
{
	free(map->slots);
	*map = (struct map){ 0 };
}
