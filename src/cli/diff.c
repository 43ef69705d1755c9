/* tracelathe diff */
#include "analysis/diff.h"
#include "analysis/diff_limits.h"
#include "cli/analyse.h"
#include "output/flame_graph.h"

#define USUAL_ANALYSIS "summary"

/* The command line is read once for each trace. */
struct trial {
	struct reading reading;
	struct request request;
	struct table_options output;
	string_vector limits;
	struct result result;
	struct quality quality;
};

static const struct option_spec options[] = {
	{ 0, "fail-over", "LIMIT",
	  "exit with status 4 if a row grew by more:\n10%, p99=2ms or syscalls.errors=0", take_item,
	  offsetof(struct trial, limits) },
	{ 0 },
};

static struct tl_error *parse(const struct invocation *invocation, const struct analysis *analysis,
			      struct trial *trial, bool *helped)
{
	struct option_spec specs[MAX_SETTINGS + 1];

	setting_options(analysis, specs);
	const struct option_group groups[] = {
		{ "Comparing", options, trial },
		{ specs[0].take ? "Analysis" : NULL, specs, &trial->request },
		{ "Input", input_options, &trial->reading },
		{ "Output", table_options, &trial->output },
		{ "For flame", drawing_options, &trial->request },
		{ "Symbols", symbol_options, &trial->reading },
		{ "Selection, in each trace", selection_options, &trial->reading },
		{ "Time", time_options, &trial->reading },
		{ "Running", run_options, &trial->reading },
	};
	struct command_line line = { groups, ARRAY_SIZE(groups), take_operand_input,
				     &trial->reading };

	TRY(command_parse(invocation, &line, helped));
	if (!*helped && trial->reading.inputs.count != SIDES)
		return error_usage("diff needs an analysis and two traces, as in: diff latency "
				   "before.dat after.dat");
	if (trial->request.output &&
	    (!analysis->draws || trial->output.format != TABLES_TEXT || trial->output.table))
		return error_usage("-o draws the difference of two flame graphs, and takes no "
				   "--format or --table");
	return NULL;
}

static struct tl_error *measure(const struct analysis *analysis, struct trial *trial,
				enum side side)
{
	struct reading *reading = &trial->reading;
	struct request request = trial->request;
	struct input_spec own = reading->inputs.items[side];

	/* The other stays on the list of what no output may replace. */
	reading->inputs.items[side] = reading->inputs.items[0];
	reading->inputs.items[0] = own;
	reading->inputs.count = 1;
	struct tl_error *error = reading_open(reading);

	reading->inputs.count = SIDES;
	TRY(error);
	request.output = NULL;
	request.wants_tables = true;
	request.symbols = &reading->symbols;
	error = reading_select(reading) ?:
			analysis_run(analysis, request, &reading->selection, reading->resources,
				     &trial->result, &trial->quality);
	if (!error && side == AFTER && trial->limits.count)
		error = limits_require_tasks(reading);
	reading->losses = trial->quality.losses;
	reading->counted_losses = !error;
	return error ? error_wrap(error, "%s", own.path) : NULL;
}

static struct tl_error *compare(struct trial trials[SIDES], struct result *diff)
{
	struct trial *after = &trials[AFTER];
	struct diff_options settings = { 0 };
	struct tl_error *error = NULL;

	/* Any other is a column of the diff. */
	vector_each(table, &after->result.tables) {
		int column = after->output.sort ? table_column(*table, after->output.sort) : -1;

		if (column >= 0 && (*table)->columns[column].type >= COLUMN_DURATION) {
			settings.focus = after->output.sort;
			after->output.sort = NULL;
		}
	}
	for (size_t i = 0; !error && i < after->limits.count; i++)
		error = vector_push(&settings.limits, (struct limit){ 0 }) ?
				limit_parse(after->limits.items[i], &diff->arena,
					    vector_last(&settings.limits)) :
				error_no_memory();
	error = error ?: diff_results(&trials[BEFORE].result, &after->result, &settings, diff);
	vector_free(&settings.limits);
	return error;
}

static void say_quality(const struct trial *trial)
{
	CLEANUP(text_free) struct text text = { 0 };

	quality_describe(&trial->quality, trial->result.unit, &text);
	if (!quality_is_full(&trial->quality) && !trial->reading.quiet)
		say("%s: %.*s", trial->reading.inputs.items[0].path,
		    SPAN_ARGS(text_since(&text, 0)));
}

static struct tl_error *show(struct trial trials[SIDES], const struct sink *sink)
{
	CLEANUP(result_free) struct result diff = { 0 };
	CLEANUP(text_free) struct text out = { 0 };
	struct trial *after = &trials[AFTER];

	TRY(compare(trials, &diff));
	if (after->request.output) {
		TRY(flame_graph_draw(after->result.tables.items[0],
				     trials[BEFORE].result.tables.items[0], &out));
		TRY(save_drawing(&after->reading, after->request.output, &out));
	} else {
		TRY(tables_write(&diff, &after->output, sink));
	}
	say_quality(&trials[BEFORE]);
	say_quality(after);
	const struct table *exceeded = result_find(&diff, "exceeded");

	if (exceeded && exceeded->rows.count)
		return error_new(ERROR_CHECK, "%zu %s grew by more than --fail-over allows",
				 exceeded->rows.count,
				 exceeded->rows.count > 1 ? "amounts" : "amount");
	return NULL;
}

static enum exit_status conclude_trial(struct trial *trial, struct tl_error *error)
{
	result_free(&trial->result);
	vector_free(&trial->limits);
	return reading_conclude(&trial->reading, error);
}

static enum exit_status run(const struct invocation *invocation)
{
	const struct analysis *analysis =
		invocation->argc > 1 ? analysis_named(invocation->argv[1]) : NULL;
	struct invocation own = *invocation;
	struct trial trials[SIDES] = { 0 };
	struct tl_error *error = NULL;
	bool helped = false;

	own.argc -= analysis != NULL;
	own.argv += analysis != NULL;
	analysis = analysis ?: analysis_named(USUAL_ANALYSIS);
	for (enum side side = BEFORE; side < SIDES && !error && !helped; side++) {
		error = parse(&own, analysis, &trials[side], &helped);
		if (!error && !helped)
			error = measure(analysis, &trials[side], side);
	}
	if (!error && !helped)
		error = show(trials, &invocation->out);
	enum exit_status first = conclude_trial(&trials[BEFORE], NULL);

	return conclude_trial(&trials[AFTER], error) ?: first;
}

const struct command diff_command = {
	.name = "diff",
	.summary = "Compare an analysis of two traces",
	.description =
		"Runs an analysis, by default summary, on each trace with the same options, and\n"
		"shows how each row changed. Threads are matched by name. It also takes that\n"
		"analysis's own options. With --fail-over it can guard against a regression.\n",
	.see_also = "summary latency flame analyses.md",
	.operands = "[ANALYSIS] BEFORE AFTER",
	.examples =
		"  tracelathe diff syscalls before.dat after.dat\n"
		"  tracelathe diff latency --comm audio --fail-over p99=20% before.dat after.dat\n"
		"  tracelathe diff flame before.perf after.perf -o change.svg\n",
	.run = run,
};
