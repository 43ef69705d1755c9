/* Rows in memory, sorted by some of their values: for a table that a join reads again and again. */
#pragma once

#include "sql/producer.h"

#define MAX_KEYS 8

struct lookup_row {
	size_t offset;
	size_t number; /* in the order of the scan */
};

/* Set the keys, and zero the rest. */
struct lookup {
	unsigned keys[MAX_KEYS]; /* places of values in a row */
	size_t key_count;
	bool is_loaded;
	struct text bytes;
	VECTOR(struct lookup_row) rows;
};

/* Takes the bytes that it keeps from `*room`, and fails if that is too little. */
struct tl_error *lookup_load(struct lookup *lookup, struct producer *producer, uint64_t *room);
void lookup_free(struct lookup *lookup);

/* How many rows have their first `count` keys below `values`, or with `or_equal`, not above. */
size_t lookup_rank(const struct lookup *lookup, const struct sql_value *values, size_t count,
		   bool or_equal);
