/*
 * A hash map from integers to pointers that are not NULL, for results that threads work out once
 * and then share. Reading takes no lock and writes nothing. Starts zeroed.
 */
#pragma once

#include <stdatomic.h>

#include "base/map.h"

struct shared_slot {
	uint64_t key;
	void *_Atomic value;
};

struct shared_table {
	struct shared_table *outgrown; /* kept, as a reader may still be in it */
	size_t count, capacity;
	struct shared_slot slots[];
};

struct shared_map {
	struct shared_table *_Atomic table;
};

static inline void *shared_map_get(struct shared_map *map, uint64_t key)
{
	struct shared_table *table = atomic_load_explicit(&map->table, memory_order_acquire);

	if (unlikely(!table))
		return NULL;
	for (size_t index = (size_t)(hash_integer(key) >> 32);; index++) {
		struct shared_slot *slot = &table->slots[index & (table->capacity - 1)];
		void *value = atomic_load_explicit(&slot->value, memory_order_acquire);

		if (!value || slot->key == key)
			return value;
	}
}

/* Adds a key that is not there yet. One thread at a time. False if there is no memory. */
bool shared_map_add(struct shared_map *map, uint64_t key, const void *value);
void shared_map_free(struct shared_map *map);
