/* Sorts. sort_by_key() is stable, for items that start with their key, a uint64_t. */
#pragma once

#include <string.h>

#include "base/vector.h"

#define FEWEST_FOR_RADIX 48

static ALWAYS_INLINE uint64_t sort_key(const char *item)
{
	uint64_t key;

	memcpy(&key, item, sizeof(key));
	return key;
}

static ALWAYS_INLINE void sort_by_insertion(char *items, size_t count, size_t size, char *held)
{
	for (size_t i = 1; i < count; i++) {
		char *at = items + i * size;

		memcpy(held, at, size);
		for (; at > items && sort_key(at - size) > sort_key(held); at -= size)
			memcpy(at, at - size, size);
		memcpy(at, held, size);
	}
}

/* Orders the items by the byte of their keys at `shift`. */
static ALWAYS_INLINE void sort_by_byte(char *to, const char *from, size_t count, size_t size,
				       unsigned shift)
{
	size_t places[UINT8_MAX + 2] = { 0 };

	for (size_t i = 0; i < count; i++)
		places[(uint8_t)(sort_key(from + i * size) >> shift) + 1]++;
	for (size_t i = 1; i <= UINT8_MAX; i++)
		places[i] += places[i - 1];
	for (; count--; from += size)
		memcpy(to + places[(uint8_t)(sort_key(from) >> shift)]++ * size, from, size);
}

/* `room` is as large as the items. */
static ALWAYS_INLINE void sort_in_room(void *items, size_t count, size_t size, char *room)
{
	char *from = items;
	uint64_t differing = 0;

	for (size_t i = 1; i < count; i++)
		differing |= sort_key(from) ^ sort_key(from + i * size);
	if (differing && count < FEWEST_FOR_RADIX) {
		sort_by_insertion(items, count, size, room);
		return;
	}
	for (unsigned shift = 0; shift < 64; shift += 8) {
		char *to = from == items ? room : items;

		if ((uint8_t)(differing >> shift)) {
			sort_by_byte(to, from, count, size, shift);
			from = to;
		}
	}
	if (from != items)
		memcpy(items, from, count * size);
}

/* `spare` is room that it may keep for the next time. False if there is no memory. */
static ALWAYS_INLINE bool sort_by_key(void *items, size_t count, size_t size, byte_vector *spare)
{
	if (!vector_reserve(spare, count * size))
		return false;
	if (spare->items)
		sort_in_room(items, count, size, spare->items);
	return true;
}

/* For vector_sort() of a string_vector. */
static inline int compare_strings(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}
