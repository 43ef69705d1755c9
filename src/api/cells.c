/* The tables of analyses and queries: their single values, and their rows as columns. */
#include "api/plain_locale.h"
#include "api/result.h"
#include "output/rows/pieces.h"

#define BATCH_ROWS 65536
#define BATCH_TEXT (16 * MIB)

static struct cell cell_at(const tl_table *table, size_t row, size_t column)
{
	const struct table *cells = table->cells;

	return cells && row < cells->rows.count && column < cells->column_count ?
		       cells->rows.items[row][column] :
		       NO_CELL;
}

enum tl_cell_kind tl_cell_kind_of(const tl_table *table, size_t row, size_t column)
{
	static const enum tl_cell_kind kinds[] = {
		[CELL_NULL] = TL_CELL_NULL,
		[CELL_INTEGER] = TL_CELL_INTEGER,
		[CELL_REAL] = TL_CELL_REAL,
		[CELL_TEXT] = TL_CELL_TEXT,
	};

	return kinds[cell_at(table, row, column).kind];
}

int64_t tl_cell_integer(const tl_table *table, size_t row, size_t column)
{
	struct cell cell = cell_at(table, row, column);

	return cell.kind == CELL_INTEGER ? cell.integer : 0;
}

double tl_cell_real(const tl_table *table, size_t row, size_t column)
{
	return cell_number(cell_at(table, row, column));
}

const char *tl_cell_text(const tl_table *table, size_t row, size_t column)
{
	struct cell cell = cell_at(table, row, column);

	return cell.kind == CELL_TEXT ? cell.text : NULL;
}

/* A column of SQL may mix kinds, and gets the type that can hold them all. */
static struct row_column describe(const struct table *cells, size_t index)
{
	const struct column *column = &cells->columns[index];
	bool has_text = column->type == COLUMN_TEXT, has_reals = column->type == COLUMN_PERCENT;

	vector_each(row, &cells->rows) {
		has_text |= (*row)[index].kind == CELL_TEXT;
		has_reals |= (*row)[index].kind == CELL_REAL;
	}
	return (struct row_column){ column->name,
				    has_text  ? ROW_STRING :
				    has_reals ? ROW_REAL :
						ROW_INTEGER,
				    .size = sizeof(int64_t), .is_signed = true,
				    .is_optional = true };
}

struct tl_error *result_publish_cells(tl_result *result)
{
	TRY(result_error(&result->result));
	vector_each(entry, &result->result.tables) {
		const struct table *cells = *entry;
		tl_table *table = result_add(result, cells->name);
		struct row_column *columns = arena_array(&result->result.arena, struct row_column,
							 cells->column_count + 1);

		if (!table || !columns)
			return error_no_memory();
		for (size_t i = 0; i < cells->column_count; i++)
			columns[i] = describe(cells, i);
		table->cells = cells;
		table->rows = (int64_t)cells->rows.count;
		table->cell_columns = (struct row_column){ "", ROW_STRUCT, .children = columns,
							   .child_count = cells->column_count };
		TRY(arrow_schema_make(&table->schema, &table->cell_columns,
				      (struct arrow_options){ 0 }));
	}
	return NULL;
}

static void append_as_text(struct text *bytes, struct cell cell)
{
	if (cell.kind == CELL_TEXT)
		text_utf8(bytes, span_of(cell.text));
	else if (cell.kind == CELL_INTEGER)
		text_signed(bytes, cell.integer);
	else if (cell.kind == CELL_REAL)
		text_printf(bytes, "%.15g", cell.real);
}

static void append(struct column_data *data, struct cell cell)
{
	data->count++;
	data->nulls += cell.kind == CELL_NULL;
	text_char(&data->present, (char)(cell.kind != CELL_NULL));
	if (data->column->type == ROW_STRING) {
		append_as_text(&data->bytes, cell);
		text_little(&data->values, data->bytes.size, sizeof(uint32_t));
	} else if (data->column->type == ROW_REAL) {
		text_little(&data->values, bits_of_real(cell_number(cell)), sizeof(double));
	} else {
		text_little(&data->values, cell.kind == CELL_INTEGER ? (uint64_t)cell.integer : 0,
			    sizeof(int64_t));
	}
}

static bool fill(struct column_data *rows, const struct table *cells, size_t *next)
{
	for (bool is_full = false; !is_full && *next < cells->rows.count; ++*next) {
		is_full = ++rows->count == BATCH_ROWS;
		for (size_t i = 0; i < cells->column_count; i++) {
			append(&rows->children[i], cells->rows.items[*next][i]);
			is_full |= rows->children[i].bytes.size > BATCH_TEXT;
		}
	}
	return columns_are_whole(rows);
}

struct tl_error *cells_to_batch(const tl_table *table, size_t *first, struct arrow_batch **batch)
{
	USE_PLAIN_LOCALE;
	CLEANUP(column_buffers_free) struct column_buffers buffers = { 0 };
	struct column_data *rows = column_buffers_take(&buffers, &table->cell_columns);

	if (!rows || !fill(rows, table->cells, first))
		return error_no_memory();
	return arrow_batch_make(batch, rows, (struct arrow_options){ 0 });
}
