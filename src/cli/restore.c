/* tracelathe restore */
#include "cli/recorder.h"
#include "record/recovery.h"

#define AT(member) offsetof(struct recovery, member)

static const struct option_spec options[] = {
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
	TRY(check_file_format(&recovery->file));
	TRY(recover(recovery, &outcome));
	if (outcome.notice)
		say("%s", outcome.notice);
	say_outcome(&outcome, recovery->output, "restore", false);
	return NULL;
}

static enum exit_status run(const struct invocation *invocation)
{
	struct recovery recovery = { .file.version = USUAL_FILE_VERSION };
	const struct option_group groups[] = {
		{ "Files", options, &recovery },
		{ "Format", recorder_file_options, &recovery.file },
	};
	struct command_line line = { groups, ARRAY_SIZE(groups), take_item, &recovery.inputs };
	bool helped;
	struct tl_error *error = command_parse(invocation, &line, &helped);

	if (!error && !helped)
		error = restore(&recovery);
	vector_free(&recovery.inputs);
	return conclude(error);
}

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
	.run = run,
};
