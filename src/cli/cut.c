/* tracelathe cut */
#include "cli/exporting.h"

static struct tl_error *cut(const struct cutting *cutting, struct reading *reading)
{
	const struct export_target *target = NULL;

	TRY(cutting_check(cutting, reading));
	TRY(reading_open(reading));
	TRY(cutting_select(cutting, reading, &target));
	return export_events(reading, &cutting->exporting, target);
}

static enum exit_status run(const struct invocation *invocation)
{
	struct cutting cutting = { 0 };
	struct reading reading = { 0 };
	const struct option_group groups[] = {
		{ "Input", input_options, &reading },
		{ "Output", destination_options, &cutting.exporting },
		{ "Cutting", cutting_options, &cutting },
		{ "Selection", selection_options, &reading },
		{ "Time", time_options, &reading },
		{ "Running", run_options, &reading },
	};
	struct command_line line = { groups, ARRAY_SIZE(groups), take_operand_input, &reading };
	bool helped;
	struct tl_error *error = command_parse(invocation, &line, &helped);

	if (!error && !helped)
		error = cut(&cutting, &reading);
	return reading_conclude(&reading, error);
}

const struct command cut_command = {
	.name = "cut",
	.summary = "Write a small part of a trace, in its own format",
	.description =
		"Writes exactly the selected events, with their recorded times and with only\n"
		"the metadata that they need, so the result is small enough to send. With\n"
		"--context, a wait that ends inside the window can still be measured.\n",
	.see_also = "convert split cut.md",
	.operands = "[TRACE] -o OUT",
	.examples = "  tracelathe cut trace.dat --around 25.3 --width 20ms --context -o spike.dat\n"
		    "  tracelathe cut perf.data --comm nginx --begin 50% -o nginx.data\n",
	.run = run,
};
