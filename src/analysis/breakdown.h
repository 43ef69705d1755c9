/* Sums up spans: a table for each way to group them, then a histogram and the longest ones. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/intervals.h"

#define MAX_FACETS 6
#define MAX_BREAKDOWNS 5

/* A column of a breakdown, and the column of the spans that it is made from. */
struct facet {
	enum {
		FACET_KEY = 1,
		FACET_LAST,  /* the last value */
		FACET_SUM,   /* of the values */
		FACET_COUNT, /* of the values that are not null */
	} use;
	unsigned column;
	const char *name; /* NULL for that column's */
};

#define TASK_FACETS                       \
	{ FACET_KEY, INTERVAL_TID },      \
	{                                 \
		FACET_LAST, INTERVAL_COMM \
	}

/* Its table holds the facets, then the distribution of a duration. */
struct breakdown {
	const char *name, *title;
	struct facet facets[MAX_FACETS];
	unsigned measured; /* the column of the duration; 0 for the span's own */
	unsigned needed;   /* unless 0, spans in which this column is null are left out */
	bool is_unsorted;  /* or else the largest total comes first */
};

/* Adds the tables of those breakdowns that have a name, and "histogram", "worst" and "unpaired". */
struct tl_error *break_down(const struct interval_source *source, const void *settings,
			    const struct breakdown breakdowns[MAX_BREAKDOWNS], struct scan *scan,
			    const struct request *request, struct result *result);
