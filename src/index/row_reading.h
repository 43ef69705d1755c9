/* Reads the rows of a list again: a page of them, or as many as it takes to find a text. */
#pragma once

#include "index/row_list.h"

struct row_visitor {
	/* Runs for one row at a time, in their order. */
	void (*visit)(struct row_visitor *visitor, const struct row_cells *cells);
};

/* The positions from `first` up to `end`, which is not above a total that the list has stated. */
struct tl_error *rows_visit(struct row_list *list, uint64_t first, uint64_t end,
			    struct row_visitor *visitor);

struct row_search {
	const char *text;       /* the case of ASCII letters does not matter */
	enum row_column column; /* ROW_COLUMNS for any */
	bool goes_back;
	struct cancel *cancel;
};

#define NO_POSITION UINT64_MAX

/* The nearest of the first `total` positions that has the text, from `from` itself on. */
struct tl_error *rows_search(struct row_list *list, const struct row_search *search, uint64_t from,
			     uint64_t total, uint64_t *position);
