#include "sql/query.h"

#include <strings.h>

#include "analysis/info.h"
#include "base/suggest.h"
#include "model/row_spool.h"
#include "sql/database.h"
#include "tracepoint/tracing_data.h"

/* Of SQLite's virtual machine: about 0.1 ms. */
#define STEPS_BETWEEN_CHECKS 5000
/* Further rows are not printed at once but spooled, as a query may fail or start again. */
#define MOST_HELD (4 * MIB)

static void database_free(struct database *database)
{
	if (database->handle)
		database->sqlite.close(database->handle);
	vector_each(plan, &database->plans)
		lookup_free(&(*plan)->lookup);
	vector_each(relation, &database->relations)
		vector_free(&relation->columns);
	vector_free(&database->plans);
	vector_free(&database->relations);
	error_free(database->error);
	arena_free(&database->arena);
}

static struct tl_error *add_relations(struct database *database)
{
	TRY(add_span_relations(&database->relations));
	return add_event_relations(&database->relations, database->selection->session,
				   &database->arena);
}

/* The same for every database. A function of ours has no other way to its data. */
static __typeof__(sqlite3_user_data) *_Atomic user_data;

/* symbol(address): the kernel function that holds it, in the first trace that knows one. */
static void give_symbol(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	__typeof__(sqlite3_user_data) *get = user_data;
	const struct database *database = get(context);
	const struct sqlite *sqlite = &database->sqlite;
	struct kernel_symbol symbol;

	(void)count;
	vector_each(trace, &database->selection->session->traces) {
		if (sqlite->value_type(*arguments) == SQLITE_INTEGER &&
		    kallsyms_find(tracing_kallsyms((*trace)->tracing),
				  (uint64_t)sqlite->value_int64(*arguments), ALIAS_FIRST,
				  &symbol)) {
			sqlite->result_text(context, symbol.name.data, (int)symbol.name.size,
					    SQLITE_STATIC);
			return;
		}
	}
	sqlite->result_value(context, *arguments);
}

static int should_stop(void *cancel)
{
	return is_cancelled(cancel);
}

/* A pragma acts as it is compiled, and some act on the whole process. */
static int authorise(void *context, int action, const char *first, const char *second,
		     const char *schema, const char *view)
{
	(void)context, (void)schema, (void)view;
	if (action == SQLITE_PRAGMA && strcasecmp(first, "table_info") != 0 &&
	    strcasecmp(first, "function_list") != 0)
		return SQLITE_DENY;
	if (action == SQLITE_FUNCTION &&
	    (!strcasecmp(second, "load_extension") || !strcasecmp(second, "fts3_tokenizer")))
		return SQLITE_DENY;
	return SQLITE_OK;
}

static void restrain(const struct database *database)
{
	const struct sqlite *sqlite = &database->sqlite;

	sqlite->limit(database->handle, SQLITE_LIMIT_ATTACHED, 0);
	sqlite->set_authorizer(database->handle, authorise, NULL);
	if (database->limits->memory) {
		sqlite->hard_heap_limit64((sqlite3_int64)database->limits->memory);
		sqlite->limit(database->handle, SQLITE_LIMIT_LENGTH,
			      (int)MIN(database->limits->bytes, INT32_MAX));
	}
	if (database->resources.cancel)
		sqlite->progress_handler(database->handle, STEPS_BETWEEN_CHECKS, should_stop,
					 database->resources.cancel);
}

static struct tl_error *open_database(struct database *database)
{
	const struct sqlite *sqlite = &database->sqlite;

	TRY(sqlite_load(&database->sqlite));
	user_data = sqlite->user_data;
	if (sqlite->open_v2(":memory:", &database->handle,
			    SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL) ||
	    sqlite->create_function(database->handle, "symbol", 1,
				    SQLITE_UTF8 | SQLITE_DETERMINISTIC, database, give_symbol, NULL,
				    NULL))
		return error_failed("SQLite did not start: %s", sqlite->errmsg(database->handle));
	restrain(database);
	TRY(add_relations(database));
	return virtual_tables_add(database);
}

/* For the last call to SQLite, which failed. */
static struct tl_error *explain_failure(struct database *database, enum error_kind kind)
{
	struct tl_error *cause = database->error;
	const char *message = database->sqlite.errmsg(database->handle);
	struct suggestions near = { .wanted = span_of(message) };
	bool lacks_table = span_skip(&near.wanted, "no such table: ");
	bool lacks_column = span_skip(&near.wanted, "no such column: ");

	database->error = NULL;
	if (cause)
		return cause;
	TRY(cancel_check(database->resources.cancel));
	if (lacks_column)
		span_seek(&near.wanted, ".");
	vector_each(relation, &database->relations) {
		if (lacks_table)
			suggest_consider(&near, relation->name);
		for (size_t i = 0; lacks_column && i < relation->columns.count; i++)
			suggest_consider(&near, relation->columns.items[i].name);
	}
	const char *advice = suggest_sentence(&near);

	return error_new(kind, "in the query: %s%s", message,
			 *advice || !(lacks_table || lacks_column) ? advice :
								     "; --tables lists them");
}

static struct tl_error *check_statement(struct database *database, sqlite3_stmt *statement,
					const char *rest)
{
	const struct sqlite *sqlite = &database->sqlite;
	sqlite3_stmt *second = NULL;
	bool has_more = sqlite->prepare_v2(database->handle, rest, -1, &second, NULL) || second;

	sqlite->finalize(second);
	if (!statement || has_more)
		return error_usage("the query must be one statement");
	if (!sqlite->stmt_readonly(statement) || !sqlite->column_count(statement))
		return error_usage("sql only reads: the query must be a SELECT");
	return NULL;
}

static struct tl_error *add_columns(const struct sqlite *sqlite, sqlite3_stmt *statement,
				    struct result *result, struct column **added)
{
	size_t count = (size_t)sqlite->column_count(statement);
	struct column *columns = *added = arena_array(&result->arena, struct column, count);

	if (!columns)
		return error_no_memory();
	struct table *table = result_add_table(result, "result", NULL, columns, 0);

	for (; table->column_count < count; table->column_count++) {
		const char *name = sqlite->column_name(statement, (int)table->column_count), *own;
		unsigned repeats = 1;

		if (!name)
			return error_no_memory();
		/* JSON has room for each name once. */
		for (own = arena_string(&result->arena, span_of(name));
		     own && table_column(table, own) >= 0 &&
		     !strcmp(columns[table_column(table, own)].name, own);)
			own = arena_printf(&result->arena, "%s:%u", name, repeats++);
		columns[table->column_count] = (struct column){ own, COLUMN_COUNT };
		if (!own)
			return error_no_memory();
	}
	return result_error(result);
}

static struct cell cell_of(struct sql_value value)
{
	if (value.type == SQL_TEXT)
		return cell_text(value.text.data);
	return value.type == SQL_INTEGER ? cell_integer(value.integer) :
	       value.type == SQL_REAL    ? cell_real(value.real) :
					   NO_CELL;
}

static struct tl_error *add_row(struct table *table, const struct cell *row, bool is_full)
{
	if (!is_full || !table->rows.count) {
		table_add_cells(table, row, table->column_count);
		return result_error(table->result);
	}
	if (!table->spool)
		TRY(row_spool_new(table->column_count, &table->spool));
	return row_spool_add(table->spool, row);
}

static struct tl_error *add_rows(struct database *database, sqlite3_stmt *statement,
				 struct result *result)
{
	const struct sqlite *sqlite = &database->sqlite;
	struct sql_limits *limits = database->limits;
	struct column *columns;
	uint64_t bytes = 0;
	int status;

	TRY(add_columns(sqlite, statement, result, &columns));
	struct table *table = *vector_last(&result->tables);
	AUTO_FREE struct cell *row = calloc(table->column_count, sizeof(*row));

	if (!row)
		return error_no_memory();
	while ((status = sqlite->step(statement)) == SQLITE_ROW) {
		if ((limits->were_reached =
			     table->rows.count >= limits->rows || bytes >= limits->bytes))
			return NULL;
		for (size_t i = 0; i < table->column_count; i++) {
			row[i] = cell_of(sql_value_of(
				sqlite, sqlite->column_value(statement, (int)i), SQL_NULL));
			columns[i].type = row[i].kind == CELL_TEXT ? COLUMN_TEXT : columns[i].type;
			bytes +=
				sizeof(*row) + (row[i].kind == CELL_TEXT ? strlen(row[i].text) : 0);
		}
		TRY(add_row(table, row, limits->may_spool && bytes > MOST_HELD));
	}
	/* Without a value, only its declaration tells that a column is text. */
	for (size_t i = 0; !table->rows.count && i < table->column_count; i++) {
		if (!strcmp(sqlite->column_decltype(statement, (int)i) ?: "", "TEXT"))
			columns[i].type = COLUMN_TEXT;
	}
	return status == SQLITE_DONE ? NULL : explain_failure(database, ERROR_FAILED);
}

static struct tl_error *attempt(struct database *database, const char *query, struct result *result)
{
	sqlite3_stmt *statement;
	const char *rest;

	result_free(result);
	if (database->sqlite.prepare_v2(database->handle, query, -1, &statement, &rest))
		return explain_failure(database, ERROR_USAGE);
	struct tl_error *error = check_statement(database, statement, rest);

	if (!error)
		error = add_rows(database, statement, result);
	database->sqlite.finalize(statement);
	return error;
}

struct tl_error *sql_query(const char *query, const struct selection *selection,
			   struct resources resources, struct result *result)
{
	return sql_query_within(&NO_SQL_LIMITS, query, selection, resources, result);
}

struct tl_error *sql_query_within(struct sql_limits *limits, const char *query,
				  const struct selection *selection, struct resources resources,
				  struct result *result)
{
	CLEANUP(database_free)
	struct database database = { .selection = selection, resources, limits };

	TRY(open_database(&database));
	for (;;) {
		bool needed_ids = database.needs_ids, mixed_types = database.mixes_types;
		struct tl_error *error = attempt(&database, query, result);

		if (database.needs_ids == needed_ids && database.mixes_types == mixed_types)
			return error;
		error_free(error);
	}
}

static struct tl_error *list_relation(struct database *database, struct relation *relation,
				      struct cell rows, struct table *table)
{
	CLEANUP(text_free) struct text names = { 0 };

	TRY(relation->describe(relation, database->selection->session, &database->arena));
	vector_each(column, &relation->columns)
		text_printf(&names, "%s%s", names.size ? ", " : "", column->name);
	text_char(&names, '\0');
	TRY(text_error(&names));
	table_add(table, cell_text(relation->name), rows, cell_text(names.data));
	return NULL;
}

static bool is_listed(const struct table *table, const char *name)
{
	vector_each(row, &table->rows) {
		if (!strcasecmp((*row)[0].text, name))
			return true;
	}
	return false;
}

static uint64_t count_events(const struct info *info, const struct relation *relation)
{
	uint64_t count = 0;

	vector_each(trace, &info->selection->session->traces) {
		vector_each(class, &(*trace)->classes) {
			if (info->class_counts[(*class)->number] &&
			    relation_holds(relation, *class))
				count += info->class_counts[(*class)->number];
		}
	}
	return count;
}

struct tl_error *sql_list_tables(const struct selection *selection, struct resources resources,
				 struct result *result)
{
	static const struct column columns[] = { { "name", COLUMN_TEXT },
						 { "rows", COLUMN_COUNT },
						 { "columns", COLUMN_TEXT } };
	CLEANUP(database_free) struct database database = { .selection = selection };
	CLEANUP(info_free) struct info info = { 0 };
	struct table *table = result_table(result, "tables", NULL, columns);

	TRY(add_relations(&database));
	TRY(info_gather(&info, selection, resources));
	vector_each(relation, &database.relations) {
		uint64_t count = relation->holds_events && !relation->is_alias ?
					 count_events(&info, relation) :
					 0;

		if ((count || !relation->holds_events) && !is_listed(table, relation->name))
			TRY(list_relation(&database, relation,
					  count ? cell_unsigned(count) : NO_CELL, table));
	}
	return result_error(result);
}

static struct tl_error *only_scan(struct scan *scan, const struct request *request,
				  struct result *result)
{
	(void)request;
	(void)result;
	return scan_run(scan, &(struct pass){ .needs_no_names = true,
					      .needs_no_past = true,
					      .annotate.shows_no_tasks = true });
}

/* A query may skip the very places where events are missing, so this is a pass of its own. */
struct tl_error *sql_add_quality(const struct selection *selection, struct resources resources,
				 struct result *result, struct quality *quality)
{
	static const struct analysis nothing = { .name = "sql", .run = only_scan };
	static const struct column columns[] = { { "lost_events", COLUMN_COUNT },
						 { "uncounted_losses", COLUMN_COUNT },
						 { "blind_ns", COLUMN_DURATION },
						 { "silent_ns", COLUMN_DURATION },
						 { "unvouched_ns", COLUMN_DURATION } };
	CLEANUP(result_free) struct result unused = { 0 };

	TRY(analysis_run(&nothing, (struct request){ 0 }, selection, resources, &unused, quality));
	struct table *table = result_table(result, "quality", NULL, columns);

	table->is_whole = table->is_detail = true;
	table_add(table, cell_unsigned(quality->losses.events),
		  cell_unsigned(quality->losses.uncounted), cell_unsigned(quality->blind),
		  cell_unsigned(quality->silent), cell_unsigned(quality->unvouched));
	return result_error(result);
}
