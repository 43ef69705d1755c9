#include "analysis/diff.h"

#include <math.h>

#include "analysis/diff_limits.h"

/* A row of either table. */
struct entry {
	const struct cell *cells;
	enum side side;
};

struct comparison {
	const struct table *tables[SIDES];
	VECTOR(size_t) keys, amounts; /* columns */
	size_t focus;                 /* among the amounts */
	VECTOR(struct entry) entries;
	struct table *out;
};

static void comparison_free(struct comparison *comparison)
{
	vector_free(&comparison->keys);
	vector_free(&comparison->amounts);
	vector_free(&comparison->entries);
}

/* Ids of threads differ from run to run, so their names take over. */
static bool is_key(const struct table *table, const struct column *column)
{
	int tid = table_column(table, "tid"), comm = table_column(table, "comm");

	if (tid >= 0 && comm >= 0 && table->columns[tid].flags & COLUMN_KEY &&
	    (column == &table->columns[tid] || column == &table->columns[comm]))
		return column == &table->columns[comm];
	return column->flags & COLUMN_KEY;
}

/* False in `*matches` if the rows are of moments or single cases. */
static struct tl_error *sort_columns(struct comparison *comparison, bool *matches)
{
	const struct table *table = comparison->tables[AFTER];
	bool has_moments = false;

	for (size_t i = 0; i < table->column_count; i++) {
		const struct column *column = &table->columns[i];

		has_moments |= column->type == COLUMN_TIME && column->flags & COLUMN_KEY;
		if (is_key(table, column) ? !vector_push(&comparison->keys, i) :
					    column->type >= COLUMN_DURATION &&
						    !vector_push(&comparison->amounts, i))
			return error_no_memory();
	}
	*matches = !has_moments && comparison->amounts.count &&
		   (comparison->keys.count || (table->is_whole && table->rows.count == 1));
	return NULL;
}

static const struct column *amount_column(const struct comparison *comparison, size_t index)
{
	return &comparison->tables[AFTER]->columns[comparison->amounts.items[index]];
}

/* The one that is named; or else the first amount, unless that only counts durations. */
static size_t choose_focus(const struct comparison *comparison, const char *name)
{
	int named = name ? table_column(comparison->tables[AFTER], name) : -1;

	for (size_t i = 0; i < comparison->amounts.count; i++) {
		if ((int)comparison->amounts.items[i] == named)
			return i;
	}
	for (size_t i = 0; i < comparison->amounts.count; i++) {
		if (amount_column(comparison, i)->type == COLUMN_DURATION)
			return i;
	}
	return 0;
}

static bool name_columns(struct column *columns, const struct column *amount, bool is_focus,
			 struct arena *arena)
{
	struct span stem = span_of(amount->name);
	unsigned detail = is_focus ? 0 : COLUMN_DETAIL, sides = span_is(stem, "count") ? 0 : detail;

	stem.size -= span_ends(stem, "_ns") ? strlen("_ns") : 0;
	columns[BEFORE] = (struct column){ arena_printf(arena, "before_%s", amount->name),
					   amount->type, sides };
	columns[AFTER] = (struct column){ arena_printf(arena, "after_%s", amount->name),
					  amount->type, sides };
	columns[CHANGE] = (struct column){ arena_printf(arena, "change_%s", amount->name),
					   amount->type, detail };
	columns[PERCENT] = (struct column){ arena_printf(arena, "percent_%.*s", SPAN_ARGS(stem)),
					    COLUMN_PERCENT, detail };
	return columns[BEFORE].name && columns[AFTER].name && columns[CHANGE].name &&
	       columns[PERCENT].name;
}

static struct tl_error *add_table(struct comparison *comparison, struct result *diff)
{
	const struct table *table = comparison->tables[AFTER];
	size_t keys = comparison->keys.count,
	       count = keys + comparison->amounts.count * CELLS_OF_AMOUNT;
	struct column *columns = arena_array(&diff->arena, struct column, count);

	if (!columns)
		return error_no_memory();
	for (size_t i = 0; i < keys; i++) {
		columns[i] = table->columns[comparison->keys.items[i]];
		columns[i].flags |= COLUMN_KEY;
	}
	for (size_t i = 0; i < comparison->amounts.count; i++) {
		if (!name_columns(&columns[keys + i * CELLS_OF_AMOUNT],
				  amount_column(comparison, i), i == comparison->focus,
				  &diff->arena))
			return error_no_memory();
	}
	comparison->out = result_add_table(diff, table->name, table->title, columns, count);
	comparison->out->is_whole = table->is_whole;
	comparison->out->is_detail = table->is_detail;
	return result_error(diff);
}

static int compare_entries(const void *left, const void *right, void *context)
{
	const struct comparison *comparison = context;
	const struct entry *a = left, *b = right;
	int order = 0;

	for (size_t i = 0; !order && i < comparison->keys.count; i++)
		order = cell_compare(a->cells[comparison->keys.items[i]],
				     b->cells[comparison->keys.items[i]]);
	return order;
}

enum joining {
	ADDS,
	TAKES_MOST,
	AVERAGES
};

/* Percentiles of several rows cannot be joined, so the worst stands for all. */
static enum joining joining_of(const struct column *column)
{
	struct span name = span_of(column->name);

	if (span_starts(name, "mean_"))
		return AVERAGES;
	return span_starts(name, "max_") || span_starts(name, "oldest") ||
			       (name.data[0] == 'p' && is_digit(name.data[1])) ?
		       TAKES_MOST :
		       ADDS;
}

/* a + sign * b, where null is 0. */
static struct cell add_cells(struct cell a, int sign, struct cell b)
{
	int64_t left = a.kind ? a.integer : 0, right = b.kind ? b.integer : 0, sum;

	if (a.kind == CELL_REAL || b.kind == CELL_REAL ||
	    (sign > 0 ? __builtin_add_overflow(left, right, &sum) :
			__builtin_sub_overflow(left, right, &sum)))
		return cell_real(cell_number(a) + sign * cell_number(b));
	return cell_integer(sum);
}

/* One value for those entries of a key that are of that side. */
static struct cell join(const struct comparison *comparison, size_t column, enum side side,
			const struct entry *entry, const struct entry *end)
{
	const struct table *table = comparison->tables[AFTER];
	enum joining joining = joining_of(&table->columns[column]);
	int counts = table_column(table, "count");
	long double weighted = 0, weights = 0;
	struct cell joined = NO_CELL;

	for (; entry < end; entry++) {
		struct cell cell = entry->cells[column];
		long double weight = counts < 0 ? 1 : cell_number(entry->cells[counts]);

		if (entry->side != side || (cell.kind != CELL_INTEGER && cell.kind != CELL_REAL))
			continue;
		weighted += weight * cell_number(cell);
		weights += weight;
		if (joined.kind == CELL_NULL || joining == TAKES_MOST)
			joined = cell_compare(cell, joined) > 0 ? cell : joined;
		else if (joining == ADDS)
			joined = add_cells(joined, 1, cell);
		else if (weights > 0)
			joined = cell_integer((int64_t)MIN(weighted / weights, 0x1p62));
	}
	return joined;
}

static void add_row(const struct comparison *comparison, const struct entry *first,
		    const struct entry *end, struct cell *row)
{
	struct cell *cells = row;

	vector_each(key, &comparison->keys)
		*cells++ = first->cells[*key];
	vector_each(column, &comparison->amounts) {
		struct cell before = cells[BEFORE] = join(comparison, *column, BEFORE, first, end);
		struct cell after = cells[AFTER] = join(comparison, *column, AFTER, first, end);
		bool adds = joining_of(&comparison->tables[AFTER]->columns[*column]) == ADDS;

		cells[CHANGE] = (adds ? before.kind || after.kind : before.kind && after.kind) ?
					add_cells(after, -1, before) :
					NO_CELL;
		cells[PERCENT] = cells[CHANGE].kind && cell_number(before) != 0 ?
					 cell_real(100 * cell_number(cells[CHANGE]) /
						   fabs(cell_number(before))) :
					 NO_CELL;
		cells += CELLS_OF_AMOUNT;
	}
	table_add_cells(comparison->out, row, comparison->out->column_count);
}

static struct tl_error *add_rows(struct comparison *comparison)
{
	AUTO_FREE struct cell *row = calloc(comparison->out->column_count, sizeof(*row));

	for (enum side side = BEFORE; side < SIDES; side++) {
		vector_each(cells, &comparison->tables[side]->rows) {
			if (!row ||
			    !vector_push(&comparison->entries, ((struct entry){ *cells, side })))
				return error_no_memory();
		}
	}
	struct entry *entries = comparison->entries.items;
	size_t count = comparison->entries.count;

	if (count)
		qsort_r(entries, count, sizeof(*entries), compare_entries, comparison);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && !compare_entries(&entries[first], &entries[end], comparison))
			end++;
		add_row(comparison, entries + first, entries + end, row);
	}
	return NULL;
}

/* The largest change first, up or down. */
static int compare_changes(const void *left, const void *right, void *context)
{
	const struct cell *a = *(struct cell *const *)left, *b = *(struct cell *const *)right;
	const struct comparison *comparison = context;
	size_t change = comparison->keys.count + comparison->focus * CELLS_OF_AMOUNT + CHANGE;
	int order = COMPARE(fabs(cell_number(b[change])), fabs(cell_number(a[change])));

	for (size_t i = 0; !order && i < comparison->keys.count; i++)
		order = cell_compare(a[i], b[i]);
	return order;
}

static bool have_same_columns(const struct table *a, const struct table *b)
{
	bool same = a->column_count == b->column_count;

	for (size_t i = 0; same && i < a->column_count; i++)
		same = !strcmp(a->columns[i].name, b->columns[i].name);
	return same;
}

static struct tl_error *compare_tables(const struct table *before, const struct table *after,
				       const char *focus, struct result *diff)
{
	CLEANUP(comparison_free) struct comparison comparison = { { before, after } };
	bool matches = false;

	TRY(sort_columns(&comparison, &matches));
	if (!matches)
		return NULL;
	if (!have_same_columns(before, after))
		return error_failed("the table '%s' measures different things in the two traces",
				    after->name);
	comparison.focus = choose_focus(&comparison, focus);
	TRY(add_table(&comparison, diff));
	TRY(add_rows(&comparison));
	if (!after->is_whole && comparison.out->rows.count)
		qsort_r((void *)comparison.out->rows.items, comparison.out->rows.count,
			sizeof(struct cell *), compare_changes, &comparison);
	return NULL;
}

struct tl_error *diff_results(const struct result *before, const struct result *after,
			      const struct diff_options *options, struct result *diff)
{
	const char *focus = options->focus || !options->limits.count ?
				    options->focus :
				    options->limits.items[0].column;

	if (before->unit != after->unit)
		return error_failed("only one of the traces has a clock with seconds; --ts2secs "
				    "gives the other's frequency");
	diff->unit = after->unit;
	vector_each(table, &after->tables) {
		const struct table *earlier = result_find(before, (*table)->name);

		if (earlier)
			TRY(compare_tables(earlier, *table, focus, diff));
	}
	if (options->limits.count)
		TRY(limits_check(&options->limits, diff));
	return result_error(diff);
}
