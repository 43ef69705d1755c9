/*
 * The lists of event formats in tracing data. The tracer's own list is a u32 count and that many
 * formats, each a u64 size and text. The other is a u32 count of systems, each a name and such a
 * list.
 */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

struct listed_format {
	struct span system, text;
};

/* Walks a list. Where it is damaged, goes on at the next thing that looks like a format. */
struct format_list {
	struct cursor *in;
	struct span system;
	uint32_t systems_left, formats_left;
	const char *damage; /* the first place that made no sense; or NULL */
};

/* `system` names the list's one system, or is NULL for a list of systems. */
struct format_list format_list_over(struct cursor *in, const char *system);
/* For those who want every system, empty ones too: moves on once `formats_left` is 0. */
bool format_list_next_system(struct format_list *list);
/* False at the end; the cursor is then after the last format. */
bool format_list_next(struct format_list *list, struct listed_format *format);
