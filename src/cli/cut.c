/* tracelathe cut */
#include "output/cut.h"

#include "base/wide.h"
#include "cli/exporting.h"
#include "engine/context.h"
#include "engine/window.h"

#define USUAL_WIDTH "20ms"

struct settings {
	struct reading reading;
	struct exporting exporting;
	const char *around, *width;
	bool context, intersection;
};

#define AT(member) offsetof(struct settings, member)

static struct tl_error *take_compression(void *target, const char *argument)
{
	struct export_options *options = target;

	if (!compression_by_name(span_of(argument), &options->compression))
		return error_usage("'%s' is not zstd, zlib or none", argument);
	options->names_compression = true;
	return NULL;
}

static const struct option_spec cut_options[] = {
	{ 0, "around", "TIME", "the middle of the window, written as for --begin", take_string,
	  AT(around) },
	{ 0, "width", "LENGTH", "of that window (default: " USUAL_WIDTH ")", take_string,
	  AT(width) },
	{ 0, "context", NULL,
	  "add each CPU's last switch and the pending wake-ups\nfrom before the window", take_flag,
	  AT(context) },
	{ 0, "intersection", NULL, "only the time that all CPUs cover", take_flag,
	  AT(intersection) },
	{ 0, "compression", "NAME",
	  "of a trace.dat of version 7: zstd, zlib or none\n(default: the original's, or zstd if "
	  "it has none)",
	  take_compression, AT(exporting.options) },
	{ 0 },
};

/* The window is one moment so far. */
static struct tl_error *widen(struct reading *reading, const char *width)
{
	struct selection *selection = &reading->selection;
	const char *after_zero = arena_printf(&reading->arena, "+%s", width);
	int64_t length;

	if (!after_zero)
		return error_no_memory();
	struct tl_error *error =
		parse_time(after_zero, (struct time_span){ 0, 0 }, selection->unit, &length);

	if (error) {
		error_free(error);
		return error_usage("'%s' is not a width; write it like %s", width,
				   selection->unit == UNIT_COUNTS ?
					   "--width 1000, as this trace's clock has no seconds" :
					   "20ms or 1.5s");
	}
	selection->window.first = add_saturating(selection->window.first, -(length / 2));
	selection->window.last = add_saturating(selection->window.last, length / 2);
	return NULL;
}

static struct tl_error *select_events(struct settings *settings, const struct cut_format *format)
{
	struct reading *reading = &settings->reading;
	struct selection_options *options = &reading->selection_options;

	for (const char *const *name = format->side_records;
	     name && *name && !options->events.count; name++)
		TRY(take_item(&options->side_records, *name));
	if (settings->around)
		options->begin = options->end = settings->around;
	TRY(reading_select(reading));
	if (settings->around)
		TRY(widen(reading, settings->width ? settings->width : USUAL_WIDTH));
	if (settings->intersection)
		TRY(selection_intersect(&reading->selection, reading->resources));
	return settings->context ? selection_add_context(&reading->selection, reading->resources) :
				   NULL;
}

static struct tl_error *cut(struct settings *settings)
{
	struct reading *reading = &settings->reading;
	const struct cut_format *format;

	if (!settings->exporting.path)
		return error_usage("name the output with -o; '-o -' is standard output");
	if (settings->width && !settings->around)
		return error_usage("--width needs --around");
	if (settings->around &&
	    (reading->selection_options.begin || reading->selection_options.end))
		return error_usage("--around is a window of its own; leave out --begin and --end");
	TRY(reading_open(reading));
	TRY(cut_format_find(&reading->session, &format));
	if (settings->exporting.options.names_compression && format->target != &dat_cut_target)
		return error_usage("--compression is only for a trace.dat");
	TRY(select_events(settings, format));
	return export_events(reading, &settings->exporting, format->target);
}

static enum exit_status run(const struct invocation *invocation)
{
	struct settings settings = { 0 };
	struct reading *reading = &settings.reading;
	const struct option_group groups[] = {
		{ "Input", input_options, reading },
		{ "Output", destination_options, &settings.exporting },
		{ "Cutting", cut_options, &settings },
		{ "Selection", selection_options, reading },
		{ "Time", time_options, reading },
		{ "Running", run_options, reading },
	};
	struct command_line line = { groups, ARRAY_SIZE(groups), take_operand_input, reading };
	bool helped;
	struct tl_error *error = command_parse(invocation, &line, &helped);

	if (!error && !helped)
		error = cut(&settings);
	return reading_conclude(reading, error);
}

const struct command cut_command = {
	.name = "cut",
	.summary = "Write a small part of a trace, in its own format",
	.operands = "[TRACE] -o OUT",
	.examples = "  tracelathe cut trace.dat --around 25.3 --width 20ms --context -o spike.dat\n"
		    "  tracelathe cut perf.data --comm nginx --begin 50% -o nginx.data\n",
	.run = run,
};
