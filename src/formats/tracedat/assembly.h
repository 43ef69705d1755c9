/* A trace.dat put together from what a recorder has: the kernel's texts, and files of pages. */
#pragma once

#include "base/arena.h"
#include "base/input.h"
#include "base/sink.h"
#include "formats/tracedat/layout.h"
#include "formats/tracedat/writer.h"

#define DAT_TABLES (OPTION_CMDLINES - OPTION_HEADER_INFO + 1)

struct dat_option {
	enum option_id id;
	struct span payload;
};

/* Pages of one CPU, or a latency text. A CPU's files follow each other, oldest first. */
struct dat_source {
	uint32_t cpu;
	struct input input; /* not owned; a partial page at its end is left out */
};

struct dat_buffer {
	const char *name; /* "" for the top instance */
	const char *clock;
	uint32_t page_size;
	bool is_text;
	VECTOR(struct dat_source) sources;
};

/* Starts zeroed. */
struct dat_assembly {
	bool swap;
	uint8_t user_long_size;
	uint32_t page_size; /* of the machine */
	uint32_t cpu_count;
	struct text tables[DAT_TABLES]; /* as the file holds them */
	VECTOR(struct dat_option) options;
	VECTOR(struct dat_buffer *) buffers;
	struct arena arena;
};

/* `id` is from OPTION_HEADER_INFO to OPTION_CMDLINES. */
static inline struct text *assembly_table(struct dat_assembly *assembly, enum option_id id)
{
	return &assembly->tables[id - OPTION_HEADER_INFO];
}

/* Copies the payload, which is in the file's byte order. */
struct tl_error *assembly_add_option(struct dat_assembly *assembly, enum option_id id,
				     struct span payload);
/* Replaces the clock and the page size if the name is known already. */
struct tl_error *assembly_add_buffer(struct dat_assembly *assembly, const char *name,
				     const char *clock, uint32_t page_size,
				     struct dat_buffer **buffer);
/*
 * Takes the tables, options and buffers of a trace.dat, but none of its events. The file may end
 * after its task names, as that of an agent does. Takes over `input`.
 */
struct tl_error *assembly_load(struct dat_assembly *assembly, struct input input);
/* Whether that version of the format can hold its buffers. */
struct tl_error *assembly_check(const struct dat_assembly *assembly, unsigned version);
/*
 * Reads all pages, to find up to which address their events need the kernel's symbols: 0 for none,
 * and UINT64_MAX for all.
 */
struct tl_error *assembly_symbols_needed(const struct dat_assembly *assembly, uint64_t *highest);
/* The sink must be able to seek. `settings.names` is not used. */
struct tl_error *assembly_write(const struct dat_assembly *assembly, struct dat_settings settings,
				const struct sink *sink);
void assembly_free(struct dat_assembly *assembly);
