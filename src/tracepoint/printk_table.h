/* Constant strings of the kernel, by address: trace_printk formats and tracepoint_string()s. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"

struct printk_entry {
	uint64_t address;
	struct span escaped; /* as the kernel lists it, without the quotes */
	struct span text;
};

struct printk_table {
	byte_vector text;
	VECTOR(struct printk_entry) entries; /* by address */
	struct arena arena;
};

/* Indexes `text`. Lines that make no sense are left out, and then give ERROR_DAMAGED. */
struct tl_error *printk_table_parse(struct printk_table *table);
void printk_table_free(struct printk_table *table);
/* NULL if there is none at that address. */
const struct printk_entry *printk_table_entry(const struct printk_table *table, uint64_t address);
bool printk_table_find(const struct printk_table *table, uint64_t address, struct span *text);
