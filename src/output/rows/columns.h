/*
 * Gathers rows into a table for each event, column by column, and hands them to a file format in
 * groups. Any thread shreds a batch into a piece for each table, the ordered step lines the pieces
 * up, and any thread joins, encodes and writes those of a group. Memory is bounded: when all
 * tables together hold too much, the largest is written.
 */
#pragma once

#include "base/packing.h"
#include "output/rows/layout.h"

/* The values of one column in a group of rows. A struct's children have an entry for a null too. */
struct column_data {
	const struct row_column *column;
	size_t count, nulls;
	struct text present; /* if the column is optional: a byte, 0 or 1, for each entry */
	/* Little-endian numbers of the column's size; for strings and lists, where each ends, as a
	 * u32. Nulls are 0 or empty. */
	struct text values;
	struct text bytes; /* of the strings, which are UTF-8 */
	struct column_data *children;
};

#define each_child_data(child, data)                       \
	for (struct column_data *child = (data)->children; \
	     child != (data)->children + (data)->column->child_count; child++)

static inline uint32_t column_end(const struct column_data *data, size_t index)
{
	return load_u32(data->values.data + index * sizeof(uint32_t), HOST_IS_BIG_ENDIAN);
}

static inline uint32_t column_start(const struct column_data *data, size_t index)
{
	return index ? column_end(data, index - 1) : 0;
}

static inline bool column_has(const struct column_data *data, size_t index)
{
	return !data->nulls || data->present.data[index];
}

struct event_table {
	const struct row_column *columns; /* a structure */
	const char *file_name;
	bool is_stream; /* it has no file of its own, and no footer */

	size_t turn; /* the number of the group that may use what follows */
	uint64_t written_rows, written_bytes;
	/* The format's own: what its footer says of the groups so far. */
	struct text index;
	size_t group_count;
	struct sink file; /* open while the format writes */
	void *context;    /* for a format that keeps the rows */
	bool has_failed;
};

struct row_group {
	struct event_table *table;
	struct column_data *rows; /* a structure */
	void *state;              /* `state_size` bytes: zeroed, or as an earlier group left them */
	void *context;            /* of event_tables_gather() */
};

struct table_format_ops {
	const char *extension;
	size_t memory; /* for the rows of all tables, and again for the groups being written */
	size_t state_size;
	/* Both run for several groups at once, but `write` for those of one table in turn. */
	struct tl_error *(*encode)(const struct row_group *group);
	struct tl_error *(*write)(const struct row_group *group);
	struct tl_error *(*finish)(struct event_table *table); /* may be NULL */
	void (*free_state)(void *state);
	bool unites; /* see struct row_layouts */
};

/* Into the destination's folder, or if it is a file, the only selected table into that. */
struct tl_error *event_tables_write(struct export *export, const struct table_format_ops *format);
/* The same with a context for the groups, and without files if the export has no destination. */
struct tl_error *event_tables_gather(struct export *export, const struct table_format_ops *format,
				     void *context, bool is_stream);
struct tl_error *event_table_put(struct event_table *table, struct span bytes);
/* The same, for a text that is then emptied. */
struct tl_error *event_table_flush(struct event_table *table, struct text *text);

/* Whether the file is at the top of its folder, has that extension and starts with `magic`. */
bool is_table_file(const char *path, const char *relative, const char *extension,
		   const char *magic);
