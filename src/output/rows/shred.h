/* Appends rows to the data of their columns. */
#pragma once

#include "output/rows/columns.h"
#include "output/rows/values.h"

/* Some events of a batch, all of one class. */
struct picks {
	const struct batch *batch;
	const uint32_t *indexes;
	size_t count;
};

/* `flat` is the layout of their class, and matches that of `rows`. */
void shred_rows(struct row_reader *reader, const struct row_column *flat, const struct picks *picks,
		struct column_data *rows);
