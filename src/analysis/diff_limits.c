#include "analysis/diff_limits.h"

#include "analysis/info.h"
#include "engine/window.h"
#include "output/tables.h"

struct tl_error *limit_parse(const char *text, struct arena *arena, struct limit *limit)
{
	const char *equals = strchr(text, '=');

	*limit = (struct limit){ text, .amount = equals ? equals + 1 : text };
	if (!is_digit(*limit->amount))
		return error_usage(
			"'%s' is not a limit; write it like 10%%, p99=2ms or syscalls.errors=0",
			text);
	if (!equals)
		return NULL;
	char *name = arena_string(arena, span_between(text, equals));

	if (!name)
		return error_no_memory();
	char *dot = strchr(name, '.');

	if (dot)
		*dot = '\0';
	limit->table = dot ? name : NULL;
	limit->column = dot ? dot + 1 : name;
	return NULL;
}

struct tl_error *limits_require_tasks(const struct reading *after)
{
	const struct selection_options *all = &after->selection_options;
	const struct selection_options tasks = {
		.tids = all->tids, .pids = all->pids, .comms = all->comms, .tasks = all->tasks
	};
	CLEANUP(selection_free) struct selection selection = { 0 };
	CLEANUP(info_free) struct info info = { 0 };

	if (!after->selection.tests_tasks)
		return NULL;
	TRY(selection_compile(&selection, &after->session, &tasks));
	TRY(info_gather(&info, &selection, after->resources));
	return info.total.events ?
		       NULL :
		       error_failed("none of the selected tasks ran, so --fail-over "
				    "has nothing to test; 'tracelathe tasks' lists them");
}

/* The first of the amount's cells in a row; or -1. Without a name, the amount that text shows. */
static int find_amount(const struct table *table, const char *name)
{
	for (size_t i = 0; i < table->column_count; i++) {
		struct span rest = span_of(table->columns[i].name);

		if (table->columns[i].flags & COLUMN_KEY || !span_skip(&rest, "change_"))
			continue;
		if (name ? span_skip(&rest, name) && (!rest.size || span_is(rest, "_ns")) :
			   !(table->columns[i].flags & COLUMN_DETAIL))
			return (int)i - CHANGE;
	}
	return -1;
}

static struct tl_error *parse_amount(const struct limit *limit, const struct column *column,
				     enum clock_unit unit, double *most)
{
	char *rest;
	int64_t duration;

	*most = strtod(limit->amount, &rest);
	if (!strcmp(rest, "%"))
		return NULL;
	if (!*rest && column->type == COLUMN_DURATION && unit == UNIT_NANOSECONDS && *most != 0)
		return error_usage("the limit '%s' needs a unit: %%, ns, us, ms or s", limit->text);
	if (!*rest)
		return NULL;
	if (column->type != COLUMN_DURATION ||
	    !parse_duration(span_of(limit->amount), unit, &duration))
		return error_usage("the limit '%s' has a unit that does not suit its column",
				   limit->text);
	*most = (double)duration;
	return NULL;
}

static void add_excess(const struct limit *limit, const struct table *table, const struct cell *row,
		       size_t amount, struct table *exceeded)
{
	CLEANUP(text_free) struct text keys = { 0 }, change = { 0 };
	enum clock_unit unit = table->result->unit;

	for (size_t i = 0; table->columns[i].flags & COLUMN_KEY; i++) {
		if (table->columns[i].flags & COLUMN_DETAIL)
			continue;
		text_string(&keys, keys.size ? " " : "");
		text_cell(&keys, row[i], table->columns[i].type, unit);
	}
	text_cell(&change, row[amount + BEFORE], table->columns[amount].type, unit);
	text_string(&change, " to ");
	text_cell(&change, row[amount + AFTER], table->columns[amount].type, unit);
	text_char(&keys, '\0');
	text_char(&change, '\0');
	exceeded->result->failed |= keys.failed || change.failed;
	table_add(exceeded, cell_text(limit->text), cell_text(table->name), cell_text(keys.data),
		  cell_text(table->columns[amount].name + strlen("before_")),
		  cell_text(change.data), row[amount + PERCENT]);
}

static struct tl_error *check_table(const struct limit *limit, const struct table *table,
				    size_t amount, struct table *exceeded)
{
	bool is_relative = span_ends(span_of(limit->amount), "%");
	double most;

	TRY(parse_amount(limit, &table->columns[amount], table->result->unit, &most));
	if (!table->rows.count)
		text_printf(&table->result->advice,
			    "The table '%s' is empty for both traces, so the limit '%s' tested "
			    "nothing.\n",
			    table->name, limit->text);
	vector_each(row, &table->rows) {
		const struct cell *cells = *row + amount;
		bool rose_from_zero = !cell_number(cells[BEFORE]) && cell_number(cells[AFTER]) > 0;
		double growth = cell_number(cells[AFTER]) - cell_number(cells[BEFORE]);

		if (is_relative ? rose_from_zero || cell_number(cells[PERCENT]) > most :
				  growth > most)
			add_excess(limit, table, *row, amount, exceeded);
	}
	return NULL;
}

static struct tl_error *check_limit(const struct limit *limit, const struct result *diff,
				    struct table *exceeded)
{
	vector_each(table, &diff->tables) {
		int amount = find_amount(*table, limit->column);

		if (amount >= 0 && (!limit->table || !strcmp(limit->table, (*table)->name)))
			return check_table(limit, *table, (size_t)amount, exceeded);
	}
	return error_usage(
		"the limit '%s' names no amount that is compared; --format json shows them",
		limit->text);
}

struct tl_error *limits_check(const limit_vector *limits, struct result *diff)
{
	static const struct column columns[] = {
		{ "limit", COLUMN_TEXT },  { "table", COLUMN_TEXT },  { "row", COLUMN_TEXT },
		{ "column", COLUMN_TEXT }, { "change", COLUMN_TEXT }, { "percent", COLUMN_PERCENT },
	};
	struct table *exceeded = result_table(diff, "exceeded", "Over the limit", columns);

	vector_each(limit, limits)
		TRY(check_limit(limit, diff, exceeded));
	return NULL;
}
