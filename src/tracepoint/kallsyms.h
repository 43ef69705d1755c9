/* The kernel's symbols, from the text of /proc/kallsyms. */
#pragma once

#include "base/error.h"
#include "base/span.h"
#include "base/vector.h"

struct kallsyms_entry {
	uint64_t address;
	uint32_t name; /* offset in the text */
};

struct kallsyms {
	byte_vector text;
	VECTOR(struct kallsyms_entry) entries; /* by address, then in the order of the text */
};

struct kernel_symbol {
	uint64_t address;
	uint64_t size; /* up to the next symbol */
	struct span name, module;
};

/* Some events hold a place in the kernel's code as 32 bits, which their format adds to this. */
#define TEXT_START "_stext"

/* Which of several names for one address to take. */
enum alias_rule {
	ALIAS_FIRST,     /* as the kernel does */
	ALIAS_TRACE_CMD, /* at the very address, whichever libtraceevent's search meets */
};

/* Indexes `text`. Lines that make no sense are left out, and then give ERROR_DAMAGED. */
struct tl_error *kallsyms_parse(struct kallsyms *table);
void kallsyms_free(struct kallsyms *table);

struct kernel_symbol kallsyms_at(const struct kallsyms *table, size_t index);
bool kallsyms_find(const struct kallsyms *table, uint64_t address, enum alias_rule rule,
		   struct kernel_symbol *symbol);
/* 0 if there is no such symbol. Reads the whole table. */
uint64_t kallsyms_address_of(const struct kallsyms *table, struct span name);
