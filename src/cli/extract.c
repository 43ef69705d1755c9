/* tracelathe extract */
#include "cli/recorder.h"

static const struct option_spec options[] = {
	{ 's', "snapshot", NULL, "take the snapshot instead of the buffer", take_flag,
	  RECORDING_OPTION(takes_snapshot) },
	{ 'k', NULL, NULL, NULL, take_nothing, 0 },
	/* trace-cmd must be told the tracer; the kernel knows it. */
	{ 'p', NULL, "TRACER", NULL, take_nothing, 0 },
	{ 'O', NULL, "OPTION", NULL, take_refused, 0 },
	{ 0 },
};

static enum exit_status run(const struct invocation *invocation)
{
	struct recorder recorder = USUAL_RECORDER;
	const struct option_group groups[] = {
		{ "Instances", instance_options, &recorder.plan },
		{ "Input", options, &recorder },
		{ "Output", recorder_output_options, &recorder },
		{ "Format", recorder_file_options, &recorder.recording.options.file },
		{ "Messages", recorder_quiet_options, &recorder.quiet },
	};
	struct command_line line = { groups, ARRAY_SIZE(groups), take_no_operand };
	bool helped;
	struct tl_error *error = command_parse(invocation, &line, &helped);

	if (!error && !helped)
		error = check_file_format(&recorder.recording.options.file) ?:
				recording_extract(&recorder.recording, &recorder.plan);
	return recorder_finish(invocation, &recorder, error);
}

const struct command extract_command = {
	.name = "extract",
	.summary = "Move what the kernel's buffers hold into a trace.dat",
	.description =
		"Saves what 'start' or any other program has left in the kernel's buffers, or\n"
		"in their snapshots. Tracing pauses meanwhile, and no setting changes.\n",
	.see_also = "start stop snapshot record.md",
	.operands = "",
	.examples = "  sudo tracelathe start -e sched; sleep 1; sudo tracelathe extract\n"
		    "  sudo tracelathe extract -B disk -s -o snapshot.dat\n",
	.run = run,
};
