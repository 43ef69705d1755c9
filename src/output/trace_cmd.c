#include "output/trace_cmd.h"

#include <stdio.h>

#include "base/wide.h"
#include <inttypes.h>

#include "engine/wakeup_timer.h"

#define US_PER_SECOND (NS_PER_SECOND / NS_PER_US)
#define DIFFERENCE_COLUMNS 8

struct trace_cmd_job {
	struct line_job lines;

	size_t label_width; /* of the longest file or instance name in front of lines; 0 for none */
};

static size_t longest_file_name(const struct session *session)
{
	size_t longest = 0;

	vector_each(trace, &session->traces)
		longest = MAX(longest, strlen(trace_short_name(*trace)));
	return session->traces.count > 1 ? longest : 0;
}

void trace_cmd_print_cpus(const struct session *session, const struct trace *trace,
			  struct text *out)
{
	size_t width = longest_file_name(session);

	/* trace-cmd measures a file's instances only after it has printed that file's line. */
	for (size_t i = 0; i < trace->index; i++) {
		vector_each(instance, &session->traces.items[i]->instances)
			width = MAX(width, strlen((*instance)->name));
	}
	if (width)
		text_printf(out, "%*s: ", (int)width, trace_short_name(trace));
	text_printf(out, "cpus=%u\n", trace->cpu_count);
}

static void print_label(const struct trace_cmd_job *job, const struct instance *instance,
			struct text *out)
{
	bool several = job->lines.report->selection->session->traces.count > 1;
	const char *label =
		*instance->name || !several ? instance->name : trace_short_name(instance->trace);

	if (job->label_width)
		text_printf(out, "%*s%c ", (int)job->label_width, label, *label ? ':' : ' ');
}

void trace_cmd_set_flag_texts(struct line_job *lines, const struct report_options *options)
{
	for (unsigned flags = 0; flags < ARRAY_SIZE(lines->irq_flags); flags++) {
		struct flag_text *entry = &lines->irq_flags[flags];
		bool hard = flags & IRQ_FLAG_HARDIRQ, soft = flags & IRQ_FLAG_SOFTIRQ;
		char *at = entry->text;

		if (options->print.raw) {
			at += snprintf(at, sizeof(entry->text), "-0x%x", flags);
		} else {
			*at = ' ';
			at += !options->latency_layout;
			*at++ = flags & IRQ_FLAG_IRQS_OFF     ? 'd' :
				flags & IRQ_FLAG_LAZY_RESCHED ? 'X' :
								'.';
			*at++ = flags & IRQ_FLAG_NEED_RESCHED ? 'N' : '.';
			*at++ = ".shH"[2 * hard + soft];
		}
		entry->size = (uint8_t)(at - entry->text);
	}
	if (!options->print.raw)
		line_job_show_depths(lines);
}

static void print_head(const struct line_job *lines, const struct event *event, const char *name,
		       struct text *out)
{
	print_label(container_of(lines, const struct trace_cmd_job, lines), event->stream->instance,
		    out);
	if (lines->report->options->latency_layout)
		text_printf(out, "%8.8s-%-5d %3d", name, event->tid, event->cpu);
	else
		text_printf(out, "%16s-%-5d [%03d]", name, event->tid, event->cpu);
}

/* Nanoseconds, or microseconds, rounded. */
static int64_t shown_time(int64_t time, bool nanoseconds)
{
	return nanoseconds ? time : add_saturating(time, NS_PER_US / 2) / NS_PER_US;
}

static int64_t aligned(const struct trace_cmd_job *job, int64_t time)
{
	return (int64_t)((uint64_t)time - (uint64_t)job->lines.origin);
}

static void print_difference(const struct trace_cmd_job *job, const struct event *event,
			     const int64_t *previous, struct text *out)
{
	bool exact = job->lines.report->options->nanoseconds ||
		     event->stream->instance->clock.unit == UNIT_COUNTS;
	size_t mark = out->size;

	if (previous) {
		text_string(out, "(+");
		text_signed(out, (int64_t)((uint64_t)shown_time(aligned(job, event->time), exact) -
					   (uint64_t)shown_time(aligned(job, *previous), exact)));
		text_char(out, ')');
	}
	text_pad_right(out, mark, DIFFERENCE_COLUMNS);
	text_char(out, ' ');
}

void trace_cmd_print_dropped(const struct event *event, struct text *out)
{
	uint64_t count = event_part(event, PART_COUNT);

	text_char(out, '[');
	if (count)
		text_unsigned(out, count);
	text_string(out, count ? " EVENTS DROPPED]" : "EVENTS DROPPED]");
}

static void print_loss(const struct trace_cmd_job *job, const struct event *event, struct text *out)
{
	print_label(job, event->stream->instance, out);
	text_printf(out, "CPU:%d ", event->cpu);
	trace_cmd_print_dropped(event, out);
	text_char(out, '\n');
}

static void print_latency(const char *label, uint64_t latency, struct text *out)
{
	text_printf(out, "%s%" PRIu64 ".%03u usecs", label, latency / NS_PER_US,
		    (unsigned)(latency % NS_PER_US));
}

static void print_wakeup_case(const struct trace_cmd_job *job, const char *label,
			      struct wakeup_case extreme, struct text *out)
{
	uint64_t microseconds = ((uint64_t)aligned(job, extreme.time) + NS_PER_US / 2) / NS_PER_US;

	print_latency(label, extreme.latency, out);
	text_printf(out, " at timestamp: %" PRIu64 ".%06u\n", microseconds / US_PER_SECOND,
		    (unsigned)(microseconds % US_PER_SECOND));
}

static void print_wakeup_totals(const struct trace_cmd_job *job, const char *title,
				const struct wakeup_totals *totals, struct text *out)
{
	if (!totals->count)
		return;
	text_string(out, title);
	print_latency("\nAverage wakeup latency: ", totals->sum / totals->count, out);
	print_wakeup_case(job, "\nMaximum Latency: ", totals->longest, out);
	print_wakeup_case(job, "Minimum Latency: ", totals->shortest, out);
	text_char(out, '\n');
}

static ALWAYS_INLINE void print_line(const struct trace_cmd_job *job, struct line_worker *worker,
				     struct print_context *context, const int64_t *previous)
{
	const struct report_options *options = job->lines.report->options;
	const struct event *event = context->input.event;

	struct text *out = context->out;

	if (unlikely(options->page_boundaries) && event->flags & EVENT_STARTS_PAGE) {
		print_label(job, event->stream->instance, out);
		text_printf(out, "CPU:%d [SUBBUFFER START]\n", event->cpu);
	}
	char *at = line_start(&job->lines, worker, context);

	if (unlikely(event->class->parts[PART_MIGRATE_DISABLE]) && job->lines.depths[0].size)
		at = put_unsigned(at, event_part(event, PART_MIGRATE_DISABLE));
	*at = ' ';
	if (likely(event->stream->instance->clock.unit == UNIT_NANOSECONDS))
		at = put_seconds(at + 1, &worker->second, aligned(job, event->time),
				 options->nanoseconds);
	else
		at = put_count(at, aligned(job, event->time));
	at[0] = ':';
	at[1] = ' ';
	text_commit(out, at + 2);
	if (unlikely(options->time_differences))
		print_difference(job, event, previous, out);
	line_print_event(&job->lines, context);
	text_chomp(out, 0);
	if (unlikely(options->wakeup_latencies) && event->class->role == ROLE_SWITCH &&
	    context->note->has_result)
		print_latency(" Latency: ", context->note->duration, out);
	text_char(out, '\n');
}

static struct tl_error *print_batch(const struct job *base, void *worker, const struct batch *batch,
				    struct text *out)
{
	const struct trace_cmd_job *job = container_of(base, const struct trace_cmd_job, lines.job);
	struct print_context context = line_context(&job->lines, worker, out);
	const int64_t *previous = batch->has_previous ? &batch->previous_time : NULL;

	for (size_t i = 0; i < batch->count; i++) {
		const struct event *event = &batch->events[i];

		if (unlikely(event->class->role == ROLE_LOSS)) {
			print_loss(job, event, out);
			continue;
		}
		context.input.event = event;
		context.note = &batch->notes[i];
		print_line(job, worker, &context, previous);
		previous = &event->time;
		TRY(pipeline_limit_text(out));
	}
	return NULL;
}

static struct tl_error *print_report(struct report *report, enum dialect dialect)
{
	const struct session *session = report->selection->session;
	CLEANUP(text_free) struct text heading = { 0 };
	CLEANUP(wakeup_timer_free) struct wakeup_timer wakeups = { 0 };
	struct trace_cmd_job job = {
		.lines.job.process = print_batch,
		.lines.job.annotate = { NAMING_LEARNED, FOLD_IN_INSTANCE,
					.guess_depths =
						!report->options->print.switches.no_indent },
		.lines.print_head = print_head,
		.label_width = longest_file_name(session),
	};

	if (report->options->wakeup_latencies)
		job.lines.job.annotate.wakeups = &wakeups;
	if (dialect == DIALECT_TRACE_CMD || report->options->latency_layout)
		trace_cmd_set_flag_texts(&job.lines, report->options);
	vector_each(trace, &session->traces) {
		if (!report->options->omits_cpu_count)
			trace_cmd_print_cpus(session, *trace, &heading);
		vector_each(instance, &(*trace)->instances)
			job.label_width = MAX(job.label_width, strlen((*instance)->name));
	}
	struct tl_error *error = line_job_init(&job.lines, report, dialect);

	if (!error)
		error = line_job_run(&job.lines, &heading);
	line_job_free(&job.lines);
	TRY(error);
	print_wakeup_totals(&job, "", &wakeups.all, &heading);
	print_wakeup_totals(&job, "RT task timings:\n", &wakeups.real_time, &heading);
	return sink_flush(report->sink, &heading);
}

static struct tl_error *print_as_3_3(struct report *report)
{
	return print_report(report, DIALECT_TRACE_CMD);
}

static struct tl_error *print_as_3_1(struct report *report)
{
	return print_report(report, DIALECT_TRACE_CMD_3_1);
}

const struct style trace_cmd_style = { "trace-cmd", print_as_3_3 };
const struct style trace_cmd_3_1_style = { "trace-cmd-3.1", print_as_3_1 };
