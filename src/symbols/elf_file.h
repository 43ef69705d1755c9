/*
 * An ELF file. Its sections are copied at first use, as a mapped file that shrinks would kill the
 * process. For one thread at a time. Starts zeroed.
 */
#pragma once

#include <gelf.h>

#include "base/span.h"
#include "model/mapping.h"

struct elf_file {
	Elf *elf; /* NULL if none is open */
	GElf_Ehdr header;
	struct build_id id;
	char *image; /* all of it, unless it is read from `fd` */
	uint64_t size;
	int fd;
	bool holds_fd;
};

struct elf_section {
	Elf_Scn *handle;
	GElf_Shdr header;
	const char *name;
};

/* These are false for what is missing or not ELF. Both undo the compression of kernel modules. */
bool elf_file_open(struct elf_file *file, const char *path);
bool elf_file_copy(struct elf_file *file, struct span bytes);
/*
 * Gives up the descriptor, since a trace can name more files than a process may hold. After that
 * only the sections in `kept`, a list that ends in NULL, and those used before have a content.
 */
void elf_file_detach(struct elf_file *file, const char *const *kept);
void elf_file_close(struct elf_file *file);
/* Not for a detached file. */
bool elf_file_has_crc(const struct elf_file *file, uint32_t expected);

/* Steps through the sections, from a zeroed one. */
bool elf_file_next_section(const struct elf_file *file, struct elf_section *section);
/* Finds only sections that have their content in this file. */
bool elf_file_section(const struct elf_file *file, const char *name, struct elf_section *section);
/* Empty if there is no such section. */
struct span elf_file_bytes(const struct elf_file *file, const char *name);
bool elf_file_swaps(const struct elf_file *file);
/* False for a separate debug file. */
bool elf_file_has_code(const struct elf_file *file);

struct build_id build_id_of(struct span bytes);
/* Allows for the padding of old recorders. */
bool build_id_matches(const struct build_id *recorded, const struct build_id *found);
