#include "server/results.h"

#define USUAL_ROWS 200
/* Beyond it, JavaScript rounds. */
#define LARGEST_EXACT (((int64_t)1 << 53) - 1)

struct tl_error *exchange_table_options(const struct exchange *exchange, uint64_t usual_top,
					struct table_options *options)
{
	*options = (struct table_options){ TABLES_JSON, parameter(exchange, "sort"),
					   parameter(exchange, "table"), usual_top };
	return parameter_unsigned(exchange, "top", 1, MOST_ROWS, &options->top);
}

struct tl_error *exchange_analyse(struct exchange *exchange, const struct analysis *analysis,
				  struct request request, struct result *result)
{
	struct quality quality;

	for (size_t i = 0; i < MAX_SETTINGS && analysis->settings[i].name; i++) {
		const struct setting *setting = &analysis->settings[i];

		if (!request.values[i] &&
		    (setting->argument || parameter_flag(exchange, setting->name)))
			request.values[i] = parameter(exchange, setting->name);
	}
	request.inputs = exchange->viewer->inputs;
	request.symbols = exchange->viewer->symbols;
	TRY(exchange_select(exchange));
	return analysis_run(analysis, request, &exchange->selection, exchange->resources, result,
			    &quality);
}

const char *column_type_name(enum column_type type)
{
	static const char *const names[] = {
		[COLUMN_TEXT] = "text",         [COLUMN_ID] = "id",       [COLUMN_TIME] = "time",
		[COLUMN_DURATION] = "duration", [COLUMN_COUNT] = "count", [COLUMN_BYTES] = "bytes",
		[COLUMN_PERCENT] = "percent",
	};

	return names[type];
}

static void write_cell(struct text *out, struct cell cell, enum column_type type)
{
	if (cell.kind == CELL_REAL)
		json_real(out, NULL, cell.real);
	else if (cell.kind != CELL_INTEGER)
		json_string(out, NULL, cell.kind == CELL_TEXT ? cell.text : NULL);
	else if (type == COLUMN_TIME || cell.integer > LARGEST_EXACT ||
		 cell.integer < -LARGEST_EXACT)
		json_wide(out, NULL, cell.integer);
	else
		json_integer(out, NULL, cell.integer);
}

static void write_column(struct text *out, const struct column *column)
{
	json_open(out, NULL, '{');
	json_string(out, "name", column->name);
	json_string(out, "type", column_type_name(column->type));
	json_bool(out, "is_key", column->flags & COLUMN_KEY);
	json_bool(out, "is_bar", column->flags & COLUMN_BAR);
	json_bool(out, "is_detail", column->flags & COLUMN_DETAIL);
	json_close(out, '}');
}

static void write_table(struct text *out, const struct table *table, size_t rows)
{
	json_open(out, NULL, '{');
	json_string(out, "name", table->name);
	json_string(out, "title", table->title);
	json_bool(out, "is_detail", table->is_detail);
	json_open(out, "columns", '[');
	for (size_t i = 0; i < table->column_count; i++)
		write_column(out, &table->columns[i]);
	json_close(out, ']');
	json_integer(out, "row_count", (int64_t)table->rows.count);
	json_open(out, "rows", '[');
	for (size_t row = 0; row < rows; row++) {
		json_open(out, NULL, '[');
		for (size_t i = 0; i < table->column_count; i++)
			write_cell(out, table->rows.items[row][i], table->columns[i].type);
		json_close(out, ']');
	}
	json_close(out, ']');
	json_close(out, '}');
}

struct tl_error *write_result(struct exchange *exchange, struct result *result,
			      const struct table_options *options)
{
	struct text *out = &exchange->body;
	const struct table *only;

	TRY(tables_arrange(result, options, &only));
	write_unit(out, result->unit);
	json_span(out, "text", text_since(&result->text, 0));
	json_span(out, "advice", text_since(&result->advice, 0));
	write_notices(out, "notices", &exchange->findings);
	json_open(out, "tables", '[');
	vector_each(table, &result->tables) {
		if (!only || *table == only)
			write_table(out, *table, table_rows_to_print(*table, options));
	}
	json_close(out, ']');
	return NULL;
}

struct tl_error *answer_with_analysis(struct exchange *exchange, const struct analysis *analysis,
				      struct request request)
{
	CLEANUP(result_free) struct result result = { 0 };
	struct table_options options;

	TRY(exchange_table_options(exchange, USUAL_ROWS, &options));
	request.top = options.top;
	request.worst_cases = parameter(exchange, "top") ? options.top : 0;
	TRY(exchange_analyse(exchange, analysis, request, &result));
	json_open(&exchange->body, NULL, '{');
	TRY(write_result(exchange, &result, &options));
	json_close(&exchange->body, '}');
	return NULL;
}
