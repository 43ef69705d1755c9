/*
 * What an analysis gives: tables of typed columns. Adding to them never fails: when memory runs out
 * the result remembers, and whoever runs the analysis checks once at its end.
 */
#pragma once

#include "base/intern.h"
#include "base/vector.h"
#include "model/clock.h"

enum column_type {
	COLUMN_TEXT,
	COLUMN_ID,       /* a number that names something: sorts upward, and is never added up */
	COLUMN_TIME,     /* a moment; its name ends in _ns */
	COLUMN_DURATION, /* its name ends in _ns */
	COLUMN_COUNT,
	COLUMN_BYTES,
	COLUMN_PERCENT, /* from 0 to 100 */
};

enum column_flag {
	COLUMN_KEY = 1 << 0,    /* the columns that have it tell one row from another */
	COLUMN_BAR = 1 << 1,    /* text draws it, after the row */
	COLUMN_DETAIL = 1 << 2, /* text leaves it out, unless its table is asked for by name */
};

struct column {
	const char *name;
	enum column_type type;
	unsigned flags;
};

struct cell {
	enum {
		CELL_NULL,
		CELL_INTEGER,
		CELL_REAL,
		CELL_TEXT
	} kind;
	union {
		int64_t integer;
		double real;
		const char *text;
	};
};

#define NO_CELL ((struct cell){ CELL_NULL })

static inline struct cell cell_integer(int64_t value)
{
	return (struct cell){ CELL_INTEGER, .integer = value };
}

static inline struct cell cell_unsigned(uint64_t value)
{
	return cell_integer((int64_t)MIN(value, (uint64_t)INT64_MAX));
}

/* Null if it is negative, as UNKNOWN_ID is. */
static inline struct cell cell_id(int64_t id)
{
	return id < 0 ? NO_CELL : cell_integer(id);
}

static inline struct cell cell_real(double value)
{
	return (struct cell){ CELL_REAL, .real = value };
}

static inline struct cell cell_percent(uint64_t part, uint64_t whole)
{
	return whole ? cell_real(100.0 * (double)part / (double)whole) : NO_CELL;
}

/* `text` may be NULL. The table copies it. */
static inline struct cell cell_text(const char *text)
{
	return text ? (struct cell){ CELL_TEXT, .text = text } : NO_CELL;
}

/* 0 unless it holds a number. */
double cell_number(struct cell cell);
/* Nulls, then numbers, then texts. */
int cell_compare(struct cell a, struct cell b);

struct table {
	struct result *result;
	const char *name;
	const char *title; /* for people; may be NULL */
	const struct column *columns;
	size_t column_count;
	VECTOR(struct cell *) rows;
	struct row_spool *spool; /* unless NULL, more rows, which can only be printed as they are */
	size_t text_rows; /* how many text shows, unless --top says; 0 for the usual number */
	bool is_whole;    /* its rows make one picture: --sort and --top leave it alone */
	bool is_detail;   /* text leaves it out, unless it is asked for by name */
};

/* Starts zeroed, and must not move once it has a table. */
struct result {
	VECTOR(struct table *) tables;
	/* Unless it is empty, text shows this in place of the tables: a tree, a story, an SVG. */
	struct text text;
	bool text_is_data;  /* nothing may be added to `text` */
	struct text advice; /* what text shows after the tables */
	enum clock_unit unit;
	struct arena arena;
	struct intern_table texts; /* for those that many cells have */
	bool failed;
	struct table spare; /* stands for a table for which there was no memory */
};

/* Never NULL. The strings and columns must last as long as the result: its arena can hold them. */
struct table *result_add_table(struct result *result, const char *name, const char *title,
			       const struct column *columns, size_t column_count);
#define result_table(result, name, title, columns) \
	result_add_table(result, name, title, columns, ARRAY_SIZE(columns))
/* NULL if there is none. */
struct table *result_find(const struct result *result, const char *name);
struct tl_error *result_error(const struct result *result);
void result_free(struct result *result);

/* A row of nulls, to fill with texts that last as long as the result. NULL if there is no memory.
 */
struct cell *table_add_row(struct table *table);
/* Columns beyond `count` are null. */
void table_add_cells(struct table *table, const struct cell *cells, size_t count);
#define table_add(table, ...)                                        \
	table_add_cells(table, (const struct cell[]){ __VA_ARGS__ }, \
			sizeof((const struct cell[]){ __VA_ARGS__ }) / sizeof(struct cell))

/* The index of the column, whose "_ns" may be left out; or -1. */
int table_column(const struct table *table, const char *name);
/*
 * Amounts sort downward; texts, ids and moments upward. Ties go by the other columns from the left,
 * so the order in which rows were added never shows.
 */
void table_sort(struct table *table, const char *column);
