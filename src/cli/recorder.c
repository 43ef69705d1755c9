#include "cli/recorder.h"

#include <inttypes.h>
#include <sys/wait.h>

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

const struct option_spec recorder_file_options[] = {
	{ 0, "file-version", "N", "6, or 7 (default)", take_file_version, 0, .choices = "6 7" },
	{ 0, "compression", "NAME", "of version 7: none (default), zstd or zlib", take_compression,
	  0, .choices = "zstd zlib none" },
	{ 0 },
};

const struct option_spec recorder_output_options[] = {
	{ 'o', "output", "FILE", "default: trace.dat. An earlier one is kept as FILE.old",
	  take_string, RECORDING_OPTION(output) },
	{ 0, "temp", "FOLDER", "where events wait for the end; default: beside the file",
	  take_string, RECORDING_OPTION(temporary_folder) },
	{ 0, "date", NULL, "make times those of the day", take_flag, RECORDING_OPTION(date) },
	{ 0, "tsc2nsec", NULL, "use the clock x86-tsc, and save how it becomes nanoseconds",
	  take_flag, RECORDING_OPTION(scales_cycles) },
	{ 0, "no-splice", NULL, "copy pages instead of splicing them", take_flag,
	  RECORDING_OPTION(drain.avoids_splice) },
	{ 0 },
};

const struct option_spec recorder_quiet_options[] = {
	{ 'q', "quiet", NULL, "speak only of errors and losses", take_flag, 0 },
	{ 0, "verbose", "[=LEVEL]", NULL, take_nothing, 0 },
	{ 0 },
};

const struct option_spec recorder_command_options[] = {
	{ 0, "user", "NAME", "run the command as this user", take_string, RECORDING_OPTION(user) },
	{ 0, "no-filter", NULL, "trace the recorder's own threads too", take_flag,
	  RECORDING_OPTION(traces_itself) },
	{ 'k', "keep", NULL, "leave the kernel set up, and only switch it off", take_flag,
	  RECORDING_OPTION(keeps_state) },
	{ 0 },
};

struct tl_error *check_file_format(const struct dat_settings *file)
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

void say_outcome(const struct recording_outcome *outcome, const char *output, const char *verb,
		 bool quiet)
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

enum exit_status recorder_finish(const struct invocation *invocation, struct recorder *recorder,
				 struct tl_error *error)
{
	struct recording *recording = &recorder->recording;
	enum exit_status status;

	say_notices(&recording->setup);
	status = conclude(error);
	workload_reap(&recording->workload);
	if (!recorder->quiet)
		say_ending(&recording->workload);
	say_outcome(&recording->outcome, recording->options.output, invocation->command->name,
		    recorder->quiet);
	recording_free(recording);
	guests_free(&recorder->guests);
	plan_free(&recorder->plan);
	return status;
}

struct tl_error *recorder_check(struct recorder *recorder)
{
	TRY(plan_check(&recorder->plan, false));
	if (!recorder->plan.command.count && recorder->recording.options.user)
		return error_usage("--user needs a command");
	return check_file_format(&recorder->recording.options.file);
}
