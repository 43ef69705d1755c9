/* The header of a file, and the tables that it points at. */
#include "formats/perf/file.h"

struct tl_error *source_add(struct perf_file *file, struct record_source source)
{
	struct record_source *kept = arena_new(&file->trace.arena, struct record_source);

	if (!kept || !vector_push(&file->sources, kept)) {
		if (source.owns_input)
			input_close(&source.input);
		return error_no_memory();
	}
	*kept = source;
	return NULL;
}

struct tl_error *attr_add(struct perf_file *file, struct span bytes, size_t *size)
{
	struct arena *arena = &file->trace.arena;

	if (bytes.size < FIRST_ATTR_SIZE || file->attrs.count == MAX_ATTRS)
		return error_damaged("the descriptions of the events are unreadable");
	struct perf_attr *attr = arena_new(arena, struct perf_attr);
	const char *copy = arena_string(arena, bytes);

	if (!attr || !copy || !vector_push(&file->attrs, attr))
		return error_no_memory();
	attr->index = (uint32_t)file->attrs.count - 1;
	*size = attr_parse(attr, (struct span){ copy, bytes.size }, file->swap);
	file->any_sample_type |= attr->sample_type;
	return NULL;
}

struct tl_error *attr_add_ids(struct perf_file *file, struct perf_attr *attr, struct span ids)
{
	for (struct cursor in = cursor_over(ids, file->swap);
	     cursor_left(&in) >= sizeof(uint64_t);) {
		uint64_t id = cursor_u64(&in);

		if (!vector_push(&attr->ids, id) || !map_put(&file->attr_by_id, id, attr))
			return error_no_memory();
	}
	return NULL;
}

static struct extent take_extent(const struct perf_file *file, struct cursor *in)
{
	uint64_t offset = cursor_u64(in);

	return (struct extent){ &file->trace.input, offset, cursor_u64(in) };
}

static struct tl_error *load_extent(struct extent extent, const char *what, byte_vector *bytes)
{
	if (extent.size > MAX_FEATURE_SIZE ||
	    !range_fits(extent.offset, extent.size, extent.input->size))
		return error_damaged("the file ends before %s", what);
	return input_load(extent.input, extent.offset, extent.size, bytes);
}

struct tl_error *feature_load(const struct perf_file *file, enum perf_feature id, byte_vector *body)
{
	body->count = 0;
	return file->features[id].input ?
		       load_extent(file->features[id], "all of its features", body) :
		       NULL;
}

/* Each entry is an attr and the extent of its ids. */
static struct tl_error *read_attrs(struct perf_file *file, struct extent table, uint64_t entry_size)
{
	CLEANUP(byte_vector_free) byte_vector entries = { 0 };
	CLEANUP(byte_vector_free) byte_vector ids = { 0 };
	size_t size;

	if (entry_size < FIRST_ATTR_SIZE + EXTENT_SIZE || table.size % entry_size)
		return error_damaged("the descriptions of the events have an impossible size");
	TRY(load_extent(table, "the descriptions of its events", &entries));
	for (struct cursor in = cursor_over(bytes_span(&entries), file->swap); cursor_left(&in);) {
		TRY(attr_add(file, cursor_bytes(&in, entry_size - EXTENT_SIZE), &size));
		ids.count = 0;
		TRY(absorb_damage(
			file, table.offset,
			load_extent(take_extent(file, &in), "the ids of its events", &ids)));
		TRY(attr_add_ids(file, *vector_last(&file->attrs), bytes_span(&ids)));
	}
	return NULL;
}

/* The bitmap is in the recorder's longs. The right reading has the host's name, which every
 * recorder saves. */
static void read_feature_bits(struct perf_file *file, struct span bitmap)
{
	for (unsigned size = 8; size >= 4 && !file->has_feature[FEATURE_HOSTNAME]; size /= 2) {
		struct cursor in = cursor_over(bitmap, file->swap);
		uint64_t word = 0;

		for (unsigned bit = 0; bit < FEATURE_BITS; bit++, word >>= 1) {
			word = bit % (8 * size) ? word : cursor_unsigned(&in, size);
			file->has_feature[bit] = word & 1;
			file->is_vendor |= bit >= VENDOR_FEATURES && word & 1;
		}
	}
}

static struct tl_error *read_feature_table(struct perf_file *file)
{
	CLEANUP(byte_vector_free) byte_vector table = { 0 };
	uint64_t file_size = file->trace.input.size;

	TRY(input_load(&file->trace.input, file->data_offset + file->data_size,
		       (size_t)FEATURE_BITS * EXTENT_SIZE, &table));
	struct cursor in = cursor_over(bytes_span(&table), file->swap);

	for (unsigned id = 0; id < FEATURE_BITS; id++) {
		struct extent extent =
			file->has_feature[id] ? take_extent(file, &in) : (struct extent){ 0 };

		if (cursor_overran(&in) || !range_fits(extent.offset, extent.size, file_size))
			note_damage(file, file_size, "the file ends before all of its features");
		else if (file->has_feature[id] && !extent.offset)
			note_damage(file, file->data_offset + file->data_size,
				    "the table of its features is zeroed");
		else
			file->features[id] = extent;
	}
	return NULL;
}

static struct tl_error *read_file_header(struct perf_file *file, struct cursor *in,
					 uint64_t header_size)
{
	const struct input *input = &file->trace.input;
	uint64_t attr_size = cursor_u64(in);
	struct extent attrs = take_extent(file, in);
	struct extent data = take_extent(file, in);

	take_extent(file, in); /* names of event types, which perf stopped reading in 2013 */
	if (cursor_overran(in))
		return error_damaged("the file ends inside its header");
	read_feature_bits(file, header_size >= FILE_HEADER_SIZE ? cursor_rest(in) : SPAN(""));
	file->data_offset = data.offset;
	file->data_size = data.size;
	file->is_unfinished = !data.size && data.offset < input->size;
	bool is_whole = !file->is_unfinished && range_fits(data.offset, data.size, input->size);

	if (is_whole)
		TRY(read_feature_table(file));
	else
		note_damage(file, input->size,
			    "%s, so the names of its events and all other features are lost",
			    file->is_unfinished ? "the recording was not finished" :
						  "the file ends inside its data");
	TRY(read_attrs(file, attrs, attr_size));
	return source_add(
		file, (struct record_source){ *input, MIN(data.offset, input->size),
					      is_whole ? data.offset + data.size : input->size });
}

struct tl_error *header_read(struct perf_file *file)
{
	const struct input *input = &file->trace.input;
	char room[FILE_HEADER_SIZE];
	size_t got;

	TRY(input_read(input, 0, room, sizeof(room), &got));
	struct cursor in = cursor_over((struct span){ room, got }, false);
	struct span magic = cursor_bytes(&in, PERF_MAGIC_SIZE);
	uint64_t size = cursor_u64(&in);

	if (cursor_overran(&in))
		return error_damaged("the file ends inside its header");
	file->version = !span_is(magic, PERF_MAGIC_OLD);
	/* The old magic is the same in both byte orders, but the header's size is not. */
	in.swap = file->swap = file->version ?
				       span_is(magic, PERF_MAGIC_SWAPPED) != HOST_IS_BIG_ENDIAN :
				       size > UINT32_MAX;
	size = file->swap ? __builtin_bswap64(size) : size;
	/* What was written to a pipe is often saved to a file. */
	file->is_pipe = size == PIPE_HEADER_SIZE;
	if (file->is_pipe)
		return source_add(file,
				  (struct record_source){ *input, PIPE_HEADER_SIZE, input->size });
	return read_file_header(file, &in, size);
}
