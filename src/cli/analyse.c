#include "cli/analyse.h"

#include "base/destination.h"

const struct option_spec drawing_options[] = {
	{ 'o', "output", "FILE", "draw it into this SVG file; - is standard output", take_string,
	  offsetof(struct request, output) },
	{ 0 },
};

struct tl_error *save_drawing(const struct reading *reading, const char *path, struct text *drawing)
{
	struct destination_request request = { path };
	struct destination destination = { 0 };
	struct tl_error *error = !reading_list_inputs(reading, &request.inputs) ?
					 error_no_memory() :
				 destination_open(&destination, &request) ?:
				 sink_flush(&destination.sink, drawing)   ?:
					 destination_commit(&destination);

	destination_close(&destination);
	vector_free(&request.inputs);
	return error;
}

struct tl_error *analyse_and_print(struct reading *reading, const struct analysis *analysis,
				   struct request request, const struct table_options *options,
				   const struct sink *sink)
{
	CLEANUP(result_free) struct result result = { 0 };
	CLEANUP(text_free) struct text out = { 0 };
	struct quality quality;

	request.inputs = reading_shell_words(reading);
	request.worst_cases = request.top = options->top;
	request.symbols = &reading->symbols;
	request.early_text = sink;
	request.wants_tables = options->format != TABLES_TEXT || options->table;
	TRY(analysis_run(analysis, request, &reading->selection, reading->resources, &result,
			 &quality));
	if (request.output) {
		TRY(tables_print(&result, options, &out));
		TRY(save_drawing(reading, request.output, &out));
	} else {
		TRY(tables_write(&result, options, sink));
	}
	reading->losses = quality.losses;
	reading->counted_losses = true;
	/* Where the output has no place for it. */
	if (!quality_is_full(&quality) && !reading->quiet &&
	    (options->table || options->format == TABLES_CSV ||
	     (result.text_is_data && !request.wants_tables))) {
		quality_describe(&quality, result.unit, &out);
		say("%.*s", SPAN_ARGS(text_since(&out, 0)));
	}
	return NULL;
}

static enum exit_status run(const struct invocation *invocation)
{
	static const struct option_spec no_options[1];
	const struct analysis *analysis = analysis_named(invocation->command->name);
	struct option_spec specs[MAX_SETTINGS + 1];
	struct reading reading = { 0 };
	struct request request = { 0 };
	struct table_options options = { 0 };
	bool helped;

	setting_options(analysis, specs);
	const struct option_group groups[] = {
		{ specs[0].take ? "Analysis" : NULL, specs, &request },
		{ "Input", input_options, &reading },
		{ "Output", table_options, &options },
		{ analysis->draws ? "Drawing" : NULL,
		  analysis->draws ? drawing_options : no_options, &request },
		{ analysis->names_code ? "Symbols" : NULL,
		  analysis->names_code ? symbol_options : no_options, &reading },
		{ "Selection", selection_options, &reading },
		{ "Time", time_options, &reading },
		{ "Running", run_options, &reading },
	};
	struct command_line line = { groups, ARRAY_SIZE(groups), take_operand_input, &reading };
	struct tl_error *error = command_parse(invocation, &line, &helped);

	if (!error && !helped && !(error = reading_open(&reading)) &&
	    !(error = reading_select(&reading)))
		error = analyse_and_print(&reading, analysis, request, &options, &invocation->out);
	return reading_conclude(&reading, error);
}

struct command analysis_command(const struct analysis *analysis)
{
	return (struct command){
		.name = analysis->name,
		.summary = analysis->summary,
		.description = analysis->description,
		.see_also = analysis->see_also,
		.operands = "[TRACE]...",
		.examples = analysis->examples,
		.run = run,
	};
}
