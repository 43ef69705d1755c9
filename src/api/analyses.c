/* The calls that give tables of cells: analyses, SQL and info. */
#include "api/result.h"
#include "base/suggest.h"
#include "output/tables.h"
#include "sql/query.h"

struct analysis_call {
	struct result_call base;
	const struct analysis *analysis;
	struct request request;
	struct table_options arrangement;
	bool wants_text, wants_svg;
	const char *query;
};

#define AT(member) offsetof(struct analysis_call, member)

static const struct option_spec arrangement_options[] = {
	{ 0, "sort", "COLUMN", NULL, take_string, AT(arrangement.sort) },
	{ 0, "top", "N", NULL, take_positive, AT(arrangement.top) },
	{ 0, "svg", NULL, NULL, take_flag, AT(wants_svg) },
	{ 0, "text", NULL, NULL, take_flag, AT(wants_text) },
	{ 0 },
};

static struct analysis_call *own_of(struct call *call)
{
	return container_of(call, struct analysis_call, base.call);
}

static const struct analysis *analysis_at(size_t index)
{
	const struct analysis *const *analysis = analyses;

	while (*analysis && index--)
		analysis++;
	return *analysis;
}

const char *tl_analysis_name(size_t index)
{
	return analysis_at(index) ? analysis_at(index)->name : NULL;
}

const char *tl_analysis_summary(size_t index)
{
	return analysis_at(index) ? analysis_at(index)->summary : NULL;
}

static struct tl_error *publish(struct analysis_call *own, struct loss_totals losses)
{
	struct call *call = &own->base.call;
	tl_result *result = own->base.result;
	const struct table *only;

	call->reading.losses = losses;
	call->reading.counted_losses = true;
	result->trace = call->trace;
	reference_add(&call->trace->references);
	result->option_texts = call->reading.arena;
	call->reading.arena = (struct arena){ 0 };
	TRY(tables_arrange(&result->result, &own->arrangement, &only));
	vector_each(table, &result->result.tables)
		(*table)->rows.count = table_rows_to_print(*table, &own->arrangement);
	return result_publish_cells(result);
}

static struct tl_error *analyse(struct call *call)
{
	struct analysis_call *own = own_of(call);
	struct reading *reading = &call->reading;
	struct quality quality;

	if (own->wants_svg && !own->analysis->draws)
		return error_usage("%s draws no picture", own->analysis->name);
	own->request.output = own->wants_svg ? "-" : NULL;
	own->request.inputs = reading_shell_words(reading);
	own->request.worst_cases = own->request.top = own->arrangement.top;
	own->request.symbols = &reading->symbols;
	own->request.wants_tables = !own->wants_text && !own->wants_svg;
	TRY(call_select(call));
	TRY(analysis_run(own->analysis, own->request, &reading->selection, reading->resources,
			 &own->base.result->result, &quality));
	return publish(own, quality.losses);
}

static struct tl_error *refuse_analysis(const char *name)
{
	struct suggestions near = { .wanted = span_of(name) };

	for (const struct analysis *const *analysis = analyses; *analysis; analysis++)
		suggest_consider(&near, (*analysis)->name);
	return error_usage("there is no analysis '%s'%s", name, suggest_sentence(&near));
}

tl_error *tl_analyse(tl_trace *trace, const char *name, const char *const *options,
		     tl_result **result)
{
	struct analysis_call own = { .analysis = analysis_named(name) };
	struct option_spec settings[MAX_SETTINGS + 1];
	const struct option_group groups[] = { { NULL, settings, &own.request },
					       { NULL, arrangement_options, &own },
					       { 0 } };

	*result = NULL;
	if (!own.analysis)
		return refuse_analysis(name);
	setting_options(own.analysis, settings);
	return result_call_finish(&own.base, call_init(&own.base.call, trace, options, groups),
				  analyse, result);
}

static struct tl_error *answer(struct call *call)
{
	struct analysis_call *own = own_of(call);
	struct result *result = &own->base.result->result;
	const struct selection *selection = &call->reading.selection;
	struct resources resources = call->reading.resources;
	struct quality quality;

	TRY(call_select(call));
	TRY(selection_check_window(selection));
	TRY(own->query ? sql_query(own->query, selection, resources, result) :
			 sql_list_tables(selection, resources, result));
	TRY(sql_add_quality(selection, resources, result, &quality));
	/* The query says how many rows it wants. */
	result->tables.items[0]->text_rows = SIZE_MAX;
	return publish(own, quality.losses);
}

tl_error *tl_sql(tl_trace *trace, const char *query, const char *const *options, tl_result **result)
{
	struct analysis_call own = { .query = query };
	const struct option_group groups[] = { { NULL, arrangement_options, &own }, { 0 } };

	return result_call_finish(&own.base, call_init(&own.base.call, trace, options, groups),
				  answer, result);
}

static void add_totals(struct result *result, const struct info *info)
{
	static const struct column columns[] = {
		{ "events", COLUMN_COUNT },           { "first_ns", COLUMN_TIME },
		{ "last_ns", COLUMN_TIME },           { "lost_events", COLUMN_COUNT },
		{ "uncounted_losses", COLUMN_COUNT },
	};
	const struct stream_census *total = &info->total;

	table_add(result_table(result, "info", NULL, columns), cell_unsigned(total->events),
		  total->events ? cell_integer(total->span.first) : NO_CELL,
		  total->events ? cell_integer(total->span.last) : NO_CELL,
		  cell_unsigned(info->losses.events), cell_unsigned(info->losses.uncounted));
}

static void add_sources(struct result *result, const tl_trace *trace)
{
	static const struct column columns[] = {
		{ "path" }, { "format" }, { "layout" }, { "machine" }, { "recorder" }, { "clock" },
	};
	struct table *table = result_table(result, "sources", NULL, columns);
	struct cell row[ARRAY_SIZE(columns)];

	for (size_t source = 0; source < tl_source_count(trace); source++) {
		for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
			row[i] = cell_text(tl_source_property(trace, source, columns[i].name));
		table_add_cells(table, row, ARRAY_SIZE(row));
	}
}

static struct tl_error *add_counts(struct result *result, const struct info *info)
{
	static const struct column columns[] = { { "system" },
						 { "event" },
						 { "count", COLUMN_COUNT } };
	struct table *table = result_table(result, "event_counts", NULL, columns);
	CLEANUP(count_vector_free) count_vector counts = { 0 };

	TRY(info_rank_events(info, &counts));
	vector_each(entry, &counts)
		table_add(table, cell_text(entry->class->system), cell_text(entry->class->name),
			  cell_unsigned(entry->count));
	return NULL;
}

static struct tl_error *describe(struct call *call)
{
	CLEANUP(info_free) struct info info = { 0 };
	CLEANUP(text_free) struct text json = { 0 };
	tl_result *result = own_of(call)->base.result;

	TRY(call_select(call));
	TRY(selection_check_window(&call->reading.selection));
	TRY(info_gather(&info, &call->reading.selection, call->reading.resources));
	add_totals(&result->result, &info);
	add_sources(&result->result, call->trace);
	TRY(add_counts(&result->result, &info));
	TRY(info_print_text(&info, &result->result.text));
	TRY(info_print_json(&info, &json));
	if (!(result->json = arena_string(&result->result.arena, text_since(&json, 0))))
		return error_no_memory();
	return publish(own_of(call), info.losses);
}

tl_error *tl_info(tl_trace *trace, const char *const *options, tl_result **result)
{
	struct analysis_call own = { 0 };

	return result_call_finish(&own.base, call_init(&own.base.call, trace, options, NULL),
				  describe, result);
}
