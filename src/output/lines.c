#include "output/lines.h"

#include <stdio.h>

#define COUNT_COLUMNS 12

struct tl_error *line_job_init(struct line_job *lines, struct report *report, enum dialect dialect)
{
	const struct selection *selection = report->selection;
	const struct session *session = selection->session;
	struct time_span span;

	lines->report = report;
	lines->print = report->options->print;
	lines->print.dialect = dialect;
	lines->printers = calloc(session->traces.count, sizeof(*lines->printers));
	lines->without_plugins = calloc(session->class_count + 1, sizeof(*lines->without_plugins));
	if (!lines->printers || !lines->without_plugins)
		return error_no_memory();
	vector_each(trace, &session->traces) {
		struct printer *printer = &lines->printers[lines->printer_count++];

		TRY(printer_init(printer, *trace, &lines->print));
		vector_each(class, &(*trace)->classes)
			lines->without_plugins[(*class)->number] =
				!printer_uses_plugins(printer, *class);
	}
	lines->job.worker_size = sizeof(struct line_worker);
	lines->job.sink = report->sink;
	lines->job.annotate.ignored = lines->without_plugins;
	lines->job.annotate.check_order = report->options->check_order;
	if (report->options->align_times) {
		TRY(session_span(session, selection->instances, &span));
		lines->origin = span.first;
	}
	return NULL;
}

void line_job_free(struct line_job *lines)
{
	for (size_t i = 0; i < lines->printer_count; i++)
		printer_free(&lines->printers[i]);
	free(lines->printers);
	free(lines->without_plugins);
}

static struct tl_error *copy_latency_text(const struct line_job *lines,
					  const struct instance *instance)
{
	const struct selection *selection = lines->report->selection;
	struct trace *trace = instance->trace;

	if (selection->tests_events || selection->has_window)
		findings_notice(&trace->findings, "a latency tracer's text is printed whole: the "
						  "selection does not apply to it");
	TRY(trace->format->copy_text(instance, lines->job.sink));
	return lines->print.dialect & DIALECTS_KERNEL ? NULL :
							sink_write(lines->job.sink, SPAN("\n"));
}

struct tl_error *line_job_run(struct line_job *lines, struct text *heading)
{
	struct report *report = lines->report;

	TRY(sink_flush(report->sink, heading));
	vector_each(trace, &report->selection->session->traces) {
		vector_each(instance, &(*trace)->instances) {
			if ((*instance)->is_text)
				TRY(copy_latency_text(lines, *instance));
		}
	}
	TRY(report_run(report, &lines->job));
	report->losses = lines->job.losses;
	return NULL;
}

static void print_fields(const struct event *event, struct text *out)
{
	const char *separator = "";

	for (size_t i = 0; i < event->class->field_count; i++) {
		const struct field *field = &event->class->fields[i];

		if (field->is_common)
			continue;
		text_string(out, separator);
		text_string(out, field->name);
		text_char(out, '=');
		field_print(field, event, out);
		separator = " ";
	}
}

void line_print_other_event(struct print_context *context)
{
	const struct event *event = context->input.event;
	const struct trace_format *format = event->class->trace->format;
	size_t mark = context->out->size;

	if (prints_as_kernel(context) && format->print_as_kernel &&
	    format->print_as_kernel(event, context->out)) {
		text_char(context->out, '\n');
		return;
	}
	if (!context->options->no_name) {
		text_string(context->out, event->class->name);
		text_string(context->out, ": ");
		text_pad_right(context->out, mark,
			       prints_as_kernel(context) ? 0 : TRACE_CMD_NAME_COLUMNS);
	}
	(format->print_payload ? format->print_payload : print_fields)(event, context->out);
	if (prints_as_kernel(context))
		text_char(context->out, '\n');
}

void line_head_fill(const struct line_job *lines, struct line_worker *worker,
		    struct print_context *context)
{
	const struct event *event = context->input.event;
	const char *name = context->note->name;
	struct line_head *head = &worker->heads[line_head_index(event)];
	struct memo_key key = { name ? (const void *)name : lines,
				(uint64_t)(uint32_t)event->tid << 16 | (uint16_t)event->cpu,
				event->stream->index };
	size_t mark = context->out->size;

	if (!memo_recall(context->memo, key, context->out)) {
		lines->print_head(lines, event, shown_name(name), context->out);
		memo_keep(context->memo, key, text_since(context->out, mark));
	}
	struct span text = text_since(context->out, mark);

	if (text.size > HEAD_ROOM)
		return;
	*head = (struct line_head){ event->stream, name, event->tid, event->cpu,
				    (uint8_t)text.size };
	memcpy(head->text, text.data, text.size);
}

uint32_t second_cache_fill(struct second_cache *cache, int64_t time, bool nanoseconds)
{
	uint64_t rounding = nanoseconds || cache->truncates ? 0 : NS_PER_US / 2;
	uint64_t magnitude = (time < 0 ? -(uint64_t)time : (uint64_t)time) + rounding;
	char seconds[DIGITS_ROOM] = "-";

	*put_unsigned(seconds + (time < 0), magnitude / NS_PER_SECOND) = '\0';
	cache->size = (size_t)snprintf(cache->text, sizeof(cache->text), "%5.12s.", seconds);
	cache->start = magnitude - magnitude % NS_PER_SECOND - rounding;
	/* Before zero the fraction counts down, so nothing can be reused. */
	cache->length = time < 0 ? 0 : NS_PER_SECOND;
	return (uint32_t)(magnitude % NS_PER_SECOND);
}

char *put_count(char *at, int64_t count)
{
	char digits[DIGITS_ROOM];
	size_t size = (size_t)(put_signed(digits, count) - digits);

	memset(at, ' ', COUNT_COLUMNS);
	at += size < COUNT_COLUMNS ? COUNT_COLUMNS - size : 0;
	memcpy(at, digits, sizeof(digits));
	return at + size;
}

void line_job_show_depths(struct line_job *lines)
{
	static const char digits[] = ".123456789abcdef";

	for (unsigned count = 0; count < ARRAY_SIZE(lines->depths); count++)
		lines->depths[count] =
			(struct flag_text){ { digits[count & 0xf], digits[count >> 4] }, 2 };
}
