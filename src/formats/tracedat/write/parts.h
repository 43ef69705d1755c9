/* What the files of the writer share. */
#pragma once

#include "base/compress.h"
#include "base/draft.h"
#include "formats/tracedat/assembly.h"
#include "formats/tracedat/blocks.h"
#include "formats/tracedat/write/usage.h"
#include "formats/tracedat/writer.h"

/* Larger blocks pack better and faster, but a reader holds one for each CPU. */
#define LARGE_BLOCK (128 * KIB)
#define SMALL_BLOCK (40 * KIB)
#define MOST_LARGE_BLOCKS 64

/* Whole pages in the temporary file, or in one of an assembly. */
struct page_run {
	const struct input *input;
	uint64_t offset, size;
};

/* What one CPU of one instance has in a piece. */
struct cpu_pages {
	const struct instance *instance;
	uint32_t cpu;
	const struct cpu_data *original; /* if it is not NULL, there are no runs */
	VECTOR(struct page_run) runs;
	uint64_t offset, size; /* in the output, once they are written */
};

struct dat_piece {
	VECTOR(struct cpu_pages *) cpus;
	struct usage usage;
};

struct dat_writer {
	struct trace *trace;
	struct tracedat *file;     /* NULL if the trace has another format */
	const struct text *tables; /* those of an assembly; or NULL */
	struct dat_settings settings;
	uint32_t page_size; /* of the file's header; in version 6, of every instance */
	uint32_t cpu_count;
	struct input spool;
	struct map lanes;
	VECTOR(struct dat_piece *) pieces;
	struct usage_cache cache;
	struct arena arena;
};

/* One piece on its way into a file. */
struct dat_output {
	const struct dat_writer *writer;
	struct dat_piece *piece;
	struct draft draft;
	struct compressor compressor;
};

static inline uint32_t page_size_of(const struct dat_writer *writer,
				    const struct instance *instance)
{
	return writer->file && writer->settings.version > 6 ? buffer_of(instance)->page_size :
							      writer->page_size;
}

/* Appends a string and its NUL. */
static inline void append_string(struct text *out, const char *string)
{
	text_span(out, (struct span){ string, strlen(string) + 1 });
}

/* writer.c: to piece 0. */
struct tl_error *dat_writer_add_source(struct dat_writer *writer, const struct instance *instance,
				       const struct dat_source *source);

/* tables.c: the body of a section from OPTION_HEADER_INFO to OPTION_CMDLINES. */
struct tl_error *append_table(const struct dat_output *output, enum option_id id, struct text *out);
/* The same without a copy, if an assembly has it; else empty. */
struct span given_table(const struct dat_writer *writer, enum option_id id);

/* assembly.c: the assembly as a trace without events. Close it whatever this returns. */
struct tl_error *assembly_describe(const struct dat_assembly *assembly, struct trace **trace);

static inline void close_trace(struct trace **trace)
{
	trace_close(*trace);
}

/* options.c: those that do not point into the file. */
void append_options(const struct dat_writer *writer, struct text *out);
void append_option(const struct dat_writer *writer, enum option_id id, struct span payload,
		   struct text *out);
const char *clock_name_of(const struct dat_writer *writer, const struct instance *instance);
/* The instance that becomes the top one; or NULL. */
const struct instance *top_instance(const struct dat_writer *writer);
/* Whether the option holds the offset of a section with a copy of one of the kernel's files. */
bool points_at_attachment(const struct dat_writer *writer, const struct option_record *option);

/* data.c */
struct tl_error *write_pages(struct dat_output *output, struct cpu_pages *pages);
struct tl_error *write_text(struct dat_output *output, const struct instance *instance);
/* Appends a u32 packed size, a u32 plain size and the packed bytes. */
struct tl_error *append_packed(const struct dat_writer *writer, struct compressor *compressor,
			       struct span plain, struct text *out);

/* container6.c and container7.c: all that follows the page size in the file's header. */
struct tl_error *write_version6(struct dat_output *output);
struct tl_error *write_version7(struct dat_output *output);
