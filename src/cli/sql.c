/* tracelathe sql */
#include <inttypes.h>

#include "cli/analyse.h"
#include "sql/query.h"

struct settings {
	struct reading reading;
	struct table_options output;
	string_vector operands; /* the last is the query */
	bool lists_tables;
};

static const struct option_spec options[] = {
	{ 0, "tables", NULL, "list the tables and their columns, in place of a query", take_flag,
	  offsetof(struct settings, lists_tables) },
	{ 0 },
};

static struct tl_error *answer(struct settings *settings, const struct sink *sink)
{
	CLEANUP(result_free) struct result result = { 0 };
	CLEANUP(text_free) struct text out = { 0 };
	struct reading *reading = &settings->reading;
	struct quality quality = { 0 };
	struct sql_limits limits = NO_SQL_LIMITS;

	if (!settings->lists_tables && !settings->operands.count)
		return error_usage("sql needs a query, or --tables");
	const char *query = settings->lists_tables ?
				    NULL :
				    settings->operands.items[--settings->operands.count];

	vector_each(path, &settings->operands)
		TRY(take_operand_input(reading, *path));
	limits.may_spool = !settings->output.sort;
	TRY(reading_open(reading));
	TRY(reading_select(reading));
	TRY(selection_check_window(&reading->selection));
	TRY(query ? sql_query_within(&limits, query, &reading->selection, reading->resources,
				     &result) :
		    sql_list_tables(&reading->selection, reading->resources, &result));
	TRY(sql_add_quality(&reading->selection, reading->resources, &result, &quality));
	/* The query says how many rows it wants. */
	settings->output.top = settings->output.top ? settings->output.top : UINT64_MAX;
	TRY(tables_write(&result, &settings->output, sink));
	reading->losses = quality.losses;
	reading->counted_losses = true;
	if (!quality_is_full(&quality) && !reading->quiet) {
		quality_describe(&quality, result.unit, &out);
		say("%.*s", SPAN_ARGS(text_since(&out, 0)));
	}
	return NULL;
}

static enum exit_status run(const struct invocation *invocation)
{
	struct settings settings = { 0 };
	const struct option_group groups[] = {
		{ "Query", options, &settings },
		{ "Input", input_options, &settings.reading },
		{ "Output", table_options, &settings.output },
		{ "Selection", selection_options, &settings.reading },
		{ "Time", time_options, &settings.reading },
		{ "Running", run_options, &settings.reading },
	};
	struct command_line line = { groups, ARRAY_SIZE(groups), take_item, &settings.operands };
	bool helped;
	struct tl_error *error = command_parse(invocation, &line, &helped);

	if (!error && !helped)
		error = answer(&settings, &invocation->out);
	vector_free(&settings.operands);
	return reading_conclude(&settings.reading, error);
}

const struct command sql_command = {
	.name = "sql",
	.summary = "Query events and spans with SQL",
	.description =
		"Runs one SELECT in SQLite, reading the traces as it goes. Each kind of event\n"
		"is a table, and so are the spans that the analyses find: thread_states, irqs,\n"
		"syscalls, block_requests and calls. A query can change no file.\n",
	.see_also = "spans convert sql.md",
	.operands = "[TRACE]... QUERY",
	.examples = "  tracelathe sql --tables trace.dat\n"
		    "  tracelathe sql trace.dat 'SELECT event, count(*) FROM events GROUP BY 1'\n"
		    "  tracelathe sql trace.dat 'SELECT * FROM syscalls ORDER BY duration_ns DESC "
		    "LIMIT 5'\n",
	.run = run,
};
