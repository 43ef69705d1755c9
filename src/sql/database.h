/* What the parts of one query share. */
#pragma once

#include "sql/lookup.h"
#include "sql/query.h"
#include "sql/sqlite.h"

/* One way to read a table. SQLite asks for several, and uses some. */
struct plan {
	unsigned *columns; /* that the query uses */
	size_t column_count;
	unsigned *places; /* by column: where a row holds it */
	struct scope scope;
	bool is_scoped;
	/* SQLite gives a value for each of the lookup's first keys, then bounds for the next. */
	size_t equal_count;
	bool has_lower, has_upper;
	bool is_ordered, descends;
	bool has_run;
	struct lookup lookup;
};

struct database {
	struct sqlite sqlite;
	sqlite3 *handle;
	const struct selection *selection;
	struct resources resources;
	struct sql_limits *limits;
	struct arena arena;
	relation_vector relations;
	VECTOR(struct plan *) plans;
	/*
	 * A row's id is its number in a scan. The few queries that need ids must therefore scan
	 * without a scope, and start again when that turns out.
	 */
	bool needs_ids;
	/*
	 * Whether a text is converted to meet a number, or the number to meet it, depends on an
	 * affinity that SQLite does not tell. Such queries start again, with only numbers as keys.
	 */
	bool mixes_types;
	struct tl_error *error; /* why a callback failed */
};

/* Answers SQLite's question of how to read the table, and adds the plan to the database's. */
struct tl_error *plan_add(struct database *database, const struct relation *relation,
			  sqlite3_index_info *question);
/* Makes all relations known to SQLite. Of two with one name, the first counts. */
struct tl_error *virtual_tables_add(struct database *database);

/* As a column of numbers would compare it, if `type` is a number's. */
struct sql_value sql_value_of(const struct sqlite *sqlite, sqlite3_value *value,
			      enum sql_type type);
