/* The symbols of an ELF file, chosen and sized as perf does it. */
#pragma once

#include "symbols/demangler.h"
#include "symbols/elf_file.h"
#include "symbols/ranges.h"

/* One of a file's tables. */
struct elf_symbols {
	Elf *elf;
	Elf_Data *entries;
	size_t strings;
};

bool elf_symbols_open(struct elf_symbols *table, const struct elf_file *file, const char *section);
/* The name, or NULL after the last symbol. */
const char *elf_symbols_at(const struct elf_symbols *table, size_t index, GElf_Sym *symbol);
/* 0 if .symtab has no such symbol. */
uint64_t elf_symbols_address_of(const struct elf_file *file, const char *name);

/*
 * Adds those of ".symtab" or ".dynsym", as ranges whose value is the name, and leaves one for each
 * address. A kernel module's count from the start of its code. False if there is no memory.
 */
bool elf_symbols_add(range_vector *symbols, const struct elf_file *file, const char *section,
		     struct demangler *demangler);
/* Where perf ends a symbol that has no size and no successor. */
uint64_t last_symbol_end(uint64_t start);
