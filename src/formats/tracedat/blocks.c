#include "formats/tracedat/blocks.h"

#define LONGEST_MAGIC 4
/* Neither compressor makes a block larger than this much more than it was. */
#define PACKING_OVERHEAD(size) ((size) / 8 + 512)

struct block_header {
	uint32_t packed_size, size;
	bool is_plausible;
};

static struct block_source source_over(const struct buffer *buffer, uint32_t unit, uint64_t start,
				       uint64_t end)
{
	return (struct block_source){
		tracedat_of(buffer->instance.trace),
		buffer->compressed,
		unit,
		start,
		end,
		start,
		start,
	};
}

struct block_source blocks_of_cpu(const struct cpu_data *cpu)
{
	const struct buffer *buffer = buffer_of(cpu->stream.instance);

	return source_over(buffer, buffer->page_size, cpu->offset, cpu->end);
}

struct block_source blocks_of_text(const struct buffer *buffer)
{
	uint64_t file_size = buffer->instance.trace->input.size;

	return source_over(buffer, 1,
			   buffer->text_offset + (buffer->compressed ? BLOCK_COUNT_SIZE : 0),
			   MIN(buffer->text_offset + MIN(buffer->text_size, file_size), file_size));
}

bool blocks_finished(const struct block_source *source)
{
	return source->next + (source->compressed ? BLOCK_HEADER_SIZE : 0) >= source->end;
}

static struct tl_error *read_header(const struct block_source *source, uint64_t offset,
				    struct block_header *header)
{
	struct span magic = compression_magic(source->file->compression);
	char room[BLOCK_HEADER_SIZE + LONGEST_MAGIC];
	struct cursor in;

	TRY(file_peek(source->file, offset, room, sizeof(room), &in));
	header->packed_size = cursor_u32(&in);
	header->size = cursor_u32(&in);
	header->is_plausible =
		span_equal(cursor_bytes(&in, magic.size), magic) && header->size &&
		header->size <= MAX_BLOCK_SIZE && header->size % source->unit == 0 &&
		header->packed_size <= header->size + PACKING_OVERHEAD(header->size) &&
		range_fits(offset + BLOCK_HEADER_SIZE, header->packed_size, source->end);
	return NULL;
}

/* There is no index of blocks, but their headers are distinctive enough to be found. */
static struct tl_error *search_block(struct block_source *source, uint64_t offset)
{
	struct span magic = compression_magic(source->file->compression);
	struct block_header header = { 0 };

	for (offset += BLOCK_HEADER_SIZE; offset < source->end; offset++) {
		TRY(input_find(&source->file->trace.input, magic, offset, source->end, &offset));
		source->next = offset - BLOCK_HEADER_SIZE;
		TRY(read_header(source, source->next, &header));
		if (header.is_plausible)
			return NULL;
	}
	source->next = source->end;
	return NULL;
}

struct tl_error *blocks_move(struct block_source *source, uint64_t offset)
{
	if (source->compressed && offset > source->start)
		return search_block(source, offset);
	source->next = source->start + align_up(offset - source->start, source->unit);
	return NULL;
}

static struct tl_error *read_plain(struct block_source *source, size_t wanted, byte_vector *bytes)
{
	size_t size = MAX(wanted / source->unit, 1) * source->unit;

	size = (size_t)MIN(size, source->end - source->next);
	if (!vector_reserve(bytes, size + CHUNK_SLACK))
		return error_no_memory();
	TRY(input_read(&source->file->trace.input, source->next, bytes->items, size,
		       &bytes->count));
	source->next += size;
	if (bytes->count == size)
		return NULL;
	source->next = source->end;
	return error_damaged("the file shrank while it was read");
}

static struct tl_error *read_packed(struct block_source *source, struct reader_scratch *scratch,
				    byte_vector *bytes)
{
	const struct tracedat *file = source->file;
	struct block_header header;

	TRY(read_header(source, source->next, &header));
	if (!header.is_plausible)
		return error_damaged("a compressed block is cut short or has lost its header");
	TRY(input_load(&file->trace.input, source->next + BLOCK_HEADER_SIZE, header.packed_size,
		       &scratch->packed));
	if (!vector_reserve(bytes, header.size + CHUNK_SLACK))
		return error_no_memory();
	TRY(decompress(&scratch->decompressor, file->compression, bytes_span(&scratch->packed),
		       bytes->items, header.size));
	bytes->count = header.size;
	source->next += BLOCK_HEADER_SIZE + (uint64_t)header.packed_size;
	return NULL;
}

struct tl_error *blocks_read(struct block_source *source, size_t wanted,
			     struct reader_scratch *scratch, byte_vector *bytes)
{
	bytes->count = 0;
	source->current = source->next;
	struct tl_error *error = source->compressed ? read_packed(source, scratch, bytes) :
						      read_plain(source, wanted, bytes);

	TRY(absorb_damage(source->file, source->current, error));
	return source->next == source->current ? search_block(source, source->current + 1) : NULL;
}
