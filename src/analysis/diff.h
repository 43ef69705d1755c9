/* An analysis's tables before and after, side by side. */
#pragma once

#include "model/table.h"

/* How much an amount may grow. */
struct limit {
	const char *text;   /* as typed */
	const char *table;  /* NULL for the first that has the column */
	const char *column; /* NULL for the first table's main one */
	const char *amount; /* what follows the '=' */
};

typedef VECTOR(struct limit) limit_vector;

struct diff_options {
	const char *focus; /* the column that orders the rows, in tables that have it; or NULL */
	limit_vector limits;
};

/* "[[TABLE.]COLUMN=]AMOUNT" */
struct tl_error *limit_parse(const char *text, struct arena *arena, struct limit *limit);

/*
 * Adds a table for each whose rows can be matched, and with limits the table "exceeded". The names
 * in `diff` last only as long as `after`.
 */
struct tl_error *diff_results(const struct result *before, const struct result *after,
			      const struct diff_options *options, struct result *diff);
