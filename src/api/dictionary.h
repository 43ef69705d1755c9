/* Dictionary encoding of a column of strings. */
#pragma once

#include "output/rows/columns.h"

/*
 * Replaces each of the column's `values` with the index of its string in `distinct`, which starts
 * zeroed and gets a `count`, `values` and `bytes`. False if there is no memory.
 */
bool dictionary_encode(struct column_data *strings, struct column_data *distinct);
