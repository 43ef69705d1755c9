/* A few rows of one table, packed tightly while they wait for the rest of their group. */
#pragma once

#include "output/rows/columns.h"

/* One set of buffers that serves any table in turn, and so stays in the cache. Starts zeroed. */
struct column_buffers {
	struct column_data *columns;
	size_t count;
};

/* Empty columns for rows of that structure, until the next call. NULL if there is no memory. */
struct column_data *column_buffers_take(struct column_buffers *buffers,
					const struct row_column *structure);
/* Of such columns: false if memory ran out, or their offsets would overflow. */
bool columns_are_whole(const struct column_data *rows);
size_t column_buffers_capacity(const struct column_buffers *buffers);
void column_buffers_free(struct column_buffers *buffers);

struct row_piece {
	struct row_piece *next;
	struct event_table *table;
	uint32_t rows, size; /* which they have in bytes when they are unpacked */
	char packed[];
};

/* These two take `rows` from column_buffers_take(). NULL if there is no memory. */
struct row_piece *piece_pack(struct event_table *table, const struct column_data *rows);
/* Appends the rows of a list of pieces. TEXT_ROOM bytes can be read past `values` and `bytes`. */
struct tl_error *pieces_join(const struct row_piece *first, struct column_data *rows);
void pieces_free(struct row_piece *first);
