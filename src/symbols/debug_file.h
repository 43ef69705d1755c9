/* An ELF file that libdw reads. For one thread at a time. Starts zeroed. */
#pragma once

#include <elfutils/libdw.h>

#include "base/arena.h"
#include "symbols/elf_file.h"

struct debug_file {
	Dwarf *dwarf; /* NULL if the file has nothing that libdw can read */
	struct elf_file file;
	struct arena unpacked;
};

enum debug_use {
	DEBUG_SOURCES,
	DEBUG_FRAMES,
};

/* Takes over `file`, of which libdw will see only what `use` needs. */
bool debug_file_open(struct debug_file *debug, struct elf_file file, enum debug_use use);
void debug_file_close(struct debug_file *debug);
