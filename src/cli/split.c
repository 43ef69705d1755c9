/* tracelathe split, with the command line of trace-cmd split. */
#include "output/split.h"

#include "cli/exporting.h"
#include "formats/tracedat/tracedat.h"

/* An instance to keep. The top one's name is "". */
struct kept_instance {
	const char *name, *new_name;
};

struct settings {
	struct reading reading;
	struct exporting exporting;
	struct split split;
	VECTOR(struct kept_instance) kept;
	unsigned time_count;
};

#define AT(member) offsetof(struct settings, member)

static struct tl_error *take_length(struct split *split, const char *argument, enum split_unit unit,
				    uint64_t scale)
{
	if (split->unit)
		return error_usage("only one of -s, -m, -u, -e and -p can be given");
	split->unit = unit;
	TRY(take_positive(&split->length, argument));
	if (__builtin_mul_overflow(split->length, scale, &split->length))
		split->length = UINT64_MAX;
	return NULL;
}

static struct tl_error *take_seconds(void *split, const char *argument)
{
	return take_length(split, argument, SPLIT_TIME, NS_PER_SECOND);
}

static struct tl_error *take_milliseconds(void *split, const char *argument)
{
	return take_length(split, argument, SPLIT_TIME, NS_PER_MS);
}

static struct tl_error *take_microseconds(void *split, const char *argument)
{
	return take_length(split, argument, SPLIT_TIME, NS_PER_US);
}

static struct tl_error *take_events(void *split, const char *argument)
{
	return take_length(split, argument, SPLIT_EVENTS, 1);
}

static struct tl_error *take_pages(void *split, const char *argument)
{
	return take_length(split, argument, SPLIT_PAGES, 1);
}

static struct tl_error *take_instance(void *target, const char *argument)
{
	struct settings *settings = target;
	const char *name = argument ? argument : "";

	if (!vector_push(&settings->kept, ((struct kept_instance){ name, name })))
		return error_no_memory();
	return take_item(&settings->reading.selection_options.instances, *name ? name : "top");
}

/* -t has no argument and follows -B; -b has one and follows --top. */
static struct tl_error *take_new_name(void *target, const char *argument)
{
	struct settings *settings = target;

	if (!settings->kept.count || !*vector_last(&settings->kept)->name != (argument != NULL))
		return error_usage("it must follow %s", argument ? "--top" : "-B");
	vector_last(&settings->kept)->new_name = argument ? argument : "";
	return NULL;
}

/* trace-cmd takes 0 for an open end. */
static struct tl_error *take_time(void *target, const char *argument)
{
	struct settings *settings = target;
	struct selection_options *options = &settings->reading.selection_options;

	if (settings->time_count == 2)
		return error_usage("'%s' follows the start and the end; name the trace with -i",
				   argument);
	if (argument[strspn(argument, "0.")])
		*(settings->time_count ? &options->end : &options->begin) = argument;
	settings->time_count++;
	return NULL;
}

static const struct option_spec split_options[] = {
	{ 'o', "output", "OUT", "the file to write (default: the input's name and .1)", take_string,
	  AT(exporting.path) },
	{ 's', NULL, "N", "end a piece after N seconds", take_seconds, AT(split) },
	{ 'm', NULL, "N", "after N milliseconds", take_milliseconds, AT(split) },
	{ 'u', NULL, "N", "after N microseconds", take_microseconds, AT(split) },
	{ 'e', NULL, "N", "after N events of each instance", take_events, AT(split) },
	{ 'p', NULL, "N", "after N pages of each CPU", take_pages, AT(split) },
	{ 'c', NULL, NULL, "measure each CPU on its own", take_flag, AT(split.per_cpu) },
	{ 'r', NULL, NULL, "go on with more pieces: OUT.0001, OUT.0002 and so on", take_flag,
	  AT(split.repeats) },
	{ 'C', NULL, "CPU", "keep only this CPU", take_item, AT(reading.selection_options.cpus) },
	{ 'B', NULL, "NAME", "keep this instance (default: all)", take_instance, 0 },
	{ 't', NULL, NULL, "make that instance the top one", take_new_name, 0 },
	{ 0, "top", NULL, "keep the top instance", take_instance, 0 },
	{ 'b', NULL, "NAME", "give the top instance this name", take_new_name, 0 },
	{ 0 },
};

static struct tl_error *name_instances(const struct settings *settings, const struct trace *trace,
				       const char **names)
{
	vector_each(instance, &trace->instances) {
		const char **name = &names[(*instance)->index];

		*name = settings->kept.count ? NULL : (*instance)->name;
		vector_each(kept, &settings->kept)
			*name = strcmp(kept->name, (*instance)->name) != 0 ? *name : kept->new_name;
		if (*name && (*instance)->is_text)
			return error_failed(
				"%s holds a latency tracer's text, which cannot be split",
				trace->input.path);
		for (const char **earlier = names; *name && earlier < name; earlier++) {
			if (*earlier && !strcmp(*earlier, *name))
				return error_usage("two instances would be called '%s'",
						   **name ? *name : "top");
		}
	}
	return NULL;
}

static struct tl_error *write_pieces(struct settings *settings)
{
	struct reading *reading = &settings->reading;
	struct exporting *exporting = &settings->exporting;
	const char *input = reading->inputs.items[0].path;
	const char *base = exporting->path ? exporting->path : input;

	exporting->options.split = &settings->split;
	for (size_t piece = 1; piece <= settings->split.piece_count; piece++) {
		if (settings->split.repeats)
			exporting->path = arena_printf(&reading->arena, "%s.%04zu", base, piece);
		else if (!exporting->path || (!strcmp(base, input) && strcmp(base, "-") != 0))
			exporting->path = arena_printf(&reading->arena, "%s.1", base);
		if (!exporting->path)
			return error_no_memory();
		TRY(export_events(reading, exporting, &split_target));
	}
	return NULL;
}

static struct tl_error *split(struct settings *settings)
{
	struct reading *reading = &settings->reading;

	TRY(reading_open(reading));
	const struct trace *trace = reading->session.traces.items[0];

	if (reading->session.traces.count > 1 || trace->format != &tracedat_format)
		return error_failed(
			"split takes one trace.dat; 'tracelathe cut' takes other formats");
	const char **names = arena_array(&reading->arena, const char *, trace->instances.count + 1);

	if (!(settings->split.names = names))
		return error_no_memory();
	TRY(reading_select(reading));
	TRY(selection_check_window(&reading->selection));
	TRY(name_instances(settings, trace, names));
	TRY(split_gather(&settings->split, &reading->selection, reading->resources));
	return write_pieces(settings);
}

static enum exit_status run(const struct invocation *invocation)
{
	struct settings settings = { 0 };
	struct reading *reading = &settings.reading;
	const struct option_group groups[] = {
		{ "Input", input_options, reading },
		{ "Splitting", split_options, &settings },
		{ "Selection", selection_options, reading },
		{ "Running", run_options, reading },
	};
	struct command_line line = { groups, ARRAY_SIZE(groups), take_time, &settings };
	bool helped;
	struct tl_error *error = command_parse(invocation, &line, &helped);

	if (!error && !helped)
		error = split(&settings);
	split_free(&settings.split);
	vector_free(&settings.kept);
	return reading_conclude(reading, error);
}

const struct command split_command = {
	.name = "split",
	.summary = "Cut a trace.dat into pieces, with the flags of trace-cmd split",
	.description =
		"Writes the events between START and END, in seconds, into a new trace.dat. A\n"
		"limit of time, events or pages ends that piece early, and -r goes on with\n"
		"further pieces.\n",
	.see_also = "cut cut.md",
	.operands = "[START [END]]",
	.examples = "  tracelathe split -i trace.dat -o spike.dat 25.29 25.31\n"
		    "  tracelathe split -i trace.dat -r -e 100000 -o part\n",
	.run = run,
};
