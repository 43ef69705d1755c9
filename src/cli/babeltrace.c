/* tracelathe babeltrace */
#include "analysis/info.h"
#include "cli/exporting.h"
#include "cli/printing.h"
#include "formats/ctf/ctf.h"
#include "output/style_options.h"
#include "output/targets.h"

#define AT(member) offsetof(struct settings, member)

struct settings {
	struct reading reading;
	struct report_options report;
	struct exporting exporting;
	const char *output_format;
	bool version;
};

static struct tl_error *refuse_unless(const char *argument, const char *one, const char *other)
{
	if (!strcmp(argument, one) || !strcmp(argument, other))
		return NULL;
	return error_usage("tracelathe does not support '%s'", argument);
}

static struct tl_error *take_input_format(void *target, const char *argument)
{
	(void)target;
	return refuse_unless(argument, "ctf", "ctf");
}

static struct tl_error *take_output_format(void *target, const char *argument)
{
	if (strcmp(argument, "text") != 0 && strcmp(argument, "ctf") != 0)
		TRY(refuse_unless(argument, "dummy", "ctf-metadata"));
	return take_string(target, argument);
}

static const struct option_spec own_options[] = {
	{ 'o', "output-format", "FORMAT", "text (default), ctf, dummy or ctf-metadata",
	  take_output_format, AT(output_format), .choices = "text ctf dummy ctf-metadata" },
	{ 'w', "output", "FOLDER", "where -o ctf writes", take_string, AT(exporting.path) },
	{ 0, "overwrite", NULL, "replace the CTF files in that folder", take_flag,
	  AT(exporting.overwrite) },
	{ 'i', "input-format", "FORMAT", NULL, take_input_format, 0 },
	{ 'b', NULL, "TIME", "as --begin", take_string, AT(reading.selection_options.begin) },
	{ 'e', NULL, "TIME", "as --end", take_string, AT(reading.selection_options.end) },
	{ 't', NULL, "BEGIN,END", "as --timerange", take_time_range, AT(reading) },
	{ 'n', NULL, "LIST", "as --names", take_item, AT(report.babeltrace.names) },
	{ 'f', NULL, "LIST", "as --fields", take_item, AT(report.babeltrace.fields) },
	{ 'q', "quiet", NULL, "leave out notices and warnings", take_flag, AT(reading.quiet) },
	{ 'V', "version", NULL, NULL, take_flag, AT(version) },
	/* These steer Babeltrace's own log and its search for plugins. */
	{ 'v', "verbose", NULL, NULL, take_nothing, 0 },
	{ 'd', "debug", NULL, NULL, take_nothing, 0 },
	{ 'l', "log-level", "LEVEL", NULL, take_nothing, 0 },
	{ 0, "omit-home-plugin-path", NULL, NULL, take_nothing, 0 },
	{ 0 },
};

static const struct option_spec refused_options[] = {
	{ 'c', "component", "CLASS", NULL, take_refused, 0 },
	{ 'p', "params", "PARAMS", NULL, take_refused, 0 },
	{ 'm', "allowed-mip-versions", "VERSION", NULL, take_refused, 0 },
	{ 0, "plugin-path", "PATHS", NULL, take_refused, 0 },
	{ 0, "omit-system-plugin-path", NULL, NULL, take_refused, 0 },
	{ 0, "retry-duration", "TIME", NULL, take_refused, 0 },
	{ 0, "run-args", NULL, NULL, take_refused, 0 },
	{ 0, "run-args-0", NULL, NULL, take_refused, 0 },
	{ 0, "debug-info", NULL, NULL, take_refused, 0 },
	{ 0, "debug-info-dir", "FOLDER", NULL, take_refused, 0 },
	{ 0, "debug-info-full-path", NULL, NULL, take_refused, 0 },
	{ 0, "debug-info-target-prefix", "FOLDER", NULL, take_refused, 0 },
	{ 0 },
};

/* The first operand may be one of Babeltrace's commands, of which convert is the default. */
static struct tl_error *take_operand(void *target, const char *operand)
{
	static const char *const others[] = { "run", "query", "list-plugins", "help" };
	struct reading *reading = target;

	array_each(other, others) {
		if (!reading->inputs.count && !strcmp(operand, *other))
			return error_usage("Babeltrace's command '%s' is not supported", operand);
	}
	if (!reading->inputs.count && !strcmp(operand, "convert"))
		return NULL;
	return take_operand_input(reading, operand);
}

static struct tl_error *print_metadata(const struct reading *reading, const struct sink *sink)
{
	CLEANUP(text_free) struct text out = { 0 };

	if (reading->inputs.count != 1)
		return error_usage("-o ctf-metadata takes one folder");
	TRY(ctf_print_metadata(reading->inputs.items->path, &out));
	return sink_flush(sink, &out);
}

static struct tl_error *read_only(struct reading *reading)
{
	CLEANUP(info_free) struct info info = { 0 };

	TRY(info_gather(&info, &reading->selection, reading->resources));
	reading->losses = info.losses;
	reading->counted_losses = true;
	return NULL;
}

static struct tl_error *convert(struct settings *settings, const struct sink *sink)
{
	struct reading *reading = &settings->reading;
	bool writes_ctf = !strcmp(settings->output_format, "ctf");

	if (settings->version)
		return sink_write(sink, SPAN("tracelathe " TRACELATHE_VERSION "\n"));
	if (!reading->inputs.count)
		return error_usage("name the folder of a trace; see --help");
	if (writes_ctf != (settings->exporting.path != NULL))
		return error_usage(
			writes_ctf ? "-o ctf needs a folder; name it with -w" :
				     "-w is supported only with -o ctf; redirect text with '>'");
	if (!strcmp(settings->output_format, "ctf-metadata"))
		return print_metadata(reading, sink);
	TRY(reading_open(reading));
	TRY(reading_select(reading));
	if (writes_ctf)
		return export_events(reading, &settings->exporting, &ctf_target);
	if (!strcmp(settings->output_format, "dummy"))
		return read_only(reading);
	return print_events(reading, &babeltrace_style, &settings->report, sink);
}

static enum exit_status run(const struct invocation *invocation)
{
	struct settings settings = { .output_format = "text" };
	const struct option_group groups[] = {
		{ "Babeltrace's letters", own_options, &settings },
		{ "Layout", babeltrace_options, &settings.report.babeltrace },
		{ "Selection", selection_options, &settings.reading },
		{ "Time", time_options, &settings.reading },
		{ "Running", run_options, &settings.reading },
		{ NULL, refused_options, &settings },
	};
	struct command_line line = { groups, ARRAY_SIZE(groups), take_operand, &settings.reading };
	bool helped;
	struct tl_error *error = command_parse(invocation, &line, &helped);

	if (!error && !helped)
		error = convert(&settings, &invocation->out);
	babeltrace_options_free(&settings.report.babeltrace);
	return reading_conclude(&settings.reading, error);
}

const struct command babeltrace_command = {
	.name = "babeltrace",
	.summary = "Print traces with the options and the text of babeltrace2",
	.description =
		"Searches the folders for CTF 1.8 and CTF 2 traces, merges them by time and\n"
		"prints the text of Babeltrace 2.1. A link named babeltrace2 to this program\n"
		"runs this command.\n",
	.see_also = "report convert ctf.md",
	.operands = "TRACE...",
	.examples = "  tracelathe babeltrace ~/lttng-traces/session\n"
		    "  tracelathe babeltrace --clock-seconds --no-delta -b 12:30:05 session\n"
		    "  tracelathe babeltrace -o ctf-metadata session/kernel\n",
	.run = run,
};
