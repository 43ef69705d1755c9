#include "symbols/layout.h"

bool layout_read(struct layout *layout, const struct elf_file *file)
{
	GElf_Phdr segment;

	layout->has_offsets = elf_file_has_code(file);
	for (int i = 0; i < PN_XNUM && gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && !vector_push(&layout->segments, segment))
			return false;
	}
	return true;
}

void layout_free(struct layout *layout)
{
	vector_free(&layout->segments);
}

/* Takes the mapping for the segment of code that fills exactly as many pages. */
static bool match_by_size(const struct layout *layout, const struct mapping *mapping,
			  uint64_t address, uint64_t *linked)
{
	static const uint64_t page_sizes[] = { 4 * KIB, 16 * KIB, 64 * KIB };

	array_each(page, page_sizes) {
		vector_each(segment, &layout->segments) {
			uint64_t start = segment->p_vaddr & ~(*page - 1);
			uint64_t end = align_up(segment->p_vaddr + segment->p_memsz, *page);

			*linked = start + (address - mapping->start);
			if (segment->p_flags & PF_X && end - start == mapping->end - mapping->start)
				return true;
		}
	}
	return false;
}

bool layout_link_address(const struct layout *layout, const struct mapping *mapping,
			 uint64_t address, uint64_t *linked)
{
	uint64_t offset = address - mapping->start + mapping->offset;
	bool found = false;

	if (mapping->offset == WHOLE_IMAGE && layout->segments.count) {
		*linked = layout->segments.items[0].p_vaddr + (address - mapping->start);
		return true;
	}
	if (!layout->has_offsets)
		return match_by_size(layout, mapping, address, linked);
	/* A segment's zero-filled end is not in the file, so a later segment there goes first. */
	vector_each(segment, &layout->segments) {
		if (offset - segment->p_offset < segment->p_memsz) {
			*linked = offset - segment->p_offset + segment->p_vaddr;
			found = true;
		}
	}
	return found;
}
