/* The lines of a trace that is itself a text, as they stand in the file. */
#include "output/style.h"

static struct tl_error *print_batch(const struct job *job, void *worker, const struct batch *batch,
				    struct text *out)
{
	(void)job;
	(void)worker;
	for (const struct event *event = batch->events; event < batch->events + batch->count;
	     event++) {
		struct span source = event->class->trace->format->source_of(event);

		text_span(out, source);
		if (source.size)
			text_char(out, '\n');
	}
	return NULL;
}

static bool changes_layout(const struct report_options *options)
{
	const struct print_options *print = &options->print;

	return options->nanoseconds || options->latency_layout || options->time_differences ||
	       options->align_times || print->raw || print->raw_events.count || print->no_plugins ||
	       print->plain_events.count ||
	       memcmp(&print->switches, &(struct print_switches){ 0 }, sizeof(print->switches)) !=
		       0;
}

static struct tl_error *print_report(struct report *report)
{
	const struct selection *selection = report->selection;
	const struct trace *trace = selection->session->traces.items[0];
	const struct style *style = &trace_cmd_style;
	struct job job = {
		.annotate = { selection->needs_names ? NAMING_LEARNED : NAMING_SAVED,
			      .check_order = report->options->check_order },
		.process = print_batch,
		.sink = report->sink,
	};

	if (selection->session->traces.count > 1)
		return style->print(report);
	if (!trace->heading || changes_layout(report->options)) {
		TRY(style_find(trace->tool_style ? trace->tool_style : trace->format->style,
			       &style));
		return style->print(report);
	}
	TRY(sink_write(report->sink, span_of(trace->heading)));
	TRY(report_run(report, &job));
	report->losses = job.losses;
	return NULL;
}

const struct style original_style = { "original", print_report };
