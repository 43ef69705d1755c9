/* What the files that make up a dump share. */
#pragma once

#include <inttypes.h>

#include "formats/tracedat/dump.h"
#include "formats/tracedat/file.h"

struct dump {
	struct tracedat *file;
	unsigned items;
	const struct sink *sink;
	struct text out;
	/* Version 7. */
	VECTOR(struct section) sections; /* by offset */
	byte_vector strings;             /* all STRINGS sections, end to end */
};

/* Most lines belong to several items, and any one of them brings the line out. */
static inline bool dump_wants(const struct dump *dump, unsigned items)
{
	return dump->items & items;
}

#define dump_printf(dump, items, ...) \
	(dump_wants(dump, items) ? text_printf(&(dump)->out, __VA_ARGS__) : (void)0)

/* Version 7: sorts the sections, reads their descriptions, and lists both. */
struct tl_error *dump_sections(struct dump *dump);
/* The section that the byte at `offset` belongs to, or NULL. */
const struct section *dump_section_holding(const struct dump *dump, uint64_t offset);
/* The line above a section's content. Nothing for NULL, or in version 6. */
void dump_section_title(struct dump *dump, unsigned items, const struct section *section);

/* Prints nothing for a section that holds no headers, formats, symbols or names. */
struct tl_error *dump_metadata(struct dump *dump, const struct section *section);
struct tl_error *dump_options(struct dump *dump);
