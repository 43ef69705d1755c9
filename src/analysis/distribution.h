/* Durations or sizes, summed up in bounded memory. */
#pragma once

#include "model/table.h"

/*
 * Starts zeroed. Percentiles are exact for up to EXACT_VALUES values and within 0.4% beyond that;
 * everything else is always exact.
 */
#define EXACT_VALUES 4096

struct distribution {
	uint64_t count, total, min, max;
	VECTOR(uint64_t) values;
	uint64_t **octaves; /* take over from `values` */
	bool is_sorted;
};

/* False if there is no memory. */
bool distribution_add(struct distribution *distribution, uint64_t value);
void distribution_free(struct distribution *distribution);

/* These are null if there are no values. */
struct cell distribution_mean(const struct distribution *distribution);
struct cell distribution_max(const struct distribution *distribution);
/* The least value that `percent` of all are at or below. */
struct cell distribution_percentile(struct distribution *distribution, unsigned percent);

/* For a table's columns, and the cells that fill them. */
#define DISTRIBUTION_COLUMNS                                                                 \
	{ "count", COLUMN_COUNT }, { "total_ns", COLUMN_DURATION },                          \
		{ "mean_ns", COLUMN_DURATION }, { "p50_ns", COLUMN_DURATION },               \
		{ "p90_ns", COLUMN_DURATION, COLUMN_DETAIL }, { "p99_ns", COLUMN_DURATION }, \
	{                                                                                    \
		"max_ns", COLUMN_DURATION                                                    \
	}
#define DISTRIBUTION_CELLS(d)                                                       \
	cell_unsigned((d)->count), cell_unsigned((d)->total), distribution_mean(d), \
		distribution_percentile(d, 50), distribution_percentile(d, 90),     \
		distribution_percentile(d, 99), distribution_max(d)

/* Adds a table of durations with a row for each power of two. */
void distribution_histogram(const struct distribution *distribution, struct result *result,
			    const char *name, const char *title);
