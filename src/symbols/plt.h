/* Names for the stubs through which a program calls its libraries, which have no symbols. */
#pragma once

#include "symbols/elf_symbols.h"

/* Adds "NAME@plt" for each stub to the file's indexed symbols. False if there is no memory. */
bool plt_add(range_vector *symbols, const struct elf_file *file, struct demangler *demangler,
	     struct arena *arena);
