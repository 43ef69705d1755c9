#include "model/table.h"

#include "model/row_spool.h"

double cell_number(struct cell cell)
{
	return cell.kind == CELL_INTEGER ? (double)cell.integer :
	       cell.kind == CELL_REAL    ? cell.real :
					   0;
}

int cell_compare(struct cell a, struct cell b)
{
	if (a.kind == CELL_TEXT && b.kind == CELL_TEXT)
		return strcmp(a.text, b.text);
	if (a.kind == CELL_INTEGER && b.kind == CELL_INTEGER)
		return COMPARE(a.integer, b.integer);
	if (a.kind == CELL_NULL || b.kind == CELL_NULL || a.kind == CELL_TEXT ||
	    b.kind == CELL_TEXT)
		return COMPARE(a.kind, b.kind);
	return COMPARE(cell_number(a), cell_number(b));
}

struct table *result_add_table(struct result *result, const char *name, const char *title,
			       const struct column *columns, size_t column_count)
{
	struct table *table = arena_new(&result->arena, struct table);

	if (!table || !vector_push(&result->tables, table)) {
		result->failed = true;
		table = &result->spare;
	}
	*table = (struct table){ result, name, title, columns, column_count };
	return table;
}

struct table *result_find(const struct result *result, const char *name)
{
	vector_each(table, &result->tables) {
		if (!strcmp((*table)->name, name))
			return *table;
	}
	return NULL;
}

struct tl_error *result_error(const struct result *result)
{
	return result->failed || result->text.failed ? error_no_memory() :
						       text_error(&result->advice);
}

void result_free(struct result *result)
{
	vector_each(table, &result->tables) {
		vector_free(&(*table)->rows);
		row_spool_free((*table)->spool);
	}
	intern_free(&result->texts);
	vector_free(&result->tables);
	text_free(&result->text);
	text_free(&result->advice);
	arena_free(&result->arena);
	*result = (struct result){ 0 };
}

struct cell *table_add_row(struct table *table)
{
	struct result *result = table->result;
	struct cell *row = arena_array(&result->arena, struct cell, table->column_count);

	result->failed = result->failed || !row || !vector_push(&table->rows, row);
	return result->failed ? NULL : row;
}

void table_add_cells(struct table *table, const struct cell *cells, size_t count)
{
	struct result *result = table->result;
	struct cell *row = table_add_row(table);

	for (size_t i = 0; row && !result->failed && i < MIN(count, table->column_count); i++) {
		row[i] = cells[i];
		if (row[i].kind == CELL_TEXT &&
		    !(row[i].text = arena_string(&result->arena, span_of(row[i].text)))) {
			result->failed = true;
			table->rows.count--;
		}
	}
}

int table_column(const struct table *table, const char *name)
{
	int found = -1;

	for (size_t i = 0; i < table->column_count; i++) {
		struct span rest = span_of(table->columns[i].name);

		if (span_is(rest, name))
			return (int)i;
		if (span_skip(&rest, name) && span_is(rest, "_ns"))
			found = (int)i;
	}
	return found;
}

struct order {
	const struct table *table;
	size_t column;
};

static int compare_in(const struct table *table, size_t column, const struct cell *a,
		      const struct cell *b)
{
	int order = cell_compare(a[column], b[column]);

	return table->columns[column].type >= COLUMN_DURATION ? -order : order;
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct cell *a = *(struct cell *const *)left, *b = *(struct cell *const *)right;
	const struct order *by = context;
	int order = compare_in(by->table, by->column, a, b);

	for (size_t i = 0; !order && i < by->table->column_count; i++)
		order = compare_in(by->table, i, a, b);
	return order;
}

void table_sort(struct table *table, const char *column)
{
	int index = table_column(table, column);

	if (index >= 0 && table->rows.count)
		qsort_r((void *)table->rows.items, table->rows.count, sizeof(struct cell *),
			compare_rows, &(struct order){ table, (size_t)index });
}
