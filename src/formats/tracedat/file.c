#include "formats/tracedat/file.h"

#include <inttypes.h>

#define USUAL_PAGE_SIZE 4096

struct tl_error *file_peek(const struct tracedat *file, uint64_t offset, void *room, size_t size,
			   struct cursor *in)
{
	size_t got;

	TRY(input_read(&file->trace.input, offset, room, size, &got));
	*in = cursor_over((struct span){ room, got }, file->swap);
	return NULL;
}

struct tl_error *file_keep(struct tracedat *file, byte_vector *bytes, struct span *kept)
{
	if (!vector_push(&file->kept, *bytes))
		return error_no_memory();
	*kept = bytes_span(bytes);
	*bytes = (byte_vector){ 0 };
	return NULL;
}

const struct section *section_find(const struct tracedat *file, enum option_id id)
{
	vector_each(section, &file->sections) {
		if (section->id == id)
			return section;
	}
	return NULL;
}

const struct option_record *option_find(const struct tracedat *file, enum option_id id)
{
	vector_each(option, &file->options) {
		if (option->id == id)
			return option;
	}
	return NULL;
}

struct tl_error *section_load(const struct tracedat *file, const struct section *section,
			      byte_vector *body)
{
	if (MIN(section->size, file->trace.input.size) > MAX_SECTION_SIZE)
		return error_damaged("a section is larger than %zu MiB", MAX_SECTION_SIZE / MIB);
	if (!(section->flags & SECTION_COMPRESSED))
		return input_load(&file->trace.input, section->offset, section->size, body);
	CLEANUP(reader_scratch_free) struct reader_scratch scratch = { 0 };

	TRY(input_load(&file->trace.input, section->offset, section->size, &scratch.packed));
	struct cursor in = cursor_over(bytes_span(&scratch.packed), file->swap);
	uint32_t packed_size = cursor_u32(&in);
	uint32_t size = cursor_u32(&in);
	struct span packed = cursor_bytes(&in, packed_size);

	body->count = 0;
	if (cursor_overran(&in) || size > MAX_SECTION_SIZE)
		return error_damaged("a compressed section has impossible sizes");
	if (!vector_reserve(body, size))
		return error_no_memory();
	if (size)
		TRY(decompress(&scratch.decompressor, file->compression, packed, body->items,
			       size));
	body->count = size;
	return NULL;
}

static bool is_page_size(uint32_t size)
{
	return is_power_of_two(size) && size >= MIN_PAGE_SIZE && size <= MAX_PAGE_SIZE;
}

/* The ring buffer's pages may be larger than the machine's. */
static uint32_t default_page_size(const struct tracedat *file)
{
	if (is_page_size(file->tracing.page_size))
		return file->tracing.page_size;
	return is_page_size(file->page_size) ? file->page_size : USUAL_PAGE_SIZE;
}

struct tl_error *buffer_add(struct tracedat *file, struct span name, struct span clock,
			    uint32_t page_size, struct buffer **added)
{
	const struct option_record *option = option_find(file, OPTION_TRACECLOCK);
	struct arena *arena = &file->trace.arena;
	struct buffer *buffer = arena_new(arena, struct buffer);

	if (!clock.size && option)
		clock = selected_clock(option->payload);
	if (!buffer || !(buffer->instance.name = arena_string(arena, name)) ||
	    !(buffer->instance.clock.name =
		      arena_string(arena, clock.size ? clock : SPAN("local"))))
		return error_no_memory();
	buffer->page_size = is_page_size(page_size) ? page_size : default_page_size(file);
	*added = buffer;
	return trace_add_instance(&file->trace, &buffer->instance);
}

struct buffer *buffer_find(const struct tracedat *file, struct span name)
{
	vector_each(instance, &file->trace.instances) {
		if (span_is(name, (*instance)->name))
			return container_of(*instance, struct buffer, instance);
	}
	return NULL;
}

struct tl_error *buffer_add_cpu(struct tracedat *file, struct buffer *buffer, uint32_t cpu,
				uint64_t offset, uint64_t size)
{
	uint64_t file_size = file->trace.input.size;

	if (cpu >= MAX_CPUS) {
		note_damage(file, buffer->header, "a table of CPUs names CPU %" PRIu32, cpu);
		return NULL;
	}
	file->trace.cpu_count = MAX(file->trace.cpu_count, cpu + 1);
	if (!*buffer->instance.name &&
	    !vector_push(&file->top_cpus, ((struct cpu_entry){ cpu, offset, size })))
		return error_no_memory();
	if (!size)
		return NULL;
	if (!range_fits(offset, size, file_size))
		note_damage(file, file_size,
			    "the file ends before the data of CPU %" PRIu32 " does", cpu);
	if (offset >= file_size) {
		buffer->missing_cpu = cpu + 1;
		return NULL;
	}
	struct cpu_data *data = arena_new(&file->trace.arena, struct cpu_data);

	if (!data || !vector_push(&file->trace.streams, &data->stream))
		return error_no_memory();
	data->stream.instance = &buffer->instance;
	data->stream.cpu = (int)cpu;
	data->is_cut = !range_fits(offset, size, file_size);
	/* Before trace-cmd 3.2 the size left out the count of blocks; allow for that always. */
	data->offset = offset + (buffer->compressed ? BLOCK_COUNT_SIZE : 0);
	data->end = MIN(data->offset + MIN(size, file_size), file_size);
	return NULL;
}
