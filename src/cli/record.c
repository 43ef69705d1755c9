/* tracelathe record */
#include <sched.h>

#include "cli/recorder.h"

static struct tl_error *take_priority(void *target, const char *argument)
{
	uint64_t priority = 0;

	if (strcmp(argument, "0") != 0)
		TRY(take_positive(&priority, argument));
	if (priority > (uint64_t)sched_get_priority_max(SCHED_FIFO))
		return error_usage("the highest priority is %d",
				   sched_get_priority_max(SCHED_FIFO));
	*(int *)target = (int)priority;
	return NULL;
}

static struct tl_error *take_interval(void *target, const char *argument)
{
	return strcmp(argument, "0") != 0 ? take_positive(target, argument) : NULL;
}

static const struct option_spec options[] = {
	{ 'm', "max-size", "KB", "keep only the last events, at most this much for each CPU",
	  take_positive, RECORDING_OPTION(limit_kb) },
	{ 's', "interval", "USECS", "look at the buffers this often, besides when they fill",
	  take_interval, RECORDING_OPTION(drain.interval_us) },
	{ 'r', "priority", "N", "empty the buffers at this real-time priority", take_priority,
	  RECORDING_OPTION(drain.priority) },
	{ 0, "poll", NULL, "never sleep, which takes all idle CPU time", take_flag,
	  RECORDING_OPTION(drain.polls) },
	{ 'a', NULL, NULL, "save all formats and symbols, not only those needed", take_flag,
	  RECORDING_OPTION(all_formats) },
	{ 0 },
};

static struct tl_error *record(struct recorder *recorder, const struct sink *out)
{
	struct recording *recording = &recorder->recording;

	TRY(recorder_check(recorder));
	recorder->guests.is_quiet = recorder->quiet;
	TRY(guests_join(&recorder->guests, &recording->options));
	TRY(recording_start(recording, &recorder->plan));
	say_notices(&recording->setup);
	/* Scripts wait for these words of trace-cmd's. */
	if (!recorder->plan.command.count && !recorder->quiet &&
	    strcmp(recording->options.output, "-") != 0)
		error_free(sink_write(out, SPAN("Hit Ctrl^C to stop recording\n")));
	TRY(recording_run(recording));
	return recording_finish(recording);
}

static enum exit_status run(const struct invocation *invocation)
{
	struct recorder recorder = USUAL_RECORDER;
	const struct option_group groups[] = {
		{ "Output", recorder_output_options, &recorder },
		{ "Format", recorder_file_options, &recorder.recording.options.file },
		{ "Running", recorder_command_options, &recorder },
		{ "Emptying the buffers", options, &recorder },
		{ "Messages", recorder_quiet_options, &recorder.quiet },
		{ "What to trace", plan_options, &recorder.plan },
		{ "Guests", guest_options, &recorder.guests },
	};
	struct command_line line = { groups, ARRAY_SIZE(groups), take_operand_command,
				     &recorder.plan, .operand_ends_options = true };

	recorder.guests = guests_for(&recorder.plan);
	bool helped;
	struct tl_error *error = command_parse(invocation, &line, &helped);

	if (!error && !helped)
		error = record(&recorder, &invocation->out);
	return recorder_finish(invocation, &recorder, error);
}

const struct command record_command = {
	.name = "record",
	.summary = "Record the kernel's events into a trace.dat, during a command or until Ctrl-C",
	.description =
		"Sets up ftrace with the flags of 'trace-cmd record', runs the command if there\n"
		"is one, and writes a file that trace-cmd reads too. It then puts the kernel's\n"
		"settings back, and says how many events were saved and lost. It needs the\n"
		"right to write to tracefs. Only the file's owner can read it, because it holds\n"
		"the kernel's addresses.\n",
	.see_also = "report why list restore agent record.md",
	.operands = "[--] [COMMAND]...",
	.examples = "  sudo tracelathe record --preset latency -- make && tracelathe why\n"
		    "  sudo tracelathe record -e sched_switch -f 'next_prio < 100' -o rt.dat\n"
		    "  sudo tracelathe record -p function_graph -g vfs_read -F cat /etc/hostname\n",
	.run = run,
};
