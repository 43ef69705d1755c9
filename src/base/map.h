/* A hash map from integers to pointers that are not NULL. Starts zeroed. */
#pragma once

#include "base/macros.h"

struct map_slot {
	uint64_t key;
	const void *value;
};

struct map {
	struct map_slot *slots;
	size_t count, capacity;
};

/* Spreads `key` over the high bits of the result. */
static inline uint64_t hash_integer(uint64_t key)
{
	return key * 0x9e3779b97f4a7c15;
}

/* The slot that holds `key`, or the empty one where it belongs. */
static inline struct map_slot *map_slot(const struct map *map, uint64_t key)
{
	size_t index = (size_t)(hash_integer(key) >> 32);

	for (;; index++) {
		struct map_slot *slot = &map->slots[index & (map->capacity - 1)];

		if (!slot->value || slot->key == key)
			return slot;
	}
}

static inline void *map_get(const struct map *map, uint64_t key)
{
	return map->count ? (void *)map_slot(map, key)->value : NULL;
}

/* Adds or replaces. False if there is no memory. */
bool map_put(struct map *map, uint64_t key, const void *value);
/* Returns what it removed, or NULL. */
void *map_remove(struct map *map, uint64_t key);
void map_free(struct map *map);
