#include "output/tables.h"

#include <math.h>

#include "base/suggest.h"
#include "model/row_spool.h"

#define USUAL_TEXT_ROWS 20
#define BAR_WIDTH 30
#define GAP 2
#define WRITE_SIZE (128 * KIB)

struct printing {
	const struct table_options *options;
	struct text *out;
	const struct sink *sink; /* or NULL, to keep all text */
};

static struct tl_error *end_row(const struct printing *printing)
{
	return printing->sink && printing->out->size >= WRITE_SIZE ?
		       sink_flush(printing->sink, printing->out) :
		       NULL;
}

static size_t count_rows(const struct table *table)
{
	return table->rows.count + (table->spool ? row_spool_count(table->spool) : 0);
}

/* Ask for them in order. */
static struct tl_error *get_row(const struct table *table, size_t index, const struct cell **row)
{
	if (index >= table->rows.count)
		return row_spool_read(table->spool, index - table->rows.count, row);
	*row = table->rows.items[index];
	return NULL;
}

static void text_scaled(struct text *text, double value, const char *unit)
{
	double size = fabs(value);
	uint64_t scale = size < 9.995 ? 100 : size < 99.95 ? 10 : 1;
	uint64_t digits = (uint64_t)llrintl((long double)size * scale);

	if (value < 0)
		text_char(text, '-');
	text_unsigned(text, digits / scale);
	if (scale > 1)
		text_char(text, '.');
	for (uint64_t place = scale / 10; place; place /= 10)
		text_char(text, (char)('0' + digits / place % 10));
	text_char(text, ' ');
	text_string(text, unit);
}

void text_duration(struct text *text, int64_t duration, enum clock_unit unit)
{
	static const char *const units[] = { "us", "ms", "s" };
	double value = (double)duration / NS_PER_US;
	size_t step = 0;

	if (unit == UNIT_COUNTS || fabs(value) < 1) {
		text_signed(text, duration);
		text_string(text, unit == UNIT_COUNTS ? "" : " ns");
		return;
	}
	for (; fabs(value) >= 999.5 && step + 1 < ARRAY_SIZE(units); step++)
		value /= 1000;
	text_scaled(text, value, units[step]);
}

static void text_bytes(struct text *text, int64_t bytes)
{
	static const char *const units[] = { "KiB", "MiB", "GiB", "TiB" };
	double value = (double)bytes / KIB;
	size_t step = 0;

	if (fabs(value) < 1) {
		text_signed(text, bytes);
		text_string(text, " B");
		return;
	}
	for (; fabs(value) >= KIB && step + 1 < ARRAY_SIZE(units); step++)
		value /= KIB;
	text_scaled(text, value, units[step]);
}

/* A name from a trace must not start a line of its own. */
static void text_on_one_line(struct text *text, const char *string)
{
	size_t mark = text->size;

	text_harmless(text, span_of(string));
	for (; mark < text->size; mark++) {
		if (is_space(text->data[mark]))
			text->data[mark] = ' ';
	}
}

void text_cell(struct text *text, struct cell cell, enum column_type type, enum clock_unit unit)
{
	if (cell.kind == CELL_NULL)
		text_char(text, '-');
	else if (cell.kind == CELL_TEXT)
		text_on_one_line(text, cell.text);
	else if (type == COLUMN_PERCENT)
		text_printf(text, "%.1f%%", cell_number(cell));
	else if (cell.kind == CELL_REAL)
		text_printf(text, "%.15g", cell.real);
	else if (type == COLUMN_TIME)
		text_time(text, cell.integer, unit);
	else if (type == COLUMN_DURATION)
		text_duration(text, cell.integer, unit);
	else if (type == COLUMN_BYTES)
		text_bytes(text, cell.integer);
	else
		text_signed(text, cell.integer);
}

struct layout {
	const struct table *table;
	size_t *widths; /* 0 for a column that is left out */
	int bar;        /* a column, or -1 */
	double longest_bar;
};

/* The heading if `row` is NULL. */
static void put_entry(struct text *text, const struct table *table, const struct cell *row,
		      size_t index)
{
	const struct column *column = &table->columns[index];

	if (row) {
		text_cell(text, row[index], column->type, table->result->unit);
		return;
	}
	bool is_time = column->type == COLUMN_TIME || column->type == COLUMN_DURATION;

	text_on_one_line(text, column->name);
	if (is_time && span_ends(span_of(column->name), "_ns"))
		text_truncate(text, text->size - strlen("_ns"));
}

/* A key is no mere detail once it differs between rows. */
static bool tells_apart(const struct table *table, size_t index)
{
	for (size_t i = 1; table->columns[index].flags & COLUMN_KEY && i < table->rows.count; i++) {
		if (cell_compare(table->rows.items[i][index], table->rows.items[0][index]))
			return true;
	}
	return false;
}

static void measure(struct layout *layout, const struct cell *row, bool with_details,
		    struct text *scratch)
{
	const struct table *table = layout->table;
	size_t mark = scratch->size;

	for (size_t i = 0; i < table->column_count; i++) {
		const struct column *column = &table->columns[i];

		if (column->flags & COLUMN_DETAIL && !with_details &&
		    (row ? !layout->widths[i] : !tells_apart(table, i)))
			continue;
		put_entry(scratch, table, row, i);
		layout->widths[i] = MAX(layout->widths[i], MAX(text_since(scratch, mark).size, 1));
		text_truncate(scratch, mark);
		if (row && column->flags & COLUMN_BAR) {
			layout->bar = (int)i;
			layout->longest_bar = column->type == COLUMN_PERCENT ?
						      100 :
						      MAX(layout->longest_bar, cell_number(row[i]));
		}
	}
}

static void put_line(struct text *text, const struct layout *layout, const struct cell *row)
{
	const struct table *table = layout->table;

	for (size_t i = 0; i < table->column_count; i++) {
		if (!layout->widths[i])
			continue;
		text_fill(text, ' ', GAP);
		size_t mark = text->size;

		put_entry(text, table, row, i);
		if (table->columns[i].type == COLUMN_TEXT)
			text_pad_right(text, mark, layout->widths[i]);
		else
			text_pad_left(text, mark, layout->widths[i], ' ');
	}
	if (row && layout->bar >= 0 && cell_number(row[layout->bar]) > 0) {
		double share = MIN(cell_number(row[layout->bar]) / layout->longest_bar, 1);

		text_fill(text, ' ', GAP);
		text_fill(text, '#', MAX((size_t)(share * BAR_WIDTH + 0.5), 1));
	}
	while (text->size && text->data[text->size - 1] == ' ')
		text->size--;
	text_char(text, '\n');
}

static struct tl_error *put_text(const struct printing *printing, const struct table *table,
				 size_t top, bool with_details)
{
	AUTO_FREE size_t *widths = calloc(table->column_count + 1, sizeof(*widths));
	struct layout layout = { table, widths, .bar = -1 };
	size_t all = count_rows(table), count = table->is_whole ? all : MIN(top, all);
	struct text *text = printing->out;
	const struct cell *row;

	if (!widths)
		return error_no_memory();
	if (table->title)
		text_printf(text, "%s\n", table->title);
	measure(&layout, NULL, with_details, text);
	for (size_t i = 0; i < count; i++) {
		TRY(get_row(table, i, &row));
		measure(&layout, row, with_details, text);
	}
	put_line(text, &layout, NULL);
	for (size_t i = 0; i < count; i++) {
		TRY(get_row(table, i, &row));
		put_line(text, &layout, row);
		TRY(end_row(printing));
	}
	if (count < all)
		text_printf(text, "  (%zu more; --top shows them)\n", all - count);
	return NULL;
}

void text_table(struct text *text, const struct table *table, size_t top)
{
	struct tl_error *error = put_text(&(struct printing){ .out = text }, table, top, false);

	text->failed |= error != NULL;
	error_free(error);
}

static struct tl_error *print_text(const struct printing *printing, const struct result *result)
{
	uint64_t top = printing->options->top;
	struct text *out = printing->out;

	if (printing->sink)
		TRY(sink_write(printing->sink, text_since(&result->text, 0)));
	else
		text_span(out, text_since(&result->text, 0));
	bool has_printed = false;

	vector_each(table, &result->tables) {
		if (result->text.size || (*table)->is_detail ||
		    (!(*table)->rows.count && table != result->tables.items))
			continue;
		if (has_printed)
			text_char(out, '\n');
		size_t rows = (*table)->text_rows ? (*table)->text_rows : USUAL_TEXT_ROWS;

		TRY(put_text(printing, *table, top ? MIN(top, SIZE_MAX) : rows, false));
		has_printed = true;
	}
	if (result->advice.size && !result->text_is_data) {
		text_char(out, '\n');
		text_span(out, text_since(&result->advice, 0));
	}
	return NULL;
}

static void put_value(struct text *out, struct cell cell, enum table_format format)
{
	if (cell.kind == CELL_TEXT && format == TABLES_JSON)
		text_json_string(out, span_of(cell.text));
	else if (cell.kind == CELL_TEXT)
		text_csv_cell(out, span_of(cell.text));
	else if (cell.kind == CELL_INTEGER)
		text_signed(out, cell.integer);
	else if (cell.kind == CELL_REAL && isfinite(cell.real))
		text_printf(out, "%.15g", cell.real);
	else if (format == TABLES_JSON)
		text_string(out, "null");
}

size_t table_rows_to_print(const struct table *table, const struct table_options *options)
{
	size_t all = count_rows(table);

	return options->top && !table->is_whole ? MIN(options->top, all) : all;
}

static struct tl_error *print_csv(const struct printing *printing, const struct table *table)
{
	size_t count = table_rows_to_print(table, printing->options);
	const struct cell *row = NULL;

	for (size_t line = 0; line <= count; line++) {
		if (line)
			TRY(get_row(table, line - 1, &row));
		for (size_t i = 0; i < table->column_count; i++) {
			put_value(printing->out, line ? row[i] : cell_text(table->columns[i].name),
				  TABLES_CSV);
			text_char(printing->out, i + 1 < table->column_count ? ',' : '\n');
		}
		TRY(end_row(printing));
	}
	return NULL;
}

static struct tl_error *print_json_table(const struct printing *printing, const struct table *table)
{
	size_t count = table_rows_to_print(table, printing->options);
	struct text *out = printing->out;
	const struct cell *row;

	text_json_string(out, span_of(table->name));
	text_string(out, ": [");
	for (size_t index = 0; index < count; index++) {
		TRY(get_row(table, index, &row));
		text_string(out, index ? ",\n    {" : "\n    {");
		for (size_t i = 0; i < table->column_count; i++) {
			text_string(out, i ? ", " : "");
			text_json_string(out, span_of(table->columns[i].name));
			text_string(out, ": ");
			put_value(out, row[i], TABLES_JSON);
		}
		text_char(out, '}');
		TRY(end_row(printing));
	}
	text_string(out, count ? "\n  ]" : "]");
	return NULL;
}

static struct tl_error *print_json(const struct printing *printing, const struct result *result,
				   const struct table *only)
{
	const char *separator = "\n  ";

	text_char(printing->out, '{');
	vector_each(table, &result->tables) {
		if (only && *table != only)
			continue;
		text_string(printing->out, separator);
		TRY(print_json_table(printing, *table));
		separator = ",\n  ";
	}
	text_string(printing->out, "\n}\n");
	return NULL;
}

static struct tl_error *refuse_table(const struct result *result, const char *name)
{
	CLEANUP(text_free) struct text names = { 0 };

	vector_each(table, &result->tables)
		text_printf(&names, "%s%s", names.size ? ", " : "", (*table)->name);
	return error_usage("there is no table '%s'; there are: %.*s", name,
			   SPAN_ARGS(text_since(&names, 0)));
}

static struct tl_error *sort_tables(struct result *result, const struct table *only,
				    const char *column)
{
	struct suggestions near = { .wanted = span_of(column) };
	bool found = false;

	vector_each(table, &result->tables) {
		if (only ? *table != only : (*table)->is_whole)
			continue;
		found |= table_column(*table, column) >= 0;
		table_sort(*table, column);
		for (size_t i = 0; i < (*table)->column_count; i++)
			suggest_consider(&near, (*table)->columns[i].name);
	}
	return found ? NULL :
		       error_usage("there is no column '%s' to sort by%s", column,
				   suggest_sentence(&near));
}

struct tl_error *tables_arrange(struct result *result, const struct table_options *options,
				const struct table **only)
{
	*only = options->table ? result_find(result, options->table) : NULL;
	if (options->table && !*only)
		return refuse_table(result, options->table);
	return options->sort ? sort_tables(result, *only, options->sort) : NULL;
}

static struct tl_error *print_tables(const struct printing *printing, struct result *result)
{
	const struct table_options *options = printing->options;
	const struct table *only;

	TRY(tables_arrange(result, options, &only));
	if (options->format == TABLES_JSON)
		return print_json(printing, result, only);
	if (options->format == TABLES_CSV && result->tables.count)
		return print_csv(printing, only ? only : result->tables.items[0]);
	return only ? put_text(printing, only, MIN(options->top ?: SIZE_MAX, SIZE_MAX), true) :
		      print_text(printing, result);
}

struct tl_error *tables_print(struct result *result, const struct table_options *options,
			      struct text *out)
{
	TRY(print_tables(&(struct printing){ options, out }, result));
	return text_error(out);
}

struct tl_error *tables_write(struct result *result, const struct table_options *options,
			      const struct sink *sink)
{
	CLEANUP(text_free) struct text out = { 0 };

	TRY(print_tables(&(struct printing){ options, &out, sink }, result));
	return sink_flush(sink, &out);
}

static struct tl_error *take_format(void *target, const char *argument)
{
	static const char *const names[] = {
		[TABLES_TEXT] = "text", [TABLES_CSV] = "csv", [TABLES_JSON] = "json"
	};

	array_each(name, names) {
		if (!strcmp(*name, argument)) {
			*(enum table_format *)target = (enum table_format)(name - names);
			return NULL;
		}
	}
	return error_usage("'%s' is not text, csv or json", argument);
}

#define AT(member) offsetof(struct table_options, member)

const struct option_spec table_options[] = {
	{ 0, "format", "FORMAT", "text (default), csv or json", take_format, AT(format),
	  .choices = "text csv json" },
	{ 0, "table", "NAME", "only this table, with all its columns", take_string, AT(table) },
	{ 0, "sort", "COLUMN", "the largest amounts first", take_string, AT(sort) },
	{ 0, "top", "N", "only the first rows of each table", take_positive, AT(top) },
	{ 0 },
};
