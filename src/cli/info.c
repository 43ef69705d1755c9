/* tracelathe info */
#include "analysis/info.h"
#include "cli/reading.h"

static struct tl_error *take_format(void *target, const char *argument)
{
	bool *as_json = target;

	*as_json = !strcmp(argument, "json");
	return *as_json || !strcmp(argument, "text") ?
		       NULL :
		       error_usage("'%s' is not text or json", argument);
}

static const struct option_spec options[] = {
	{ 0, "format", "FORMAT", "text (default) or json", take_format, 0, .choices = "text json" },
	{ 0 },
};

static struct tl_error *describe(struct reading *reading, bool as_json, const struct sink *sink)
{
	CLEANUP(text_free) struct text out = { 0 };
	CLEANUP(info_free) struct info info = { 0 };

	TRY(reading_open(reading));
	TRY(reading_select(reading));
	TRY(selection_check_window(&reading->selection));
	TRY(info_gather(&info, &reading->selection, reading->resources));
	TRY(as_json ? info_print_json(&info, &out) : info_print_text(&info, &out));
	reading->losses = info.losses;
	reading->counted_losses = true;
	return sink_flush(sink, &out);
}

static enum exit_status run(const struct invocation *invocation)
{
	struct reading reading = { 0 };
	bool as_json = false, helped;
	const struct option_group groups[] = {
		{ "Input", input_options, &reading },         { "Output", options, &as_json },
		{ "Selection", selection_options, &reading }, { "Time", time_options, &reading },
		{ "Running", run_options, &reading },
	};
	struct command_line line = { groups, ARRAY_SIZE(groups), take_operand_input, &reading };
	struct tl_error *error = command_parse(invocation, &line, &helped);

	if (!error && !helped)
		error = describe(&reading, as_json, &invocation->out);
	return reading_conclude(&reading, error);
}

const struct command info_command = {
	.name = "info",
	.summary = "Show what is in a trace: machine, clocks, span, CPUs, event counts and losses",
	.description =
		"Describes each trace, and counts its events without printing them. The counts\n"
		"follow the selection, so this also shows how much an option or a filter would\n"
		"keep.\n",
	.see_also = "summary dump reading.md",
	.operands = "[TRACE]...",
	.examples = "  tracelathe info trace.dat\n"
		    "  tracelathe info --format json --cpu 0 --begin 50% trace.dat\n",
	.run = run,
};
