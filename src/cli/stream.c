/* tracelathe stream */
#include "cli/recorder.h"
#include "output/style.h"

static const struct option_spec options[] = {
	{ 0, "date", NULL, "make times those of the day", take_flag, RECORDING_OPTION(date) },
	{ 'a', NULL, NULL, NULL, take_nothing, 0 },
	{ 's', NULL, "USECS", NULL, take_nothing, 0 },
	{ 0 },
};

static struct tl_error *stream(struct recorder *recorder, const struct sink *out)
{
	bool is_old = !strcmp(getenv("TRACELATHE_STYLE") ?: "", trace_cmd_3_1_style.name);

	TRY(recorder_check(recorder));
	return recording_stream(&recorder->recording, &recorder->plan,
				is_old ? &trace_cmd_3_1_style : &trace_cmd_style, out);
}

static enum exit_status run(const struct invocation *invocation)
{
	struct recorder recorder = USUAL_RECORDER;
	const struct option_group groups[] = {
		{ "Running", recorder_command_options, &recorder },
		{ "Output", options, &recorder },
		{ "Messages", recorder_quiet_options, &recorder.quiet },
		{ "What to trace", plan_options, &recorder.plan },
	};
	struct command_line line = { groups, ARRAY_SIZE(groups), take_operand_command,
				     &recorder.plan, .operand_ends_options = true };
	bool helped;
	struct tl_error *error = command_parse(invocation, &line, &helped);

	if (!error && !helped)
		error = stream(&recorder, &invocation->out);
	return recorder_finish(invocation, &recorder, error);
}

const struct command stream_command = {
	.name = "stream",
	.summary = "Print the kernel's events as they happen",
	.description = "Sets up tracing as 'record' does, but prints the events as 'report' would\n"
		       "instead of saving them. A line from an instance starts with its name.\n",
	.see_also = "record show record.md",
	.operands = "[--] [COMMAND]...",
	.examples = "  sudo tracelathe stream -e sched_process_exec\n"
		    "  sudo tracelathe stream -e syscalls -F ls\n",
	.run = run,
};
