/*
 * A version 7 file describes a buffer after its data, so a file that lost its tail has pages and
 * no table of CPUs. The CPUs' data lie one after another in rising order, which is enough.
 */
#include "formats/tracedat/blocks.h"
#include "formats/tracedat/page.h"

/* The next CPU from `cpu` on that is not known to have no data. */
static uint32_t next_busy_cpu(const struct tracedat *file, const struct buffer *buffer,
			      uint32_t cpu)
{
	uint32_t busy = cpu;

	while (busy < file->trace.cpu_count &&
	       statistics_say_empty(file, span_of(buffer->instance.name), busy))
		busy++;
	return busy < file->trace.cpu_count ? busy : cpu;
}

/* Time starts again where the next CPU's pages do. */
static struct tl_error *measure_pages(const struct tracedat *file, const struct buffer *buffer,
				      uint64_t *offset, uint64_t end)
{
	for (uint64_t latest = 0; *offset < end; *offset += buffer->page_size) {
		char room[PAGE_TIME_SIZE];
		struct cursor in;

		TRY(file_peek(file, *offset, room, sizeof(room), &in));
		uint64_t time = cursor_u64(&in);

		if (time && time < latest)
			return NULL;
		latest = MAX(latest, time);
	}
	*offset = end;
	return NULL;
}

static struct tl_error *measure_blocks(const struct tracedat *file, uint64_t *offset, uint64_t end)
{
	char room[BLOCK_HEADER_SIZE];
	struct cursor in;

	TRY(file_peek(file, *offset, room, BLOCK_COUNT_SIZE, &in));
	*offset += BLOCK_COUNT_SIZE;
	for (uint32_t count = cursor_u32(&in); count && *offset < end; count--) {
		TRY(file_peek(file, *offset, room, sizeof(room), &in));
		uint32_t packed_size = cursor_u32(&in);

		if (!packed_size)
			break;
		*offset += BLOCK_HEADER_SIZE + (uint64_t)packed_size;
	}
	*offset = MIN(*offset, end);
	return NULL;
}

static uint32_t alignment_of(const struct tracedat *file, const struct buffer *buffer)
{
	return is_power_of_two(file->page_size) ? file->page_size : buffer->page_size;
}

/* `cpu` is the lowest that the pages can belong to. */
static struct tl_error *salvage_pages(struct tracedat *file, struct buffer *buffer, uint32_t cpu,
				      uint64_t offset, uint64_t end)
{
	while (cpu < MAX_CPUS && (offset = align_up(offset, alignment_of(file, buffer))) < end) {
		uint64_t start = offset;

		TRY(buffer->compressed ? measure_blocks(file, &offset, end) :
					 measure_pages(file, buffer, &offset, end));
		if (offset - start <= BLOCK_COUNT_SIZE)
			continue;
		cpu = next_busy_cpu(file, buffer, cpu);
		file->trace.findings.caveat =
			"the table of CPUs is lost, so their numbers are inferred";
		TRY(buffer_add_cpu(file, buffer, cpu++, start, offset - start));
	}
	return NULL;
}

/* Whether these can be the first bytes of a CPU's data. Neither text nor padding can. */
static bool starts_data(const struct tracedat *file, const struct buffer *buffer, struct cursor in)
{
	struct span magic = compression_magic(file->compression);
	struct page_header header;

	if (buffer->compressed)
		return span_equal(span_first(span_from(cursor_rest(&in),
						       BLOCK_COUNT_SIZE + BLOCK_HEADER_SIZE),
					     magic.size),
				  magic);
	return page_read_header(&file->tracing, cursor_rest(&in), &header) && header.time &&
	       page_data_size(&header) && page_data_size(&header) < buffer->page_size;
}

static struct tl_error *salvage_gap(struct tracedat *file, struct buffer *buffer, uint32_t cpu,
				    uint64_t offset, uint64_t end)
{
	uint32_t alignment = MAX(alignment_of(file, buffer), MIN_PAGE_SIZE);

	for (offset = align_up(offset, alignment); offset < end; offset += alignment) {
		char room[2 * PAGE_TIME_SIZE];
		struct cursor in;

		TRY(file_peek(file, offset, room, sizeof(room), &in));
		if (starts_data(file, buffer, in)) {
			note_damage(file, offset, "no table of CPUs leads to these events");
			return salvage_pages(file, buffer, cpu, offset, end);
		}
	}
	return NULL;
}

static int compare_offsets(const void *left, const void *right)
{
	return COMPARE(cpu_data_of(*(struct stream *const *)left)->offset,
		       cpu_data_of(*(struct stream *const *)right)->offset);
}

struct tl_error *salvage_unlisted(struct tracedat *file, struct buffer *buffer, size_t first_stream,
				  uint64_t offset, uint64_t end)
{
	size_t listed = file->trace.streams.count;
	uint32_t cpu = 0;

	end = MIN(end, file->trace.input.size);
	if (listed > first_stream)
		qsort(file->trace.streams.items + first_stream, listed - first_stream,
		      sizeof(struct stream *), compare_offsets);
	for (size_t i = first_stream; i < listed; i++) {
		const struct cpu_data *data = cpu_data_of(file->trace.streams.items[i]);
		uint64_t start = data->offset - (buffer->compressed ? BLOCK_COUNT_SIZE : 0);

		TRY(salvage_gap(file, buffer, cpu, offset, MIN(start, end)));
		/* The end of compressed data is given a count's worth of slack. */
		offset = MAX(offset, data->end - (data->offset - start));
		cpu = (uint32_t)data->stream.cpu + 1;
	}
	return salvage_gap(file, buffer, cpu, offset, end);
}

struct tl_error *salvage_buffer(struct tracedat *file, const struct section *section)
{
	uint64_t file_size = file->trace.input.size;
	struct span name = statistics_unclaimed_instance(file);
	struct buffer *buffer;

	/* The size is written last of all. */
	bool is_last = section == vector_last(&file->sections);
	uint64_t size = MIN(section->size || !is_last ? section->size : file_size,
			    file_size - section->offset);

	TRY(buffer_add(file, name, SPAN(""), 0, &buffer));
	buffer->header = section->header;
	buffer->compressed = section->flags & SECTION_COMPRESSED;
	if (section->id == OPTION_BUFFER)
		return salvage_pages(file, buffer, 0, section->offset, section->offset + size);
	buffer->instance.is_text = true;
	buffer->text_offset = section->offset;
	buffer->text_size = size;
	return NULL;
}
