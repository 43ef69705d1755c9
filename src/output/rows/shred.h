/* Appends rows to the data of their columns. */
#pragma once

#include "output/rows/columns.h"
#include "output/rows/values.h"

/* False if there is no memory. Call column_data_empty() either way. */
bool column_data_init(struct column_data *data, const struct row_column *column,
		      struct arena *arena);
/* Removes all rows, and with `release` frees their memory. */
void column_data_empty(struct column_data *data, bool release);
/* In bytes. SIZE_MAX if memory ran out. */
size_t column_data_size(const struct column_data *data);

/* Some events of a batch, all of one class. */
struct picks {
	const struct batch *batch;
	const uint32_t *indexes;
	size_t count;
};

/* `flat` is the layout of their class, and matches that of `rows`. */
void shred_rows(struct row_reader *reader, const struct row_column *flat, const struct picks *picks,
		struct column_data *rows);
