/*
 * How a table is read. Conditions with constants narrow the scan. Conditions with another table's
 * values become the keys of a lookup, as SQLite builds no indexes of its own for virtual tables.
 */
#include <strings.h>

#include "sql/database.h"

/* Guesses, which only have to rank the ways of joining. */
#define ROWS_IN_TABLE 1e6
#define SHARE_OF_EQUAL 1e-3
#define SHARE_OF_RANGE 1e-4
#define SHARE_OF_HALF_RANGE 0.25
#define COST_OF_SEARCH 20

#define LAST_COLUMN_BIT 63
#define NONE (-1)

enum test {
	TEST_OTHER,
	TEST_EQUAL,
	TEST_LOWER,
	TEST_UPPER,
};

struct planner {
	struct database *database;
	const struct relation *relation;
	sqlite3_index_info *question;
	struct plan *plan;
	int argument_count;
};

struct sql_value sql_value_of(const struct sqlite *sqlite, sqlite3_value *value, enum sql_type type)
{
	int found =
		sql_is_number(type) ? sqlite->value_numeric_type(value) : sqlite->value_type(value);

	if (found == SQLITE_NULL)
		return (struct sql_value){ SQL_NULL };
	if (found == SQLITE_INTEGER)
		return (struct sql_value){ SQL_INTEGER, .integer = sqlite->value_int64(value) };
	if (found == SQLITE_FLOAT)
		return (struct sql_value){ SQL_REAL, .real = sqlite->value_double(value) };
	const char *text = (const char *)sqlite->value_text(value);

	return (struct sql_value){
		SQL_TEXT,
		.text = text ? (struct span){ text, (size_t)sqlite->value_bytes(value) } : SPAN("")
	};
}

/* `*constant` is NULL unless the other side is one. Whether a bound is included does not matter. */
static enum test test_of(const struct planner *planner, int index, sqlite3_value **constant)
{
	const struct sqlite *sqlite = &planner->database->sqlite;
	const struct sqlite3_index_constraint *condition = &planner->question->aConstraint[index];
	enum test test = TEST_OTHER;

	if (condition->op == SQLITE_INDEX_CONSTRAINT_EQ)
		test = TEST_EQUAL;
	if (condition->op == SQLITE_INDEX_CONSTRAINT_GT ||
	    condition->op == SQLITE_INDEX_CONSTRAINT_GE)
		test = TEST_LOWER;
	if (condition->op == SQLITE_INDEX_CONSTRAINT_LT ||
	    condition->op == SQLITE_INDEX_CONSTRAINT_LE)
		test = TEST_UPPER;
	*constant = NULL;
	if (!test || !condition->usable || condition->iColumn < 0 ||
	    sqlite->vtab_in(planner->question, index, -1) ||
	    strcasecmp(sqlite->vtab_collation(planner->question, index), "BINARY") != 0)
		return TEST_OTHER;
	sqlite->vtab_rhs_value(planner->question, index, constant);
	return test;
}

static void ask_for_value(struct planner *planner, int index)
{
	if (index != NONE)
		planner->question->aConstraintUsage[index].argvIndex = ++planner->argument_count;
}

static struct tl_error *narrow(struct planner *planner, int index)
{
	struct scope *scope = &planner->plan->scope;
	sqlite3_value *constant;
	enum test test = test_of(planner, index, &constant);

	if (!constant)
		return NULL;
	const struct sql_column *column =
		&planner->relation->columns.items[planner->question->aConstraint[index].iColumn];
	struct sql_value value = sql_value_of(&planner->database->sqlite, constant, SQL_NULL);

	/* Such as 25.3e9. */
	if (value.type == SQL_REAL && value.real > 0 && value.real < 0x1p62)
		value = (struct sql_value){ SQL_INTEGER, .integer = (int64_t)value.real };
	if (value.type != column->type || !column->meaning)
		return NULL;
	planner->plan->is_scoped = true;
	/* Only so does SQLite drop a plan that narrows the left side of a LEFT JOIN by its ON. */
	ask_for_value(planner, index);
	if (column->meaning == MEANS_TIME && test != TEST_UPPER)
		scope->window.first = MAX(scope->window.first, value.integer);
	if (column->meaning == MEANS_TIME && test != TEST_LOWER)
		scope->window.last = MIN(scope->window.last, value.integer);
	if (column->meaning == MEANS_CPU && test == TEST_EQUAL) {
		scope->has_cpu = true;
		scope->cpu = value.integer;
	}
	if (column->meaning == MEANS_EVENT && test == TEST_EQUAL &&
	    !(scope->event = arena_string(&planner->database->arena, value.text)))
		return error_no_memory();
	return NULL;
}

static bool joins(const struct planner *planner, int index, enum test test)
{
	sqlite3_value *constant;

	if (test_of(planner, index, &constant) != test || constant)
		return false;
	int column = planner->question->aConstraint[index].iColumn;

	return !planner->database->mixes_types ||
	       sql_is_number(planner->relation->columns.items[column].type);
}

static void add_key(struct plan *plan, int column)
{
	plan->lookup.keys[plan->lookup.key_count++] = plan->places[column];
}

static int find_bound(const struct planner *planner, int column, enum test test)
{
	for (int i = 0; i < planner->question->nConstraint; i++) {
		if (planner->question->aConstraint[i].iColumn == column && joins(planner, i, test))
			return i;
	}
	return NONE;
}

/* The column with the most bounds. Among equals, the one that the rows are to be ordered by. */
static int choose_last_key(const struct planner *planner, int ordered)
{
	int best = ordered, most = 0;

	for (int i = 0; i < planner->question->nConstraint; i++) {
		int column = planner->question->aConstraint[i].iColumn;
		int bounds = (find_bound(planner, column, TEST_LOWER) != NONE) +
			     (find_bound(planner, column, TEST_UPPER) != NONE);

		if (bounds > most || (bounds == most && column == ordered)) {
			best = column;
			most = bounds;
		}
	}
	return most || planner->plan->equal_count ? best : NONE;
}

static void choose_keys(struct planner *planner)
{
	sqlite3_index_info *question = planner->question;
	struct plan *plan = planner->plan;
	int ordered = question->nOrderBy == 1 ? question->aOrderBy[0].iColumn : NONE;

	for (int i = 0; i < question->nConstraint && plan->equal_count < MAX_KEYS - 1; i++) {
		if (!joins(planner, i, TEST_EQUAL))
			continue;
		add_key(plan, question->aConstraint[i].iColumn);
		ask_for_value(planner, i);
		plan->equal_count++;
	}
	int last = choose_last_key(planner, ordered);

	if (last == NONE)
		return;
	int lower = find_bound(planner, last, TEST_LOWER),
	    upper = find_bound(planner, last, TEST_UPPER);

	add_key(plan, last);
	ask_for_value(planner, lower);
	ask_for_value(planner, upper);
	plan->has_lower = lower != NONE;
	plan->has_upper = upper != NONE;
	/* So "the last one before" reads one row. */
	question->orderByConsumed = plan->is_ordered = last == ordered;
	plan->descends = last == ordered && question->aOrderBy[0].desc;
}

static void estimate(const struct plan *plan, sqlite3_index_info *question)
{
	double rows = ROWS_IN_TABLE;

	for (size_t i = 0; i < plan->equal_count; i++)
		rows *= SHARE_OF_EQUAL;
	if (plan->has_lower || plan->has_upper)
		rows *= plan->has_lower && plan->has_upper ? SHARE_OF_RANGE : SHARE_OF_HALF_RANGE;
	question->estimatedRows = (sqlite3_int64)rows + 1;
	question->estimatedCost = rows + COST_OF_SEARCH;
}

static void choose_columns(struct plan *plan, size_t count, const sqlite3_index_info *question)
{
	for (unsigned column = 0; column < count; column++) {
		if (!(question->colUsed >> MIN(column, LAST_COLUMN_BIT) & 1))
			continue;
		plan->places[column] = (unsigned)plan->column_count;
		plan->columns[plan->column_count++] = column;
	}
}

struct tl_error *plan_add(struct database *database, const struct relation *relation,
			  sqlite3_index_info *question)
{
	struct plan *plan = arena_new(&database->arena, struct plan);
	struct planner planner = { database, relation, question, plan };
	size_t count = relation->columns.count;

	question->idxNum = (int)database->plans.count;
	if (!plan || !(plan->columns = arena_array(&database->arena, unsigned, count)) ||
	    !(plan->places = arena_array(&database->arena, unsigned, count)) ||
	    !vector_push(&database->plans, plan))
		return error_no_memory();
	plan->scope = WHOLE_SCOPE;
	choose_columns(plan, count, question);
	choose_keys(&planner); /* first, as a search reads the first values */
	for (int i = 0; i < question->nConstraint && !database->needs_ids; i++)
		TRY(narrow(&planner, i));
	estimate(plan, question);
	return NULL;
}
