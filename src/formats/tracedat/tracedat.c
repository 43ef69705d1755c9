/* Opening and closing, and the file's header. */
#include "formats/tracedat/reader.h"

#define LONGEST_HEADER 256
#define TEXT_BLOCK (256 * KIB)

static bool recognise(struct span head)
{
	return span_starts(head, TRACING_MAGIC);
}

static struct tl_error *read_compression(struct tracedat *file, struct cursor *in)
{
	struct span name = cursor_string(in);
	const char *version = arena_string(&file->trace.arena, cursor_string(in));

	if (!version)
		return error_no_memory();
	file->compression_version = span_of(version);
	file->first_options = cursor_u64(in);
	if (cursor_overran(in) || compression_by_name(name, &file->compression))
		return NULL;
	return error_failed("it is compressed with '%.*s'; only zstd and zlib can be read",
			    SPAN_ARGS(name));
}

static struct tl_error *read_header(struct tracedat *file)
{
	char room[LONGEST_HEADER];
	struct cursor in;

	TRY(file_peek(file, 0, room, sizeof(room), &in));
	cursor_bytes(&in, strlen(TRACING_MAGIC));
	struct span version = cursor_string(&in);

	in.swap = file->swap = (cursor_u8(&in) != 0) != HOST_IS_BIG_ENDIAN;
	file->user_long_size = cursor_u8(&in);
	file->page_size = cursor_u32(&in);
	metadata_init(file);
	file->version = span_is(version, "7") ? 7 : span_is(version, "6") ? 6 : 0;
	if (file->version == 7)
		TRY(read_compression(file, &in));
	if (cursor_overran(&in))
		return error_damaged("the file ends inside its header");
	if (!file->version)
		return error_failed("it is a trace.dat of version '%.*s'; only 6 and 7 can be read",
				    SPAN_ARGS(version));
	file->header_size = cursor_position(&in);
	return NULL;
}

static int compare_streams(const void *left, const void *right)
{
	const struct stream *a = *(struct stream *const *)left, *b = *(struct stream *const *)right;

	if (a->instance != b->instance)
		return COMPARE(a->instance->index, b->instance->index);
	return COMPARE(a->cpu, b->cpu);
}

static struct tl_error *finish(struct tracedat *file, const struct open_options *options)
{
	struct trace *trace = &file->trace;

	vector_each(instance, &trace->instances) {
		struct buffer *buffer = container_of(*instance, struct buffer, instance);

		buffer->timing = timing_for(&file->timing, *instance, &options->time);
	}
	vector_sort(&trace->streams, compare_streams);
	statistics_apply(file);
	trace->layout = arena_printf(
		&trace->arena, "version %u, %s, %s-endian, %u-bit kernel", file->version,
		file->compression ? compression_name(file->compression) : "uncompressed",
		tracedat_is_big_endian(trace) ? "big" : "little", 8U * file->tracing.long_size);
	if (!trace->layout)
		return error_no_memory();
	return options->kallsyms ? tracing_use_kallsyms(&file->tracing, options->kallsyms) : NULL;
}

static struct tl_error *open_file(struct input input, const struct open_options *options,
				  struct trace **trace)
{
	struct tracedat *file = calloc(1, sizeof(*file));

	if (!file) {
		input_close(&input);
		return error_no_memory();
	}
	*trace = &file->trace;
	trace_init(*trace, &tracedat_format, input);
	TRY(read_header(file));
	TRY(file->version == 6 ? version6_read(file) : version7_read(file));
	return finish(file, options);
}

static void close_file(struct trace *trace)
{
	struct tracedat *file = tracedat_of(trace);

	if (trace->tracing)
		tracing_data_free(trace->tracing);
	vector_each(bytes, &file->kept)
		vector_free(bytes);
	vector_free(&file->kept);
	vector_free(&file->options);
	vector_free(&file->sections);
	vector_free(&file->top_cpus);
	map_free(&file->processes);
}

static struct tl_error *copy_text(const struct instance *instance, const struct sink *sink)
{
	CLEANUP(reader_scratch_free) struct reader_scratch scratch = { 0 };
	CLEANUP(byte_vector_free) byte_vector bytes = { 0 };

	for (struct block_source source = blocks_of_text(buffer_of(instance));
	     !blocks_finished(&source);) {
		TRY(blocks_read(&source, TEXT_BLOCK, &scratch, &bytes));
		struct span text = bytes_span(&bytes);

		while (text.size) {
			TRY(sink_write(sink, span_split(&text, '\0')));
			if (text.size)
				note_damage(source.file, source.current,
					    "the latency trace has holes");
		}
	}
	return NULL;
}

bool tracedat_is_big_endian(const struct trace *trace)
{
	return tracedat_of(trace)->swap != HOST_IS_BIG_ENDIAN;
}

uint32_t tracedat_page_size(const struct trace *trace)
{
	return tracedat_of(trace)->page_size;
}

const struct trace_format tracedat_format = {
	.name = "trace.dat",
	.style = "trace-cmd",
	.merges_as_stored = true,
	.recognise = recognise,
	.open = open_file,
	.close = close_file,
	.reader_size = sizeof(struct page_reader),
	.seek = page_reader_seek,
	.read = page_reader_read,
	.save = page_reader_save,
	.restore = page_reader_restore,
	.find_gaps = page_reader_find_gaps,
	.release = page_reader_release,
	.copy_text = copy_text,
};
