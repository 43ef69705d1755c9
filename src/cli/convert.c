/* tracelathe convert */
#include "cli/exporting.h"

static void adopt_trace_cmd_habits(struct conversion *conversion, struct reading *reading)
{
	if (!conversion->exporting.path && reading->inputs.count &&
	    !vector_last(&reading->inputs)->named_by_option)
		conversion->exporting.path = reading->inputs.items[--reading->inputs.count].path;
	conversion->format = conversion->format ?: "dat";
}

static struct tl_error *convert(struct conversion *conversion, struct reading *reading)
{
	const struct export_target *target = NULL;

	TRY(conversion_prepare(conversion, reading, &target));
	TRY(reading_open(reading));
	TRY(reading_select(reading));
	return export_events(reading, &conversion->exporting, target);
}

static enum exit_status run(const struct invocation *invocation)
{
	struct conversion conversion = { 0 };
	struct reading reading = { 0 };
	const struct option_group groups[] = {
		{ "Input", input_options, &reading },
		{ "Output", destination_options, &conversion.exporting },
		{ "Format", conversion_options, &conversion },
		{ "As in perf data convert", perf_conversion_options, &conversion },
		{ "As in trace-cmd convert", dat_conversion_options, &conversion },
		{ "Selection", selection_options, &reading },
		{ "Symbols", symbol_options, &reading },
		{ "Time", time_options, &reading },
		{ "Running", run_options, &reading },
	};
	struct command_line line = { groups, ARRAY_SIZE(groups), take_operand_input, &reading };
	bool helped;
	struct tl_error *error = command_parse(invocation, &line, &helped);

	if (invocation->as_trace_cmd)
		adopt_trace_cmd_habits(&conversion, &reading);
	if (!error && !helped)
		error = convert(&conversion, &reading);
	return reading_conclude(&reading, error);
}

const struct command convert_command = {
	.name = "convert",
	.summary = "Write traces in another format",
	.description =
		"Writes the selected events as a trace of another format, or as typed tables\n"
		"for pandas, Polars and DuckDB. The output gets its name only when it is whole,\n"
		"and an input is never replaced. A notice names whatever the format cannot\n"
		"hold.\n",
	.see_also = "cut sql convert.md convert-ctf-perfetto.md",
	.operands = "[TRACE]... -o OUT",
	.examples = "  tracelathe convert trace.dat -o tables.parquet\n"
		    "  tracelathe convert perf.data --to json --event 'sched:*' -o -\n",
	.run = run,
};
