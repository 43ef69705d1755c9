/* tracelathe record, extract, stream and restore */
#include <inttypes.h>
#include <sched.h>
#include <sys/wait.h>

#include "cli/guest_options.h"
#include "cli/plan_options.h"
#include "output/style.h"
#include "record/recording.h"
#include "record/recovery.h"

#define USUAL_OUTPUT "trace.dat"
#define USUAL_VERSION 7

struct settings {
	struct plan plan;
	struct recording recording;
	struct guests guests;
	bool quiet;
};

static struct tl_error *take_file_version(void *target, const char *argument)
{
	if (strcmp(argument, "6") != 0 && strcmp(argument, "7") != 0)
		return error_usage("'%s' is not 6 or 7", argument);
	((struct dat_settings *)target)->version = digit_value(*argument);
	return NULL;
}

static struct tl_error *take_compression(void *target, const char *argument)
{
	struct span name = span_of(strcmp(argument, "any") != 0 ? argument : "zstd");

	return compression_by_name(name, &((struct dat_settings *)target)->compression) ?
		       NULL :
		       error_usage("'%s' is not zstd, zlib, none or any", argument);
}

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

static const struct option_spec file_options[] = {
	{ 0, "file-version", "N", "6, or 7 (default)", take_file_version, 0, .choices = "6 7" },
	{ 0, "compression", "NAME", "of version 7: none (default), zstd or zlib", take_compression,
	  0, .choices = "zstd zlib none" },
	{ 0 },
};

#define AT(member) offsetof(struct settings, recording.options.member)

static const struct option_spec output_options[] = {
	{ 'o', "output", "FILE", "default: trace.dat. An earlier one is kept as FILE.old",
	  take_string, AT(output) },
	{ 0, "temp", "FOLDER", "where events wait for the end; default: beside the file",
	  take_string, AT(temporary_folder) },
	{ 0, "date", NULL, "make times those of the day", take_flag, AT(date) },
	{ 0, "tsc2nsec", NULL, "use the clock x86-tsc, and save how it becomes nanoseconds",
	  take_flag, AT(scales_cycles) },
	{ 0, "no-splice", NULL, "copy pages instead of splicing them", take_flag,
	  AT(drain.avoids_splice) },
	{ 0 },
};

static const struct option_spec quiet_options[] = {
	{ 'q', "quiet", NULL, "speak only of errors and losses", take_flag, 0 },
	{ 0, "verbose", "[=LEVEL]", NULL, take_nothing, 0 },
	{ 0 },
};

static const struct option_spec command_options[] = {
	{ 0, "user", "NAME", "run the command as this user", take_string, AT(user) },
	{ 0, "no-filter", NULL, "trace the recorder's own threads too", take_flag,
	  AT(traces_itself) },
	{ 'k', "keep", NULL, "leave the kernel set up, and only switch it off", take_flag,
	  AT(keeps_state) },
	{ 0 },
};

static const struct option_spec draining_options[] = {
	{ 'm', "max-size", "KB", "keep only the last events, at most this much for each CPU",
	  take_positive, AT(limit_kb) },
	{ 's', "interval", "USECS", "look at the buffers this often, besides when they fill",
	  take_interval, AT(drain.interval_us) },
	{ 'r', "priority", "N", "empty the buffers at this real-time priority", take_priority,
	  AT(drain.priority) },
	{ 0, "poll", NULL, "never sleep, which takes all idle CPU time", take_flag,
	  AT(drain.polls) },
	{ 'a', NULL, NULL, "save all formats and symbols, not only those needed", take_flag,
	  AT(all_formats) },
	{ 0 },
};

static const struct option_spec extract_options[] = {
	{ 's', "snapshot", NULL, "take the snapshot instead of the buffer", take_flag,
	  AT(takes_snapshot) },
	{ 'k', NULL, NULL, NULL, take_nothing, 0 },
	/* trace-cmd must be told the tracer; the kernel knows it. */
	{ 'p', NULL, "TRACER", NULL, take_nothing, 0 },
	{ 'O', NULL, "OPTION", NULL, take_refused, 0 },
	{ 0 },
};

static const struct option_spec stream_options[] = {
	{ 0, "date", NULL, "make times those of the day", take_flag, AT(date) },
	{ 'a', NULL, NULL, NULL, take_nothing, 0 },
	{ 's', NULL, "USECS", NULL, take_nothing, 0 },
	{ 0 },
};

static struct tl_error *check_file(const struct dat_settings *file)
{
	return file->version == 6 && file->compression ?
		       error_usage("version 6 of trace.dat cannot be compressed") :
		       NULL;
}

static void append_count(struct text *line, uint64_t count)
{
	text_printf(line, "%" PRIu64 " event%s", count, count == 1 ? "" : "s");
}

static void advise_on_losses(const struct recording_outcome *outcome, bool was_drained,
			     struct text *line)
{
	text_printf(line, ", %" PRIu64 " lost; give each CPU a larger buffer (-b %" PRIu64 "), ",
		    outcome->lost, (uint64_t)align_up(4 * MAX(outcome->buffer_kb, 1), KIB));
	text_string(line, was_drained ? "trace fewer events, or empty the buffers sooner (-r 10)" :
					"trace fewer events, or use record");
}

/* `verb` is the command's name. */
static void say_outcome(const struct recording_outcome *outcome, const char *output,
			const char *verb, bool quiet)
{
	CLEANUP(text_free) struct text line = { 0 };
	bool is_record = !strcmp(verb, "record");

	if (!outcome->is_written || (quiet && !outcome->lost))
		return;
	if (outcome->has_text)
		text_string(&line, outcome->events ? "a latency trace and " : "a latency trace");
	if (outcome->events || !outcome->has_text)
		append_count(&line, outcome->events);
	text_string(&line, ", ");
	text_rough_size(&line, outcome->size);
	if (is_record && outcome->left_out)
		text_printf(&line, ", no room for %" PRIu64 " more", outcome->left_out);
	if (outcome->lost)
		advise_on_losses(outcome, is_record, &line);
	else if (strcmp(verb, "restore") != 0 && !(is_record && outcome->left_out))
		text_string(&line, ", none lost");
	say("wrote %s: %.*s", output, SPAN_ARGS(text_since(&line, 0)));
}

static void say_ending(const struct workload *workload)
{
	if (workload->pid)
		say("%s is still running, as process %d", workload->name, (int)workload->pid);
	else if (WIFSIGNALED(workload->status) && !workload->signal)
		say("%s was ended by a signal: %s", workload->name,
		    strsignal(WTERMSIG(workload->status)));
	else if (WIFEXITED(workload->status) && WEXITSTATUS(workload->status))
		say("%s ended with status %d", workload->name, WEXITSTATUS(workload->status));
}

static enum exit_status finish(const struct invocation *invocation, struct settings *settings,
			       struct tl_error *error)
{
	struct recording *recording = &settings->recording;
	enum exit_status status;

	say_notices(&recording->setup);
	status = conclude(error);
	workload_reap(&recording->workload);
	if (!settings->quiet)
		say_ending(&recording->workload);
	say_outcome(&recording->outcome, recording->options.output, invocation->command->name,
		    settings->quiet);
	recording_free(recording);
	guests_free(&settings->guests);
	plan_free(&settings->plan);
	return status;
}

static struct tl_error *check_plan(struct settings *settings)
{
	TRY(plan_check(&settings->plan, false));
	if (!settings->plan.command.count && settings->recording.options.user)
		return error_usage("--user needs a command");
	return check_file(&settings->recording.options.file);
}

static struct tl_error *record(struct settings *settings, const struct sink *out)
{
	struct recording *recording = &settings->recording;

	TRY(check_plan(settings));
	settings->guests.is_quiet = settings->quiet;
	TRY(guests_join(&settings->guests, &recording->options));
	TRY(recording_start(recording, &settings->plan));
	say_notices(&recording->setup);
	/* Scripts wait for these words of trace-cmd's. */
	if (!settings->plan.command.count && !settings->quiet &&
	    strcmp(recording->options.output, "-") != 0)
		error_free(sink_write(out, SPAN("Hit Ctrl^C to stop recording\n")));
	TRY(recording_run(recording));
	return recording_finish(recording);
}

#define USUAL_SETTINGS                                                               \
	{                                                                            \
		.recording.options = { USUAL_OUTPUT, .file.version = USUAL_VERSION } \
	}

static enum exit_status run_record(const struct invocation *invocation)
{
	struct settings settings = USUAL_SETTINGS;
	const struct option_group groups[] = {
		{ "Output", output_options, &settings },
		{ "Format", file_options, &settings.recording.options.file },
		{ "Running", command_options, &settings },
		{ "Emptying the buffers", draining_options, &settings },
		{ "Messages", quiet_options, &settings.quiet },
		{ "What to trace", plan_options, &settings.plan },
		{ "Guests", guest_options, &settings.guests },
	};
	struct command_line line = { groups, ARRAY_SIZE(groups), take_operand_command,
				     &settings.plan, .operand_ends_options = true };

	settings.guests = guests_for(&settings.plan);
	bool helped;
	struct tl_error *error = command_parse(invocation, &line, &helped);

	if (!error && !helped)
		error = record(&settings, &invocation->out);
	return finish(invocation, &settings, error);
}

static enum exit_status run_extract(const struct invocation *invocation)
{
	struct settings settings = USUAL_SETTINGS;
	const struct option_group groups[] = {
		{ "Instances", instance_options, &settings.plan },
		{ "Input", extract_options, &settings },
		{ "Output", output_options, &settings },
		{ "Format", file_options, &settings.recording.options.file },
		{ "Messages", quiet_options, &settings.quiet },
	};
	struct command_line line = { groups, ARRAY_SIZE(groups), take_no_operand };
	bool helped;
	struct tl_error *error = command_parse(invocation, &line, &helped);

	if (!error && !helped)
		error = check_file(&settings.recording.options.file) ?:
				recording_extract(&settings.recording, &settings.plan);
	return finish(invocation, &settings, error);
}

static struct tl_error *stream(struct settings *settings, const struct sink *out)
{
	bool is_old = !strcmp(getenv("TRACELATHE_STYLE") ?: "", trace_cmd_3_1_style.name);

	TRY(check_plan(settings));
	return recording_stream(&settings->recording, &settings->plan,
				is_old ? &trace_cmd_3_1_style : &trace_cmd_style, out);
}

static enum exit_status run_stream(const struct invocation *invocation)
{
	struct settings settings = USUAL_SETTINGS;
	const struct option_group groups[] = {
		{ "Running", command_options, &settings },
		{ "Output", stream_options, &settings },
		{ "Messages", quiet_options, &settings.quiet },
		{ "What to trace", plan_options, &settings.plan },
	};
	struct command_line line = { groups, ARRAY_SIZE(groups), take_operand_command,
				     &settings.plan, .operand_ends_options = true };
	bool helped;
	struct tl_error *error = command_parse(invocation, &line, &helped);

	if (!error && !helped)
		error = stream(&settings, &invocation->out);
	return finish(invocation, &settings, error);
}

#undef AT
#define AT(member) offsetof(struct recovery, member)

static const struct option_spec restore_options[] = {
	{ 'o', "output", "FILE", "default: trace.dat. An earlier one is kept as FILE.old",
	  take_string, AT(output) },
	{ 'c', NULL, NULL, "write only this kernel's metadata, for -i; default: trace-partial.dat",
	  take_flag, AT(head_only) },
	{ 'i', NULL, "FILE", "take the metadata for trace-cmd's files from this trace.dat",
	  take_string, AT(head) },
	{ 't', NULL, "FOLDER", "take it from this copy of tracefs", take_string,
	  AT(tracing_folder) },
	{ 'k', NULL, "FILE", "take the symbols from this copy of /proc/kallsyms", take_string,
	  AT(kallsyms) },
	{ 0 },
};

static struct tl_error *restore(struct recovery *recovery)
{
	struct recording_outcome outcome = { 0 };

	if (recovery->head &&
	    (recovery->head_only || recovery->tracing_folder || recovery->kallsyms))
		return error_usage("-i does not go with -c, -t or -k");
	if (!recovery->output)
		recovery->output = recovery->head_only ? "trace-partial.dat" : USUAL_OUTPUT;
	TRY(check_file(&recovery->file));
	TRY(recover(recovery, &outcome));
	if (outcome.notice)
		say("%s", outcome.notice);
	say_outcome(&outcome, recovery->output, "restore", false);
	return NULL;
}

static enum exit_status run_restore(const struct invocation *invocation)
{
	struct recovery recovery = { .file.version = USUAL_VERSION };
	const struct option_group groups[] = {
		{ "Files", restore_options, &recovery },
		{ "Format", file_options, &recovery.file },
	};
	struct command_line line = { groups, ARRAY_SIZE(groups), take_item, &recovery.inputs };
	bool helped;
	struct tl_error *error = command_parse(invocation, &line, &helped);

	if (!error && !helped)
		error = restore(&recovery);
	vector_free(&recovery.inputs);
	return conclude(error);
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
	.run = run_record,
};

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
	.run = run_extract,
};

const struct command stream_command = {
	.name = "stream",
	.summary = "Print the kernel's events as they happen",
	.description = "Sets up tracing as 'record' does, but prints the events as 'report' would\n"
		       "instead of saving them. A line from an instance starts with its name.\n",
	.see_also = "record show record.md",
	.operands = "[--] [COMMAND]...",
	.examples = "  sudo tracelathe stream -e sched_process_exec\n"
		    "  sudo tracelathe stream -e syscalls -F ls\n",
	.run = run_stream,
};

const struct command restore_command = {
	.name = "restore",
	.summary = "Make a trace.dat of what a killed recording left behind",
	.description =
		"A recording that is killed leaves its events in the folder FILE.parts, and\n"
		"this makes the file of them. It also takes the files that trace-cmd leaves for\n"
		"each CPU. Afterwards, 'reset --killed' puts the kernel's settings back.\n",
	.see_also = "record reset record.md",
	.operands = "[FOLDER | CPU-FILE...]",
	.examples = "  tracelathe restore\n"
		    "  tracelathe restore -o saved.dat trace.dat.parts\n"
		    "  tracelathe restore -i trace-partial.dat trace.dat.cpu0 trace.dat.cpu1\n",
	.run = run_restore,
};
