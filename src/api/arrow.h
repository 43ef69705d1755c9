/* Columns of rows, handed over through Arrow's C data interface. */
#pragma once

#include "api/handle.h"
#include "output/rows/columns.h"

struct arrow_options {
	bool dictionaries; /* for strings that are not inside another column */
	bool flatten;      /* a structure that is never null becomes columns "outer.inner" */
};

/* `rows` is a structure. `schema` is left released if this fails. */
struct tl_error *arrow_schema_make(struct ArrowSchema *schema, const struct row_column *rows,
				   struct arrow_options options);
struct tl_error *arrow_schema_copy(struct ArrowSchema *copy, const struct ArrowSchema *schema);

/* Rows in Arrow's layout. They last until the last array that shows them is released. */
struct arrow_batch;

/* Takes over the buffers of `rows`. */
struct tl_error *arrow_batch_make(struct arrow_batch **batch, struct column_data *rows,
				  struct arrow_options options);
struct tl_error *arrow_batch_export(struct arrow_batch *batch, struct ArrowArray *array);
void arrow_batch_release(struct arrow_batch *batch);

static inline bool arrow_flattens(const struct row_column *column, struct arrow_options options)
{
	return options.flatten && column->type == ROW_STRUCT && !column->is_optional;
}

static inline bool arrow_encodes(const struct row_column *column, struct arrow_options options)
{
	return options.dictionaries && column->type == ROW_STRING;
}
