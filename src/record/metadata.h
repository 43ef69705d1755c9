/* What a trace.dat needs besides pages, read from the running kernel. */
#pragma once

#include "formats/tracedat/assembly.h"
#include "record/tracing.h"

#define CYCLE_CLOCK "x86-tsc"
#define SCALED_CYCLE_CLOCK "tsc2nsec"

uint32_t metadata_cpu_count(void);
/* Adds the instance with its present clock and page size. */
struct tl_error *metadata_add_buffer(struct dat_assembly *assembly, const struct tracing_dir *dir,
				     struct dat_buffer **buffer);
/*
 * All six tables, the number of CPUs, and the options UNAME and VERSION. Call it once the buffers
 * are added and their events are chosen: unless `all_formats`, it takes only the formats of those.
 */
struct tl_error *metadata_gather(struct dat_assembly *assembly, const struct tracing_dir *top,
				 bool all_formats);
/* Of those, only the names of tasks and the constant strings. */
struct tl_error *metadata_read_names(struct dat_assembly *assembly, const struct tracing_dir *top);
/* Appends those of one CPU, as the file holds them. */
struct tl_error *metadata_read_statistics(const struct tracing_dir *dir, uint32_t cpu,
					  struct text *out);
/* Those names, and the formats of events that have been enabled since. */
struct tl_error *metadata_refresh(struct dat_assembly *assembly, const struct tracing_dir *top);
/* Once drained: the same, and process ids and the statistics. */
struct tl_error *metadata_conclude(struct dat_assembly *assembly, const struct tracing_dir *top);

/* metadata_symbols.c: reads them earlier than metadata_gather() would, or anew. */
struct tl_error *metadata_read_symbols(struct dat_assembly *assembly,
				       const struct tracing_dir *top);
/* Only those that the assembly's pages need, if they are few enough to look through. */
struct tl_error *metadata_read_needed_symbols(struct dat_assembly *assembly,
					      const struct tracing_dir *top);
/* The text of last_boot_info, if a persistent buffer holds events of an earlier boot; else NULL. */
const char *metadata_earlier_boot(const struct tracing_dir *dir, struct arena *arena);
/* All, moved to their addresses of that boot, so that any reader names them right. */
struct tl_error *metadata_read_earlier_symbols(struct dat_assembly *assembly,
					       const struct tracing_dir *top, const char *boot);
/* Before metadata_gather(), leaves the symbols to one of those. */
void metadata_defer_symbols(struct dat_assembly *assembly);
bool metadata_lacks_symbols(const struct dat_assembly *assembly);
/* Whether the kernel gave zeros for their addresses. */
bool metadata_hides_symbols(struct dat_assembly *assembly);
struct tl_error *metadata_load_symbols(struct dat_assembly *assembly, const char *path);

/* metadata_clocks.c: from the kernel's perf interface. Fails if that does not say how cycles become
 * nanoseconds. */
struct tl_error *metadata_cycle_scale(uint32_t *multiplier, uint32_t *shift);
/* The option TSC2NSEC. */
struct tl_error *metadata_add_cycle_scale(struct dat_assembly *assembly, uint32_t multiplier,
					  uint32_t shift);
/* The option DATE, for the instance's clock. `multiplier` is 0 unless that counts cycles. */
struct tl_error *metadata_add_date(struct dat_assembly *assembly, const struct tracing_dir *dir,
				   uint32_t multiplier, uint32_t shift);

/* For those three files. The count is the 32 bits at `position`. */
void metadata_add_to_count(struct text *text, size_t position, uint32_t more);
/* Appends the file after its size, which takes `width` bytes. */
struct tl_error *metadata_append_file(const struct tracing_dir *dir, const char *file,
				      unsigned width, struct text *out);
/* Makes an option of the text, and empties it. */
struct tl_error *metadata_add_text(struct dat_assembly *assembly, enum option_id id,
				   struct text *text);
