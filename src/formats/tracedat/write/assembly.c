/* Shows an assembly to the writer as an open trace.dat whose pages lie in other files. */
#include "formats/tracedat/write/parts.h"

struct tl_error *assembly_add_option(struct dat_assembly *assembly, enum option_id id,
				     struct span payload)
{
	struct dat_option option = { id,
				     { arena_string(&assembly->arena, payload), payload.size } };

	return option.payload.data && vector_push(&assembly->options, option) ? NULL :
										error_no_memory();
}

struct tl_error *assembly_add_buffer(struct dat_assembly *assembly, const char *name,
				     const char *clock, uint32_t page_size,
				     struct dat_buffer **added)
{
	struct dat_buffer *buffer = NULL;

	vector_each(known, &assembly->buffers) {
		if (!strcmp((*known)->name, name))
			buffer = *known;
	}
	if (!buffer && (!(buffer = arena_new(&assembly->arena, struct dat_buffer)) ||
			!(buffer->name = arena_string(&assembly->arena, span_of(name))) ||
			!vector_push(&assembly->buffers, buffer)))
		return error_no_memory();
	buffer->page_size = page_size;
	buffer->clock = arena_string(&assembly->arena, span_of(clock));
	*added = buffer;
	return buffer->clock ? NULL : error_no_memory();
}

static struct tl_error *load_tables(struct dat_assembly *assembly, const struct tracedat *file)
{
	CLEANUP(byte_vector_free) byte_vector body = { 0 };

	for (enum option_id id = OPTION_HEADER_INFO; id <= OPTION_CMDLINES; id++) {
		const struct section *section = section_find(file, id);
		struct text *table = assembly_table(assembly, id);

		if (!section && id == OPTION_HEADER_INFO)
			return error_damaged("it does not describe the ring buffer");
		if (!section)
			continue;
		TRY(section_load(file, section, &body));
		table->size = 0;
		text_span(table, bytes_span(&body));
		TRY(text_error(table));
	}
	return NULL;
}

struct tl_error *assembly_load(struct dat_assembly *assembly, struct input input)
{
	CLEANUP(close_trace) struct trace *trace = NULL;
	char head[FORMAT_HEAD_SIZE];
	size_t got;
	struct tl_error *error = input_read(&input, 0, head, sizeof(head), &got);

	if (error || !tracedat_format.recognise((struct span){ head, got })) {
		input_close(&input);
		return error ? error : error_new(ERROR_FOREIGN, "it is no trace.dat");
	}
	TRY(tracedat_format.open(input, &(struct open_options){ 0 }, &trace));
	const struct tracedat *file = tracedat_of(trace);

	assembly->swap = file->swap;
	assembly->user_long_size = file->user_long_size;
	assembly->page_size = file->page_size;
	assembly->cpu_count = trace->cpu_count;
	vector_each(option, &file->options)
		TRY(assembly_add_option(assembly, option->id, option->payload));
	vector_each(instance, &trace->instances) {
		struct dat_buffer *buffer;

		TRY(assembly_add_buffer(assembly, (*instance)->name, (*instance)->clock.name,
					buffer_of(*instance)->page_size, &buffer));
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an error is never NULL */
		buffer->is_text = (*instance)->is_text;
	}
	return load_tables(assembly, file);
}

struct tl_error *assembly_check(const struct dat_assembly *assembly, unsigned version)
{
	if (version > 6)
		return NULL;
	vector_each(buffer, &assembly->buffers) {
		if ((*buffer)->is_text && (assembly->buffers.count > 1 || *(*buffer)->name))
			return error_usage("version 6 holds a latency text only as its one, top "
					   "instance; write version 7");
		if ((*buffer)->page_size != assembly->buffers.items[0]->page_size)
			return error_usage("version 6 has one size of sub-buffers for all "
					   "instances; write version 7");
	}
	return NULL;
}

struct tl_error *assembly_describe(const struct dat_assembly *assembly, struct trace **trace)
{
	struct tracedat *file = calloc(1, sizeof(*file));
	struct cursor headers = cursor_over(text_since(&assembly->tables[0], 0), assembly->swap);

	if (!file)
		return error_no_memory();
	*trace = &file->trace;
	trace_init(*trace, &tracedat_format, (struct input){ "the recording", -1 });
	file->version = 7;
	file->swap = assembly->swap;
	file->user_long_size = assembly->user_long_size;
	file->page_size = assembly->page_size;
	file->trace.cpu_count = assembly->cpu_count;
	metadata_init(file);
	TRY(tracing_read_headers(&file->tracing, &headers));
	vector_each(option, &assembly->options) {
		struct option_record record = { option->id, .payload = option->payload };

		if (!vector_push(&file->options, record))
			return error_no_memory();
	}
	vector_each(planned, &assembly->buffers) {
		struct buffer *buffer;

		TRY(buffer_add(file, span_of((*planned)->name), span_of((*planned)->clock),
			       (*planned)->page_size, &buffer));
		buffer->instance.is_text = (*planned)->is_text;
		/* trace-cmd takes the size of the top instance's pages from the file's header. */
		if (!*(*planned)->name)
			file->page_size = buffer->page_size;
	}
	return NULL;
}

struct tl_error *assembly_write(const struct dat_assembly *assembly, struct dat_settings settings,
				const struct sink *sink)
{
	AUTO_FREE const char **names = calloc(assembly->buffers.count + 1, sizeof(*names));
	CLEANUP(close_trace) struct trace *trace = NULL;
	CLEANUP(dat_writer_free) struct dat_writer *writer = NULL;

	if (!names)
		return error_no_memory();
	TRY(assembly_describe(assembly, &trace));
	TRY(assembly_check(assembly, settings.version));
	for (size_t i = 0; i < assembly->buffers.count; i++)
		names[i] = assembly->buffers.items[i]->name;
	settings.names = names;
	settings.keeps_statistics = true;
	TRY(dat_writer_new(trace, &settings, &writer));
	writer->tables = assembly->tables;
	if (!assembly->buffers.count)
		writer->page_size = writer->trace->tracing->page_size ?: assembly->page_size;
	vector_each(instance, &writer->trace->instances) {
		vector_each(source, &assembly->buffers.items[(*instance)->index]->sources)
			TRY(dat_writer_add_source(writer, *instance, source));
	}
	return dat_writer_write(writer, 0, sink);
}

void assembly_free(struct dat_assembly *assembly)
{
	array_each(table, assembly->tables)
		text_free(table);
	vector_each(buffer, &assembly->buffers)
		vector_free(&(*buffer)->sources);
	vector_free(&assembly->buffers);
	vector_free(&assembly->options);
	arena_free(&assembly->arena);
}
