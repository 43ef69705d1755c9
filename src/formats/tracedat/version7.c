/* Version 7: sections, which a chain of options sections points at. */
#include "formats/tracedat/payloads.h"

#include <inttypes.h>

/* How far to look for the next section where a header is destroyed. */
#define SEARCH_WINDOW (16 * MIB)
#define MAX_SECTIONS 65536
#define LONGEST_STRINGS (16 * MIB)

static struct section parse_section_header(struct cursor in, uint64_t offset)
{
	struct section section = { .header = offset, .offset = offset + SECTION_HEADER_SIZE };

	section.id = cursor_u16(&in);
	section.flags = cursor_u16(&in);
	section.description = cursor_u32(&in);
	section.size = cursor_u64(&in);
	if (cursor_overran(&in))
		section.id = UINT16_MAX;
	return section;
}

static struct tl_error *read_section_header(const struct tracedat *file, uint64_t offset,
					    struct section *section)
{
	char room[SECTION_HEADER_SIZE];
	struct cursor in;

	TRY(file_peek(file, offset, room, sizeof(room), &in));
	*section = parse_section_header(in, offset);
	return NULL;
}

static bool is_plausible(const struct section *section)
{
	bool known = section->id == SECTION_OPTIONS || section->id == OPTION_BUFFER ||
		     (section->id >= OPTION_STRINGS && section->id < KNOWN_OPTIONS);

	return known && section->flags <= SECTION_COMPRESSED &&
	       section->description < LONGEST_STRINGS &&
	       (section->size || section->id != SECTION_OPTIONS);
}

static bool fits(const struct tracedat *file, const struct section *section)
{
	return range_fits(section->offset, section->size, file->trace.input.size);
}

static const struct section *section_at(const struct tracedat *file, uint64_t header)
{
	for (size_t i = file->sections.count; i--;) {
		if (file->sections.items[i].header == header)
			return &file->sections.items[i];
	}
	return NULL;
}

static struct tl_error *add_section(struct tracedat *file, const struct section *section)
{
	if (file->sections.count == MAX_SECTIONS)
		return error_damaged("the file has more than %d sections", MAX_SECTIONS);
	return vector_push(&file->sections, *section) ? NULL : error_no_memory();
}

/* Adds the section that an option points at. */
static struct tl_error *follow(struct tracedat *file, uint64_t offset, enum option_id id,
			       struct section *section)
{
	TRY(read_section_header(file, offset, section));
	if (section->id == UINT16_MAX)
		return error_damaged("the file ends before its last sections");
	if (section->id != id || !is_plausible(section))
		return error_damaged("a section's header is unreadable");
	return section_at(file, offset) ? NULL : add_section(file, section);
}

/* Adds the section's options, and gives the offset of the next such section, or 0. */
static struct tl_error *read_options(struct tracedat *file, const struct section *section,
				     uint64_t *next)
{
	CLEANUP(byte_vector_free) byte_vector bytes = { 0 };
	struct span body;

	TRY(section_load(file, section, &bytes));
	TRY(file_keep(file, &bytes, &body));
	for (struct cursor in = cursor_over(body, file->swap);;) {
		struct option_record option = { .offset = section->offset };

		option.offset += section->flags & SECTION_COMPRESSED ? 0 : cursor_position(&in);
		option.id = cursor_u16(&in);
		option.payload = cursor_bytes(&in, cursor_u32(&in));
		if (cursor_overran(&in) ||
		    (option.id == OPTION_DONE && option.payload.size != sizeof(*next)))
			return error_damaged(fits(file, section) ?
						     "the options are unreadable" :
						     "the file ends inside its options");
		if (!vector_push(&file->options, option))
			return error_no_memory();
		if (option.id == OPTION_DONE) {
			*next = load_u64(option.payload.data, file->swap);
			return NULL;
		}
	}
}

static struct tl_error *read_chain_link(struct tracedat *file, uint64_t offset, uint64_t *next)
{
	struct section section;

	*next = 0;
	if (section_at(file, offset))
		return error_damaged("the options sections form a loop");
	TRY(follow(file, offset, SECTION_OPTIONS, &section));
	return read_options(file, &section, next);
}

static uint64_t within_file(const struct tracedat *file, uint64_t offset)
{
	return MIN(offset, file->trace.input.size);
}

static struct tl_error *follow_options(struct tracedat *file)
{
	uint64_t offset = file->first_options;

	if (!offset)
		note_damage(file, file->header_size - sizeof(offset),
			    "the recording was not finished");
	for (uint64_t next; offset; offset = next)
		TRY(absorb_damage(file, within_file(file, offset),
				  read_chain_link(file, offset, &next)));
	vector_each(option, &file->options) {
		struct cursor in = cursor_over(option->payload, file->swap);
		struct section section;

		if (option->id < OPTION_HEADER_INFO || option->id > OPTION_CMDLINES)
			continue;
		offset = cursor_u64(&in);
		TRY(absorb_damage(file, within_file(file, offset),
				  follow(file, offset, option->id, &section)));
	}
	return NULL;
}

/* Whether the file ends with the section or goes on with another. Chance bytes rarely pass. */
static struct tl_error *confirm(const struct tracedat *file, const struct section *section,
				bool *confirmed)
{
	struct section next;

	*confirmed = false;
	if (!is_plausible(section) || !section->size || !fits(file, section))
		return NULL;
	TRY(read_section_header(file, section->offset + section->size, &next));
	*confirmed =
		next.header == file->trace.input.size || (is_plausible(&next) && fits(file, &next));
	return NULL;
}

/* Moves `*offset` to the next section header, or to the end of the file. */
static struct tl_error *search_section(const struct tracedat *file, uint64_t *offset)
{
	CLEANUP(byte_vector_free) byte_vector window = { 0 };
	bool confirmed = false;

	TRY(input_load(&file->trace.input, *offset, SEARCH_WINDOW, &window));
	for (size_t i = 1; i < window.count; i++) {
		struct cursor in = cursor_over(span_from(bytes_span(&window), i), file->swap);
		struct section section = parse_section_header(in, *offset + i);

		TRY(confirm(file, &section, &confirmed));
		if (confirmed) {
			*offset += i;
			return NULL;
		}
	}
	*offset = file->trace.input.size;
	return NULL;
}

static struct tl_error *add_unlisted(struct tracedat *file, const struct section *section)
{
	uint64_t next;

	if (section_at(file, section->header))
		return NULL;
	TRY(add_section(file, section));
	if (section->id != SECTION_OPTIONS || !file->trace.findings.damage)
		return NULL;
	return absorb_damage(file, section->header, read_options(file, section, &next));
}

/* Sections lie end to end, so a walk from the front finds those that no option leads to. */
static struct tl_error *walk_sections(struct tracedat *file)
{
	uint64_t file_size = file->trace.input.size;
	struct section section;

	for (uint64_t offset = file->header_size; offset < file_size;) {
		TRY(read_section_header(file, offset, &section));
		if (section.id == UINT16_MAX || (is_plausible(&section) && !fits(file, &section)))
			note_damage(file, file_size, "the file ends inside a section");
		bool is_newer = section.id >= KNOWN_OPTIONS && section.id != UINT16_MAX &&
				fits(file, &section);

		/* After damage, an unknown id is more likely chance than a later format's. */
		if (is_plausible(&section) || (is_newer && !file->trace.findings.damage))
			TRY(add_unlisted(file, &section));
		if (is_newer || (is_plausible(&section) && fits(file, &section)))
			offset = section.offset + section.size;
		else if (file->trace.findings.damage)
			TRY(search_section(file, &offset));
		else
			break;
	}
	return NULL;
}

/* Takes what only the header of a buffer's section says. */
static struct tl_error *read_buffer_section(struct tracedat *file, struct buffer *buffer,
					    enum option_id id)
{
	struct section section;

	buffer->compressed = file->compression != COMPRESSION_NONE;
	buffer->instance.is_text = id == OPTION_BUFFER_TEXT;
	TRY(follow(file, buffer->header, id, &section));
	buffer->compressed &= section.flags & SECTION_COMPRESSED;
	buffer->text_offset = section.offset;
	buffer->text_size = section.size;
	return NULL;
}

static struct tl_error *read_buffer(struct tracedat *file, const struct option_record *option)
{
	size_t first_stream = file->trace.streams.count;
	struct buffer_option said;
	struct cpu_entry entry;
	struct buffer *buffer;

	if (!buffer_option_read(file, option, &said))
		return error_damaged("a BUFFER option ends before its table of CPUs");
	TRY(buffer_add(file, said.name, said.clock, said.page_size, &buffer));
	buffer->header = said.header;
	if (said.cpus_left && buffer->page_size != said.page_size)
		note_damage(file, option->offset, "a BUFFER option has pages of %" PRIu32 " bytes",
			    said.page_size);
	TRY(absorb_damage(file, within_file(file, said.header),
			  read_buffer_section(file, buffer, option->id)));
	while (buffer_option_next(&said, &entry))
		TRY(buffer_add_cpu(file, buffer, entry.cpu, entry.offset, entry.size));
	if (option->id == OPTION_BUFFER)
		TRY(salvage_unlisted(file, buffer, first_stream, buffer->text_offset,
				     buffer->text_offset +
					     MIN(buffer->text_size, file->trace.input.size)));
	return said.cpus_left ? error_damaged("a BUFFER option ends inside its table of CPUs") :
				NULL;
}

static bool is_described(const struct tracedat *file, const struct section *section)
{
	vector_each(instance, &file->trace.instances) {
		if (buffer_of(*instance)->header == section->header)
			return true;
	}
	vector_each(stream, &file->trace.streams) {
		if (cpu_data_of(*stream)->offset - section->offset < section->size)
			return true;
	}
	return false;
}

struct tl_error *version7_read(struct tracedat *file)
{
	TRY(follow_options(file));
	TRY(walk_sections(file));
	TRY(metadata_read(file));
	vector_each(option, &file->options) {
		if (option->id == OPTION_BUFFER || option->id == OPTION_BUFFER_TEXT)
			TRY(absorb_damage(file, option->offset, read_buffer(file, option)));
	}
	vector_each(section, &file->sections) {
		bool holds_events =
			section->id == OPTION_BUFFER || section->id == OPTION_BUFFER_TEXT;

		if (!holds_events || is_described(file, section))
			continue;
		if (!file->trace.findings.damage)
			note_damage(file, section->header,
				    "no option describes this section of events");
		TRY(salvage_buffer(file, section));
	}
	return NULL;
}
