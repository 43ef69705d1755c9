/*
 * Symbols from lists in text. They become ranges whose value is the name, which stays in the text:
 * that is changed, and must be followed by a NUL. The functions are false if there is no memory.
 */
#pragma once

#include "base/span.h"
#include "symbols/ranges.h"

struct kernel_symbols {
	range_vector kernel, modules;
	uint64_t anchor_address; /* 0 if the list lacks the anchor */
};

bool kernel_symbols_parse(struct kernel_symbols *symbols, byte_vector *kallsyms,
			  const char *anchor);
/* Whether one of `modules` belongs to the module at `path`, or called "[NAME]". */
bool kernel_symbol_is_of(const struct range *symbol, const char *path);

/* Lines of "START SIZE NAME". Where code was replaced, the later line counts. */
bool jit_symbols_parse(range_vector *symbols, byte_vector *map);
