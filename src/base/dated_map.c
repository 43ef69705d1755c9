#include "base/dated_map.h"

struct version {
	uint32_t date;
	const void *value;
};

/* A key's last value of each date. There is room up to the next power of two. */
struct versions {
	size_t count;
	struct version items[];
};

void journal_free(struct journal *journal)
{
	for (size_t i = 0; i < journal->versions.capacity; i++)
		free((void *)journal->versions.slots[i].value);
	map_free(&journal->versions);
	pthread_mutex_destroy(&journal->lock);
}

void *journal_get(struct journal *journal, uint64_t key, uint32_t date)
{
	pthread_mutex_lock(&journal->lock);
	const struct versions *versions = map_get(&journal->versions, key);
	size_t low = 0, high = versions ? versions->count : 0;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (versions->items[middle].date <= date)
			low = middle + 1;
		else
			high = middle;
	}
	const void *value = low ? versions->items[low - 1].value : NULL;

	pthread_mutex_unlock(&journal->lock);
	return (void *)value;
}

/* A copy with twice the room, in place of `old`, which may be NULL. */
static struct versions *grow(struct journal *journal, uint64_t key, struct versions *old)
{
	size_t count = old ? old->count : 0;
	struct versions *grown =
		calloc(1, sizeof(*grown) + MAX(2 * count, 1) * sizeof(*grown->items));

	if (!grown || !map_put(&journal->versions, key, grown)) {
		free(grown);
		return NULL;
	}
	for (grown->count = 0; grown->count < count; grown->count++)
		grown->items[grown->count] = old->items[grown->count];
	free(old);
	return grown;
}

static bool journal_put(struct journal *journal, uint64_t key, const void *value)
{
	pthread_mutex_lock(&journal->lock);
	struct versions *versions = map_get(&journal->versions, key);

	if (versions && versions->items[versions->count - 1].date == journal->date)
		versions->count--;
	else if (!versions || is_power_of_two(versions->count))
		versions = grow(journal, key, versions);
	if (versions)
		versions->items[versions->count++] = (struct version){ journal->date, value };
	pthread_mutex_unlock(&journal->lock);
	return versions != NULL;
}

bool dated_map_put(struct dated_map *map, uint64_t key, const void *value)
{
	if (map->link.writes && map_get(&map->now, key) != value &&
	    !journal_put(map->link.journal, map->link.prefix | key, value))
		return false;
	return map_put(&map->now, key, value);
}
