/* Rows of a table that wait in a temporary file, because they may be too many to hold. */
#pragma once

#include "model/table.h"

struct row_spool;

/* Call row_spool_free() whatever this returns. */
struct tl_error *row_spool_new(size_t column_count, struct row_spool **spool);
/* Takes NULL too. */
void row_spool_free(struct row_spool *spool);
struct tl_error *row_spool_add(struct row_spool *spool, const struct cell *row);
size_t row_spool_count(const struct row_spool *spool);
/* `index` is 0, or follows the last one. The row lasts until the next call. */
struct tl_error *row_spool_read(struct row_spool *spool, size_t index, const struct cell **row);
