/* From the addresses of a running program to those that the linker gave it. Starts zeroed. */
#pragma once

#include "base/vector.h"
#include "symbols/elf_file.h"

struct layout {
	VECTOR(GElf_Phdr) segments;
	bool has_offsets; /* a separate debug file has lost them */
};

/* False if there is no memory. */
bool layout_read(struct layout *layout, const struct elf_file *file);
void layout_free(struct layout *layout);
bool layout_link_address(const struct layout *layout, const struct mapping *mapping,
			 uint64_t address, uint64_t *linked);
