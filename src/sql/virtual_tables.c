/* Relations as SQLite's virtual tables. */
#include "sql/database.h"

struct binding {
	struct database *database;
	struct relation *relation;
};

struct virtual_table {
	sqlite3_vtab base;
	struct binding bound;
};

struct table_cursor {
	sqlite3_vtab_cursor base;
	struct database *database;
	const struct relation *relation;
	struct plan *plan;
	struct producer producer;
	bool uses_lookup, has_mixed_key;
	size_t first, end; /* the lookup's rows that are left */
	bool has_ended;
	size_t number;
	struct sql_value values[]; /* of the current row */
};

/* The status for SQLite. Takes over `error`, which may be NULL. */
static int status_of(struct database *database, struct tl_error *error)
{
	if (!error)
		return SQLITE_OK;
	error_free(database->error);
	database->error = error;
	return SQLITE_ERROR;
}

static struct tl_error *declare(struct database *database, struct relation *relation)
{
	static const char *const types[] = { "", "INTEGER", "REAL", "TEXT" };
	CLEANUP(text_free) struct text statement = { 0 };

	if (!relation->columns.count)
		TRY(relation->describe(relation, database->selection->session, &database->arena));
	vector_each(column, &relation->columns) {
		char *quoted =
			database->sqlite.mprintf("\"%w\" %s", column->name, types[column->type]);

		if (!quoted)
			return error_no_memory();
		text_string(&statement, statement.size ? ", " : "CREATE TABLE x(");
		text_string(&statement, quoted);
		database->sqlite.free(quoted);
	}
	text_span(&statement, SPAN(")\0"));
	TRY(text_error(&statement));
	if (database->sqlite.declare_vtab(database->handle, statement.data))
		return error_failed("%s cannot be a table: %s", relation->name,
				    database->sqlite.errmsg(database->handle));
	return NULL;
}

static int connect_table(sqlite3 *handle, void *context, int count, const char *const *arguments,
			 sqlite3_vtab **result, char **message)
{
	struct binding *bound = context;
	struct virtual_table *table = arena_new(&bound->database->arena, struct virtual_table);

	(void)handle, (void)count, (void)arguments, (void)message;
	if (!table)
		return SQLITE_NOMEM;
	table->bound = *bound;
	*result = &table->base;
	return status_of(bound->database, declare(bound->database, bound->relation));
}

static int disconnect_table(sqlite3_vtab *table)
{
	(void)table;
	return SQLITE_OK;
}

static int plan_reading(sqlite3_vtab *table, sqlite3_index_info *question)
{
	struct binding bound = container_of(table, struct virtual_table, base)->bound;

	return status_of(bound.database, plan_add(bound.database, bound.relation, question));
}

static struct table_cursor *cursor_of(sqlite3_vtab_cursor *base)
{
	return container_of(base, struct table_cursor, base);
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **result)
{
	struct binding bound = container_of(table, struct virtual_table, base)->bound;
	struct table_cursor *cursor = calloc(1, sizeof(*cursor) + bound.relation->columns.count *
									  sizeof(*cursor->values));

	if (!cursor)
		return SQLITE_NOMEM;
	cursor->database = bound.database;
	cursor->relation = bound.relation;
	*result = &cursor->base;
	return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
	producer_stop(&cursor_of(base)->producer);
	free(cursor_of(base));
	return SQLITE_OK;
}

static struct tl_error *advance(struct table_cursor *cursor)
{
	const struct plan *plan = cursor->plan;
	const char *row = NULL;

	if (!cursor->uses_lookup) {
		TRY(producer_next(&cursor->producer, &row));
		cursor->number++;
	} else if (cursor->first < cursor->end) {
		struct lookup_row found =
			plan->lookup.rows.items[plan->descends ? --cursor->end : cursor->first++];

		row = plan->lookup.bytes.data + found.offset;
		cursor->number = found.number + 1;
	}
	if ((cursor->has_ended = !row))
		return NULL;
	row = rows_content(row).data;
	for (size_t i = 0; i < plan->column_count; i++)
		row = rows_value(row, &cursor->values[i]);
	return NULL;
}

static struct sql_value key_value(struct table_cursor *cursor, size_t key, sqlite3_value *value)
{
	unsigned column = cursor->plan->columns[cursor->plan->lookup.keys[key]];
	enum sql_type type = cursor->relation->columns.items[column].type;
	struct database *database = cursor->database;
	int found = database->sqlite.value_type(value);

	cursor->has_mixed_key |=
		!sql_is_number(type) && found != SQLITE_TEXT && found != SQLITE_NULL;
	return sql_value_of(&database->sqlite, value, type);
}

static void search(struct table_cursor *cursor, sqlite3_value **arguments)
{
	const struct plan *plan = cursor->plan;
	struct sql_value keys[MAX_KEYS];
	size_t count = plan->equal_count;
	bool has_null = false;

	for (size_t i = 0; i < count; i++) {
		keys[i] = key_value(cursor, i, *arguments++);
		has_null |= keys[i].type == SQL_NULL;
	}
	if (plan->has_lower) {
		keys[count] = key_value(cursor, count, *arguments++);
		has_null |= keys[count].type == SQL_NULL;
	}
	cursor->first = lookup_rank(&plan->lookup, keys, count + plan->has_lower, false);
	if (plan->has_upper)
		keys[count] = key_value(cursor, count, *arguments);
	cursor->end =
		has_null ? 0 : lookup_rank(&plan->lookup, keys, count + plan->has_upper, true);
}

static struct tl_error *start(struct table_cursor *cursor, struct plan *plan,
			      sqlite3_value **arguments)
{
	const struct database *database = cursor->database;
	struct fetch fetch = { database->selection, database->resources, plan->scope, plan->columns,
			       plan->column_count };

	producer_stop(&cursor->producer);
	cursor->plan = plan;
	cursor->number = 0;
	/* What looked like a join may be a computed constant, which searches only once. */
	cursor->uses_lookup = plan->has_run || plan->is_ordered;
	plan->has_run = true;
	if (!plan->lookup.is_loaded)
		TRY(producer_start(&cursor->producer, cursor->relation, fetch));
	if (cursor->uses_lookup && !plan->lookup.is_loaded)
		TRY(lookup_load(&plan->lookup, &cursor->producer, &database->limits->join_room));
	if (cursor->uses_lookup)
		search(cursor, arguments);
	if (cursor->has_mixed_key) {
		cursor->database->mixes_types = true;
		return error_failed("%s cannot be searched by a value of another type",
				    cursor->relation->name);
	}
	return advance(cursor);
}

static int start_cursor(sqlite3_vtab_cursor *base, int plan, const char *label, int count,
			sqlite3_value **arguments)
{
	struct database *database = cursor_of(base)->database;

	(void)label, (void)count;
	return status_of(database, start(cursor_of(base), database->plans.items[plan], arguments));
}

static int advance_cursor(sqlite3_vtab_cursor *base)
{
	return status_of(cursor_of(base)->database, advance(cursor_of(base)));
}

static int has_ended(sqlite3_vtab_cursor *base)
{
	return cursor_of(base)->has_ended;
}

static int give_value(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
	const struct table_cursor *cursor = cursor_of(base);
	const struct sqlite *sqlite = &cursor->database->sqlite;
	const struct sql_value *value = &cursor->values[cursor->plan->places[column]];

	if (value->type == SQL_INTEGER)
		sqlite->result_int64(context, value->integer);
	else if (value->type == SQL_REAL)
		sqlite->result_double(context, value->real);
	else if (value->type == SQL_TEXT)
		sqlite->result_text(context, value->text.data, (int)value->text.size,
				    SQLITE_TRANSIENT); /* NOLINT(performance-no-int-to-ptr) */
	return SQLITE_OK;
}

static int give_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id)
{
	struct table_cursor *cursor = cursor_of(base);

	*id = (sqlite3_int64)cursor->number;
	cursor->database->needs_ids |= cursor->plan->is_scoped;
	return cursor->plan->is_scoped ? SQLITE_ABORT : SQLITE_OK;
}

/* Without xCreate, the module's name is itself a table. */
static const sqlite3_module module = {
	.xConnect = connect_table,
	.xDisconnect = disconnect_table,
	.xBestIndex = plan_reading,
	.xOpen = open_cursor,
	.xClose = close_cursor,
	.xFilter = start_cursor,
	.xNext = advance_cursor,
	.xEof = has_ended,
	.xColumn = give_value,
	.xRowid = give_id,
};

struct tl_error *virtual_tables_add(struct database *database)
{
	size_t count = database->relations.count;
	struct binding *bindings = arena_array(&database->arena, struct binding, count);

	if (!bindings)
		return error_no_memory();
	for (size_t i = count; i--;) {
		bindings[i] = (struct binding){ database, &database->relations.items[i] };
		if (database->sqlite.create_module(database->handle, bindings[i].relation->name,
						   &module, &bindings[i]))
			return error_no_memory();
	}
	return NULL;
}
