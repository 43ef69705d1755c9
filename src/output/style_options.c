#include "output/style_options.h"

#include "output/plugin_options.h"

#define AT(member) offsetof(struct report_options, member)
#define IN_LAYOUT(member) offsetof(struct babeltrace_options, member)

const struct option_spec layout_options[] = {
	{ 't', NULL, NULL, "show nanoseconds", take_flag, AT(nanoseconds) },
	{ 'l', NULL, NULL, "use the latency layout", take_flag, AT(latency_layout) },
	{ 'w', NULL, NULL, "show wake-up latencies; see also the command latency", take_flag,
	  AT(wakeup_latencies) },
	{ 'R', NULL, NULL, "show bare fields", take_flag, AT(print.raw) },
	{ 'r', NULL, "REGEX", "show bare fields for these events", take_item,
	  AT(print.raw_events) },
	{ 'N', NULL, NULL, "use the events' own formats, not the short ones", take_flag,
	  AT(print.no_plugins) },
	{ 'n', NULL, "REGEX", "the same for these events", take_item, AT(print.plain_events) },
	{ 'L', NULL, NULL, "the same for all but function graphs", take_flag,
	  AT(print.only_graph_plugin) },
	{ 'O', NULL, "OPTION", PLUGIN_OPTIONS_HELP, take_plugin_option, AT(print.switches) },
	{ 0, "ts-diff", NULL, "show the time since the line before", take_flag,
	  AT(time_differences) },
	{ 0, "align-ts", NULL, "count time from the first event", take_flag, AT(align_times) },
	{ 0, "ts-check", NULL, "say where a CPU's time goes backward", take_flag, AT(check_order) },
	{ 0, "boundary", NULL, "mark where ring-buffer pages start", take_flag,
	  AT(page_boundaries) },
	{ 0 },
};

/* Times are printed and parsed in the local zone, so one switch serves both. */
static struct tl_error *take_gmt(void *target, const char *argument)
{
	(void)target;
	(void)argument;
	return setenv("TZ", "UTC0", true) ? error_no_memory() : NULL;
}

static struct tl_error *take_color(void *target, const char *argument)
{
	(void)target;
	if (!strcmp(argument, "never") || !strcmp(argument, "auto"))
		return NULL;
	return error_usage("tracelathe does not support '%s'", argument);
}

const struct option_spec babeltrace_options[] = {
	{ 0, "clock-cycles", NULL, "show times in cycles", take_flag, IN_LAYOUT(cycles) },
	{ 0, "clock-seconds", NULL, "show times in seconds", take_flag, IN_LAYOUT(seconds) },
	{ 0, "clock-date", NULL, "show the date too", take_flag, IN_LAYOUT(date) },
	{ 0, "clock-gmt", NULL, "show and read times of day in UTC", take_gmt, 0 },
	{ 0, "no-delta", NULL, "leave out the time since the line before", take_flag,
	  IN_LAYOUT(no_delta) },
	{ 0, "names", "LIST", "name these values: payload, context, scope,\nheader, all or none",
	  take_item, IN_LAYOUT(names), .choices = "payload context scope header all none" },
	{ 0, "fields", "LIST",
	  "show trace, trace:hostname, trace:domain,\ntrace:procname, trace:vpid, loglevel, emf or "
	  "all",
	  take_item, IN_LAYOUT(fields) },
	{ 0, "color", "WHEN", NULL, take_color, 0 },
	{ 0 },
};

void report_options_free(struct report_options *options)
{
	vector_free(&options->print.raw_events);
	vector_free(&options->print.plain_events);
	babeltrace_options_free(&options->babeltrace);
}
