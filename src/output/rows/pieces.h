/* A few rows of one table, packed by the thread that shredded them for the one that gathers them.
 */
#pragma once

#include "output/rows/columns.h"

/* One set of buffers that serves any table in turn, and so stays in the cache. Starts zeroed. */
struct piece_maker {
	struct column_data *columns;
	size_t count;
};

/* Empty columns for rows of that structure, until the next call. NULL if there is no memory. */
struct column_data *piece_start(struct piece_maker *maker, const struct row_column *structure);
void piece_maker_free(struct piece_maker *maker);

/* Appends the piece to `out`, and empties its columns. */
struct tl_error *piece_pack(struct column_data *rows, struct text *out);
/* Appends the rows of the piece at `*at`, and moves past it. */
void piece_append(struct column_data *rows, const char **at);
