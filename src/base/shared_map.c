#include "base/shared_map.h"

static void insert(struct shared_table *table, uint64_t key, void *value)
{
	size_t index = (size_t)(hash_integer(key) >> 32) & (table->capacity - 1);

	while (table->slots[index].value)
		index = (index + 1) & (table->capacity - 1);
	table->slots[index].key = key;
	atomic_store_explicit(&table->slots[index].value, value, memory_order_release);
	table->count++;
}

static struct shared_table *grown(struct shared_table *old)
{
	size_t capacity = old ? old->capacity * 2 : 16;
	struct shared_table *table = calloc(1, sizeof(*table) + capacity * sizeof(table->slots[0]));

	if (!table)
		return NULL;
	table->outgrown = old;
	table->capacity = capacity;
	for (size_t i = 0; old && i < old->capacity; i++) {
		if (old->slots[i].value)
			insert(table, old->slots[i].key, old->slots[i].value);
	}
	return table;
}

bool shared_map_add(struct shared_map *map, uint64_t key, const void *value)
{
	struct shared_table *table = map->table;

	if (!table || table->count * 3 >= table->capacity * 2) {
		table = grown(table);
		if (!table)
			return false;
		map->table = table;
	}
	insert(table, key, (void *)value);
	return true;
}

void shared_map_free(struct shared_map *map)
{
	for (struct shared_table *table = map->table, *next; table; table = next) {
		next = table->outgrown;
		free(table);
	}
	map->table = NULL;
}
