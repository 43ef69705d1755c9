/* Rows as JSON. */
#pragma once

#include "output/rows/values.h"

/* A job that prints rows. Its worker is a struct row_reader. */
struct row_job {
	struct job job;
	struct row_layouts layouts;
};

/* A value that is there. */
void row_json_value(struct row_reader *reader, const struct row_column *column,
		    const struct datum *datum, struct text *out);
