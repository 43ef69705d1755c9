/*
 * Maps whose past can be looked at. One thread's maps write their changes into a journal. A map of
 * any other thread can then start as one of those was at an earlier date, without a copy.
 */
#pragma once

#include <pthread.h>

#include "base/map.h"

/* Set `lock`, and `date` to 1, and zero the rest. */
struct journal {
	pthread_mutex_t lock;
	struct map versions;
	uint32_t date; /* of what is written now; the writer moves it on */
};

/* How a map is tied to a journal. */
struct journal_link {
	struct journal *journal; /* or NULL */
	bool writes;
	uint32_t date;   /* it starts with what was written up to then; 0 for nothing */
	uint64_t prefix; /* bits that keep its keys apart from other maps' */
};

/* Starts zeroed, and is then a plain map. */
struct dated_map {
	struct map now;
	struct journal_link link;
};

void journal_free(struct journal *journal);
/* The value that the key had at the end of that date, or NULL. */
void *journal_get(struct journal *journal, uint64_t key, uint32_t date);

static inline void *dated_map_get(const struct dated_map *map, uint64_t key)
{
	void *value = map_get(&map->now, key);

	if (likely(value || !map->link.date))
		return value;
	return journal_get(map->link.journal, map->link.prefix | key, map->link.date);
}

/* False if there is no memory. */
bool dated_map_put(struct dated_map *map, uint64_t key, const void *value);

static inline void dated_map_free(struct dated_map *map)
{
	map_free(&map->now);
}
