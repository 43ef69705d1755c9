/* tracelathe convert */
#include "cli/exporting.h"

struct settings {
	struct reading reading;
	struct exporting exporting;
	const char *format;
	const char *dat_format; /* what trace-cmd's options or its name imply; or NULL */
};

#define AT(member) offsetof(struct settings, member)

static struct tl_error *take_viewer(void *target, const char *argument)
{
	if (strcmp(argument, "trace-compass") != 0)
		return error_usage("the only viewer that needs other values is trace-compass");
	return take_flag(target, NULL);
}

static struct tl_error *take_ctf_folder(void *target, const char *argument)
{
	struct settings *settings = target;

	settings->format = "ctf";
	settings->exporting.path = argument;
	return NULL;
}

static const struct option_spec format_options[] = {
	{ 0, "to", "FORMAT",
	  "dat, dat6, ctf, ctf2, perfetto, parquet, arrow, json or csv\n"
	  "(default: what the extension of OUT implies)",
	  take_string, AT(format) },
	{ 0, "for", "VIEWER", "trace-compass: give CTF the task states that it knows", take_viewer,
	  AT(exporting.options.for_trace_compass) },
	{ 0 },
};

static struct tl_error *take_perf_json(void *target, const char *path)
{
	struct settings *settings = target;

	settings->format = "perf-json";
	return take_string(&settings->exporting.path, path);
}

static const struct option_spec perf_data_options[] = {
	{ 0, "to-json", "FILE", "write JSON in perf's own layout", take_perf_json, 0 },
	{ 0, "to-ctf", "FOLDER", "as --to ctf -o FOLDER", take_ctf_folder, 0 },
	{ 0, "tod", NULL, "make CTF's clock the time of day", take_flag,
	  AT(exporting.options.time_of_day) },
	{ 0, "all", NULL, "also the records of names, forks, exits and mappings", take_flag,
	  AT(exporting.options.all) },
	{ 'f', "force", NULL, "accepted; it deletes nothing", take_nothing, 0 },
	{ 0 },
};

static struct tl_error *take_file_version(void *target, const char *argument)
{
	struct settings *settings = target;

	if (strcmp(argument, "6") != 0 && strcmp(argument, "7") != 0)
		return error_usage("'%s' is not 6 or 7", argument);
	settings->dat_format = *argument == '6' ? "dat6" : "dat";
	return NULL;
}

static struct tl_error *take_compression(void *target, const char *argument)
{
	struct settings *settings = target;
	struct export_options *options = &settings->exporting.options;

	settings->dat_format = settings->dat_format ? settings->dat_format : "dat";
	options->names_compression = compression_by_name(span_of(argument), &options->compression);
	if (!options->names_compression && strcmp(argument, "any") != 0)
		return error_usage("'%s' is not zstd, zlib, none or any", argument);
	return NULL;
}

static const struct option_spec trace_cmd_options[] = {
	{ 0, "file-version", "N", "write a trace.dat of version 6 or 7", take_file_version, 0 },
	{ 0, "compression", "NAME", "of version 7: zstd (default), zlib or none", take_compression,
	  0 },
	{ 0 },
};

static struct tl_error *apply_trace_cmd_options(struct settings *settings, bool as_trace_cmd)
{
	struct reading *reading = &settings->reading;

	if (as_trace_cmd && !settings->exporting.path && reading->inputs.count &&
	    !vector_last(&reading->inputs)->named_by_option)
		settings->exporting.path = reading->inputs.items[--reading->inputs.count].path;
	if (!settings->format)
		settings->format =
			as_trace_cmd && !settings->dat_format ? "dat" : settings->dat_format;
	if (!settings->dat_format)
		return NULL;
	if (!strcmp(settings->format, "dat"))
		settings->format = settings->dat_format;
	else if (strcmp(settings->format, "dat6") != 0)
		return error_usage("--file-version and --compression are for --to dat");
	return NULL;
}

static struct tl_error *prepare_for(struct settings *settings, const struct export_target *target)
{
	static const char *const side_records[] = { "comm", "fork", "exit", "mmap", "mmap2" };
	const struct export_options *options = &settings->exporting.options;

	if ((options->time_of_day || options->for_trace_compass) &&
	    !span_starts(span_of(target->name), "ctf"))
		return error_usage("%s is only for CTF", options->time_of_day ? "--tod" : "--for");
	for (size_t i = 0; options->all && i < ARRAY_SIZE(side_records); i++)
		TRY(take_item(&settings->reading.selection_options.side_records, side_records[i]));
	return NULL;
}

static struct tl_error *convert(struct settings *settings)
{
	const struct export_target *target;

	if (!settings->exporting.path)
		return error_usage("name the output with -o; '-o -' is standard output");
	TRY(export_target_find(settings->format, settings->exporting.path, &target));
	settings->exporting.options.counts_losses = settings->reading.strict;
	TRY(prepare_for(settings, target));
	TRY(reading_open(&settings->reading));
	TRY(reading_select(&settings->reading));
	return export_events(&settings->reading, &settings->exporting, target);
}

static enum exit_status run(const struct invocation *invocation)
{
	struct settings settings = { 0 };
	struct reading *reading = &settings.reading;
	const struct option_group groups[] = {
		{ "Input", input_options, reading },
		{ "Output", destination_options, &settings.exporting },
		{ "Format", format_options, &settings },
		{ "As in perf data convert", perf_data_options, &settings },
		{ "As in trace-cmd convert", trace_cmd_options, &settings },
		{ "Selection", selection_options, reading },
		{ "Symbols", symbol_options, reading },
		{ "Time", time_options, reading },
		{ "Running", run_options, reading },
	};
	struct command_line line = { groups, ARRAY_SIZE(groups), take_operand_input, reading };
	bool helped;
	struct tl_error *error = command_parse(invocation, &line, &helped);

	if (!error && !helped)
		error = apply_trace_cmd_options(&settings, invocation->as_trace_cmd);
	if (!error && !helped)
		error = convert(&settings);
	return reading_conclude(reading, error);
}

const struct command convert_command = {
	.name = "convert",
	.summary = "Write traces in another format",
	.operands = "[TRACE]... -o OUT",
	.examples = "  tracelathe convert trace.dat -o tables.parquet\n"
		    "  tracelathe convert perf.data --to json --event 'sched:*' -o -\n",
	.run = run,
};
