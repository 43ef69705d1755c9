#include "formats/ftrace_text/ftrace_text.h"

#include "formats/ftrace_text/index.h"
#include "formats/ftrace_text/reader.h"
#include "formats/ftrace_text/survey.h"

static bool recognise(struct span head)
{
	/* Whatever damage follows. */
	if (span_starts(head, "# tracer: "))
		return true;
	for (size_t i = 0; i < head.size; i++) {
		if ((unsigned char)head.data[i] < '\t')
			return false;
	}
	return true;
}

static struct tl_error *open_file(struct input input, const struct open_options *options,
				  struct trace **trace)
{
	struct text_file *file = calloc(1, sizeof(*file));

	if (!file) {
		input_close(&input);
		return error_no_memory();
	}
	*trace = &file->trace;
	trace_init(*trace, &ftrace_text_format, input);
	tracing_data_init(&file->tracing, *trace, false, sizeof(uint64_t));
	file->tracing.loaded[TABLE_KALLSYMS] = file->tracing.loaded[TABLE_PRINTK] = true;
	if (!options->time.raw)
		file->time = options->time;
	TRY(survey_text(file, options));
	TRY(tracing_finish(&file->tracing));
	/* It can name the functions only if the text names none. */
	if (options->kallsyms && !file->functions.meanings.count)
		return tracing_use_kallsyms(&file->tracing, options->kallsyms);
	return NULL;
}

static void close_file(struct trace *trace)
{
	struct text_file *file = text_file_of(trace);

	vector_each(class, &trace->classes) {
		if (!(*class)->is_tracepoint)
			vector_free(&container_of(*class, struct text_class, class)->columns);
	}
	text_index_free(file);
	name_table_free(&file->events);
	name_table_free(&file->functions);
	name_table_free(&file->instances);
	intern_free(&file->task_names);
	vector_free(&file->hints);
	vector_free(&file->gaps);
	map_free(&file->first_tasks);
	tracing_data_free(&file->tracing);
}

static struct span source_of(const struct event *event)
{
	const struct text_record *record = event->detail;

	return record->shares_line && !(event->flags & EVENT_AFTER_GAP) ? SPAN("") : record->source;
}

static struct tl_error *find_gaps(const struct stream *stream, gap_vector *gaps)
{
	vector_each(gap, &text_file_of(stream->instance->trace)->gaps)
		TRY(gaps_add(gaps, gap->cpu, gap->span.first, gap->span.last));
	return NULL;
}

const struct trace_format ftrace_text_format = {
	.name = "ftrace text",
	.style = "original",
	.merges_as_stored = true,
	.recognise = recognise,
	.open = open_file,
	.close = close_file,
	.reader_size = sizeof(struct text_reader),
	.seek = text_reader_seek,
	.read = text_reader_read,
	.save = text_reader_save,
	.restore = text_reader_restore,
	.find_gaps = find_gaps,
	.release = text_reader_release,
	.print_payload = text_print_payload,
	.print_as_kernel = text_print_as_kernel,
	.source_of = source_of,
};
