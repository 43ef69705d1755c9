/* tracelathe report */
#include "analysis/profile.h"
#include "base/items.h"
#include "cli/analyse.h"
#include "cli/check_events.h"
#include "cli/printing.h"
#include "output/listings.h"
#include "output/perf_options.h"
#include "output/style_options.h"

#define AT(member) offsetof(struct settings, member)

struct settings {
	struct reading reading;
	struct report_options report;
	struct listing_options listing;
	const char *style;
	bool check_events, profiles;
	struct profile_options profile;
	/* With trace-cmd's meaning. */
	string_vector tids, comms;
	struct text task_filter;
};

static struct tl_error *take_filter(void *target, const char *argument)
{
	return reading_add_filter(target, argument, true);
}

static const struct option_spec style_options[] = {
	{ 0, "style", "STYLE", "by default TRACELATHE_STYLE, or that of the trace's\nown tool",
	  take_string, AT(style), .choice_at = style_name_at },
	{ 0, "kallsyms", "FILE", "take the kernel's symbols from this file", take_string,
	  AT(reading.open.kallsyms) },
	{ 0 },
};

static const struct option_spec filter_options[] = {
	{ 'F', NULL, "'EVENTS: EXPR'", "keep what matches; after -i, for that file only",
	  take_filter, AT(reading) },
	{ 'v', NULL, NULL, "later filters drop what matches", take_flag,
	  AT(reading.negate_filters) },
	{ 'I', NULL, NULL, "drop events in hard interrupts", take_flag,
	  AT(reading.selection_options.no_hardirq) },
	{ 'S', NULL, NULL, "drop events in soft interrupts", take_flag,
	  AT(reading.selection_options.no_softirq) },
	{ 'T', "filter-test", NULL, "show how the filters are read, and stop", take_flag,
	  AT(listing.filters) },
	{ 0 },
};

static const struct option_spec listing_options[] = {
	{ 'E', NULL, NULL, "the names of the event formats", take_flag, AT(listing.event_names) },
	{ 0, "events", NULL, "the event formats", take_flag, AT(listing.formats) },
	{ 0, "check-events", NULL, "as the command check-events", take_flag, AT(check_events) },
	{ 'f', NULL, NULL, "the kernel's symbols", take_flag, AT(listing.symbols) },
	{ 'P', NULL, NULL, "the trace_printk formats", take_flag, AT(listing.constant_strings) },
	{ 'e', NULL, NULL, "the byte order", take_flag, AT(listing.byte_order) },
	{ 'p', NULL, NULL, "the page size", take_flag, AT(listing.page_size) },
	{ 0, "cpus", NULL, "the CPUs that have events", take_flag, AT(listing.cpus) },
	{ 0, "first-event", NULL, "the same, with each one's first time", take_flag,
	  AT(listing.first_event) },
	{ 0, "last-event", NULL, "the same, with each one's last time", take_flag,
	  AT(listing.last_event) },
	{ 0, "stat", NULL, "the ring buffers' statistics", take_flag, AT(listing.statistics) },
	{ 0, "uname", NULL, "the traced machine", take_flag, AT(listing.machine) },
	{ 0, "version", NULL, "the recorder's version", take_flag, AT(listing.recorder) },
	{ 0 },
};

static const struct option_spec profile_options[] = {
	{ 0, "profile", NULL,
	  "each task's time in system calls, interrupts,\nstates and functions, in place of the "
	  "events",
	  take_flag, AT(profiles) },
	{ 'H', NULL, "HOOK",
	  "also between two events:\nSTART,FIELD[,TASK_FIELD]/STOP,FIELD[,FLAGS]", take_item,
	  AT(profile.hooks) },
	{ 'G', NULL, NULL, "count interrupts apart from the tasks", take_flag,
	  AT(profile.irqs_apart) },
	{ 0, "by-comm", NULL, "join tasks of the same name", take_flag, AT(profile.by_comm) },
	{ 0 },
};

static const struct option_spec refused_options[] = {
	{ 0, "debug", NULL, NULL, take_refused, 0 },
	{ 0 },
};

/* Three long options mean something else in trace-cmd. */
static const struct option_spec trace_cmd_options[] = {
	{ 0, "event", "REGEX", NULL, take_string, AT(listing.format_pattern) },
	{ 0, "pid", "LIST", NULL, take_item, AT(tids) },
	{ 0, "comm", "LIST", NULL, take_item, AT(comms) },
	{ 0 },
};

static void add_task_test(struct text *filter, uint64_t tid)
{
	static const char *const fields[] = { "common_pid", "pid", "next_pid" };

	array_each(field, fields) {
		text_string(filter, filter->size ? "||" : ".*:");
		text_printf(filter, "%s%s==%llu%s", field == fields ? "(" : "", *field,
			    (unsigned long long)tid,
			    field == &fields[ARRAY_SIZE(fields) - 1] ? ")" : "");
	}
}

static void add_named_tasks(struct settings *settings, struct span name)
{
	vector_each(trace, &settings->reading.session.traces) {
		const struct map *names = &(*trace)->saved_names;
		size_t mark = settings->task_filter.size;

		for (size_t i = 0; i < names->capacity; i++) {
			if (names->slots[i].value && span_is(name, names->slots[i].value))
				add_task_test(&settings->task_filter, names->slots[i].key);
		}
		if (settings->task_filter.size == mark)
			findings_notice(&(*trace)->findings, "no task is called '%.*s'",
					SPAN_ARGS(name));
	}
}

/* trace-cmd's --pid and --comm stand for one more -F. */
static struct tl_error *add_task_filter(struct settings *settings)
{
	struct text *filter = &settings->task_filter;
	uint64_t tid;

	if (!settings->tids.count && !settings->comms.count)
		return NULL;
	for (struct items items = items_of(&settings->tids); items_next(&items);) {
		if (!span_take_u64(&items.item, 10, &tid) || items.item.size)
			return error_usage("--pid takes numbers with commas between them");
		add_task_test(filter, tid);
	}
	for (struct items items = items_of(&settings->comms); items_next(&items);)
		add_named_tasks(settings, items.item);
	text_printf(filter, "%s%c", filter->size ? "" : ".*: 0", '\0');
	TRY(text_error(filter));
	struct filter_spec spec = { filter->data, .as_trace_cmd = true, .trace = ALL_TRACES };

	return vector_push(&settings->reading.selection_options.filters, spec) ? NULL :
										 error_no_memory();
}

static struct tl_error *choose_style(const struct settings *settings, const struct style **style)
{
	const char *preset = getenv("TRACELATHE_STYLE");

	if (settings->style || !preset || !*preset)
		return style_find(settings->style ? settings->style :
						    default_style(&settings->reading.session),
				  style);
	struct tl_error *error = style_find(preset, style);

	return error ? error_wrap(error, "TRACELATHE_STYLE") : NULL;
}

static struct tl_error *print(struct settings *settings, const struct sink *sink)
{
	struct reading *reading = &settings->reading;
	CLEANUP(text_free) struct text listing = { 0 };
	const struct style *style;
	bool listed;

	settings->report.perf.symbols.kallsyms = reading->open.kallsyms;
	TRY(reading_open(reading));
	TRY(choose_style(settings, &style));
	if (settings->report.wakeup_latencies && style != &trace_cmd_3_1_style) {
		if (settings->style && style != &trace_cmd_style)
			return error_usage(
				"-w needs a trace-cmd style; or use the command latency");
		style = &trace_cmd_style;
	}
	if (settings->check_events)
		return check_events(reading, settings->report.print.no_plugins, sink);
	TRY(add_task_filter(settings));
	TRY(reading_select(reading));
	settings->listing.filters &= reading->selection_options.filters.count != 0;
	TRY(print_listing(&settings->listing, &reading->selection, settings->report.nanoseconds,
			  &listing, &listed));
	if (listed)
		return sink_flush(sink, &listing);
	if (settings->profiles || settings->profile.hooks.count)
		return analyse_and_print(reading, &profile_analysis,
					 (struct request){ .context = &settings->profile },
					 &(struct table_options){ 0 }, sink);
	if (settings->profile.irqs_apart || settings->profile.by_comm)
		return error_usage("-G and --by-comm need --profile");
	return print_events(reading, style, &settings->report, sink);
}

static enum exit_status run(const struct invocation *invocation)
{
	struct settings settings = { .reading.open.time.merges_any = true };
	const struct option_group groups[] = {
		{ NULL, trace_cmd_options, &settings },
		{ "Input", input_options, &settings.reading },
		{ "Selection", selection_options, &settings.reading },
		{ "trace-cmd's filters", filter_options, &settings },
		{ "Style", style_options, &settings },
		{ "Layout", layout_options, &settings.report },
		{ "For the perf style", perf_style_options, &settings.report.perf },
		{ "Babeltrace's layout", babeltrace_options, &settings.report.babeltrace },
		{ "Time", time_options, &settings.reading },
		{ "Print instead of the events", listing_options, &settings },
		{ "Profile", profile_options, &settings },
		{ "Running", run_options, &settings.reading },
		{ NULL, refused_options, &settings },
	};
	size_t skipped = !invocation->as_trace_cmd;
	struct command_line line = { groups + skipped, ARRAY_SIZE(groups) - skipped,
				     take_operand_input, &settings.reading };
	bool helped;
	struct tl_error *error = command_parse(invocation, &line, &helped);

	if (!error && !helped)
		error = print(&settings, &invocation->out);
	enum exit_status status = reading_conclude(&settings.reading, error);

	report_options_free(&settings.report);
	vector_free(&settings.profile.hooks);
	vector_free(&settings.tids);
	vector_free(&settings.comms);
	text_free(&settings.task_filter);
	return status;
}

const struct command report_command = {
	.name = "report",
	.summary = "Print traces as one text in time order",
	.description =
		"Prints the events of all traces in time order. By default the text is that of\n"
		"the trace's own tool: trace-cmd, perf or Babeltrace. With no trace named it\n"
		"reads trace.dat, or else perf.data; a folder is searched for CTF traces. It\n"
		"takes the flags of 'trace-cmd report', and still prints all that is intact in\n"
		"a damaged file.\n",
	.see_also = "script babeltrace info reading.md compatibility.md",
	.operands = "[TRACE]...",
	.examples = "  tracelathe report trace.dat\n"
		    "  tracelathe report --event 'sched:*' --begin -100ms trace.dat\n"
		    "  tracelathe report --filter 'kmalloc: bytes_req > 4096' --comm gcc\n"
		    "  tracelathe report -i host.dat -i guest.dat\n",
	.run = run,
};
