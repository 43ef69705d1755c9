/* A result as text for people, as CSV and as JSON. */
#pragma once

#include "base/option.h"
#include "base/sink.h"
#include "model/table.h"

enum table_format {
	TABLES_TEXT,
	TABLES_CSV, /* holds one table: the first, unless another is named */
	TABLES_JSON,
};

/* Starts zeroed. */
struct table_options {
	enum table_format format;
	const char *sort;  /* a column; or NULL */
	const char *table; /* the only one to print; or NULL */
	uint64_t top;      /* 0 for all rows, or in text for the first few */
};

/* --format, --sort, --top and --table, for a struct table_options. */
extern const struct option_spec table_options[];

/* Sorts the tables as the options say, and finds the one that they name, if any. */
struct tl_error *tables_arrange(struct result *result, const struct table_options *options,
				const struct table **only);
/* In CSV and JSON. */
size_t table_rows_to_print(const struct table *table, const struct table_options *options);
/* Arranges them first. */
struct tl_error *tables_print(struct result *result, const struct table_options *options,
			      struct text *out);
/* The same, holding little of the text at a time. */
struct tl_error *tables_write(struct result *result, const struct table_options *options,
			      const struct sink *sink);

/* With three or four digits and a unit, such as "12.3 ms". */
void text_duration(struct text *text, int64_t duration, enum clock_unit unit);
/* As text shows it in a column of that type. */
void text_cell(struct text *text, struct cell cell, enum column_type type, enum clock_unit unit);
/* Its title, heading and first `top` rows, without the columns of detail. */
void text_table(struct text *text, const struct table *table, size_t top);
