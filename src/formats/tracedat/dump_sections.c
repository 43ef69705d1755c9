/* The sections of version 7, and the strings that describe them. */
#include "formats/tracedat/dump_parts.h"

static int compare_sections(const void *left, const void *right)
{
	const struct section *a = left, *b = right;

	return COMPARE(a->header, b->header);
}

static struct span description_of(const struct dump *dump, const struct section *section)
{
	struct span rest = span_from(bytes_span(&dump->strings), section->description);

	return rest.size ? span_to_nul(rest) : SPAN("Unknown");
}

static struct tl_error *dump_strings(struct dump *dump, const struct section *section)
{
	CLEANUP(byte_vector_free) byte_vector body = { 0 };

	TRY(section_load(dump->file, section, &body));
	size_t end = dump->strings.count + body.count;

	if (end > MAX_SECTION_SIZE)
		return error_damaged("the strings are larger than %zu MiB", MAX_SECTION_SIZE / MIB);
	dump_printf(dump, DUMP_STRINGS, "\t[String @ offset]\n");
	for (struct span rest = bytes_span(&body); rest.size;) {
		size_t offset = end - rest.size;
		struct span string = span_split(&rest, '\0');

		dump_printf(dump, DUMP_STRINGS, "\t\t\"%.*s\" @ %zu\n", SPAN_ARGS(string), offset);
	}
	vector_each(byte, &body) {
		if (!vector_push(&dump->strings, *byte))
			return error_no_memory();
	}
	return NULL;
}

static struct tl_error *list_section(struct dump *dump, const struct section *section)
{
	struct span description = description_of(dump, section);
	bool compressed = section->flags & SECTION_COMPRESSED;
	char room[BLOCK_HEADER_SIZE];
	struct cursor in;

	text_printf(&dump->out, "\t[Section %2u @ %-16" PRIu64 "\t\"%.*s\", flags 0x%X, ",
		    section->id, section->header, SPAN_ARGS(description), section->flags);
	if (!compressed || section->id == OPTION_BUFFER || section->id == OPTION_BUFFER_TEXT) {
		text_printf(&dump->out, "%" PRIu64 " %sbytes]\n", section->size,
			    compressed ? "compressed " : "");
		return NULL;
	}
	TRY(file_peek(dump->file, section->offset, room, sizeof(room), &in));
	text_printf(&dump->out, "%" PRIu32 " compressed, ", cursor_u32(&in));
	text_printf(&dump->out, "%" PRIu32 " uncompressed]\n", cursor_u32(&in));
	return NULL;
}

struct tl_error *dump_sections(struct dump *dump)
{
	vector_each(section, &dump->file->sections) {
		if (!vector_push(&dump->sections, *section))
			return error_no_memory();
	}
	vector_sort(&dump->sections, compare_sections);
	vector_each(section, &dump->sections) {
		if (section->id == OPTION_STRINGS)
			TRY(absorb_damage(dump->file, section->offset,
					  dump_strings(dump, section)));
	}
	vector_each(section, &dump->sections) {
		if (dump_wants(dump, DUMP_SECTIONS))
			TRY(list_section(dump, section));
	}
	return NULL;
}

const struct section *dump_section_holding(const struct dump *dump, uint64_t offset)
{
	size_t low = 0, high = dump->sections.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (dump->sections.items[middle].header <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	const struct section *section = low ? &dump->sections.items[low - 1] : NULL;

	return section && (offset < section->offset || offset - section->offset < section->size) ?
		       section :
		       NULL;
}

void dump_section_title(struct dump *dump, unsigned items, const struct section *section)
{
	if (!section || dump->file->version == 6)
		return;
	struct span description = description_of(dump, section);

	dump_printf(dump, items,
		    "\t[Section %u @ %" PRIu64 ": \"%.*s\", flags 0x%X, %" PRIu64 " bytes]\n",
		    section->id, section->header, SPAN_ARGS(description), section->flags,
		    section->size);
}
