/* An open trace.dat, as the files of this folder share it. */
#pragma once

#include "formats/tracedat/layout.h"
#include "formats/tracedat/timing.h"
#include "formats/tracedat/tracedat.h"
#include "model/gaps.h"
#include "tracepoint/tracing_data.h"

/* A part of the file. Version 6 has no sections, but its metadata is laid out like their bodies. */
struct section {
	uint16_t id, flags;
	uint32_t description;
	uint64_t header; /* the offset that options point at */
	uint64_t offset, size;
};

struct option_record {
	uint16_t id;
	uint64_t offset; /* of its header, or of its section if that is compressed */
	struct span payload;
};

/* A line of a table of CPUs. */
struct cpu_entry {
	uint32_t cpu;
	uint64_t offset, size;
};

struct buffer {
	struct instance instance;
	uint64_t header; /* of its section */
	uint32_t page_size;
	bool compressed;
	uint32_t missing_cpu; /* 1 + one of those whose data lie beyond the end of the file; or 0 */
	uint64_t text_offset, text_size;
	struct buffer_timing timing;
};

/* The pages of one CPU. If they are compressed, `offset` is that of the first block. */
struct cpu_data {
	struct stream stream;
	uint64_t offset, end;
	bool is_cut;
};

/* What only version 6 has, after its metadata. */
struct version6_tail {
	uint32_t cpu_count;
	bool has_options;
	struct span cpu_table; /* the top instance's: a u64 offset and size for each CPU */
	struct span clock_text;
};

struct tracedat {
	struct trace trace;
	struct tracing_data tracing;
	unsigned version;
	bool swap;
	uint8_t user_long_size;
	uint32_t page_size;
	enum compression compression;
	struct span compression_version;
	uint64_t header_size, first_options;
	struct version6_tail tail;

	/* In the order in which they were found. */
	VECTOR(struct section) sections;
	VECTOR(struct option_record) options;
	VECTOR(byte_vector) kept;          /* what formats and options point into */
	VECTOR(struct cpu_entry) top_cpus; /* the top instance's table */
	struct timing timing;
	struct map processes; /* from a thread's id to an int32_t, that of its process */
};

static inline struct tracedat *tracedat_of(const struct trace *trace)
{
	return container_of(trace, struct tracedat, trace);
}

static inline const struct buffer *buffer_of(const struct instance *instance)
{
	return container_of(instance, const struct buffer, instance);
}

static inline const struct cpu_data *cpu_data_of(const struct stream *stream)
{
	return container_of(stream, const struct cpu_data, stream);
}

/* Records damage and goes on. */
#define note_damage(file, ...) findings_damage(&(file)->trace.findings, __VA_ARGS__)
#define absorb_damage(file, offset, error) findings_absorb(&(file)->trace.findings, offset, error)

/* A cursor over up to `size` bytes of the file, read into `room`. */
struct tl_error *file_peek(const struct tracedat *file, uint64_t offset, void *room, size_t size,
			   struct cursor *in);
/* Makes `bytes` last as long as the file, and empties it. */
struct tl_error *file_keep(struct tracedat *file, byte_vector *bytes, struct span *kept);

/* The first with that id, or NULL. */
const struct section *section_find(const struct tracedat *file, enum option_id id);
const struct option_record *option_find(const struct tracedat *file, enum option_id id);
/* The section's body, unpacked. */
struct tl_error *section_load(const struct tracedat *file, const struct section *section,
			      byte_vector *body);

/* `clock` may be empty, and `page_size` 0, for the file's own. */
struct tl_error *buffer_add(struct tracedat *file, struct span name, struct span clock,
			    uint32_t page_size, struct buffer **buffer);
struct buffer *buffer_find(const struct tracedat *file, struct span name);
/* `offset` and `size` are as the CPU tables give them. */
struct tl_error *buffer_add_cpu(struct tracedat *file, struct buffer *buffer, uint32_t cpu,
				uint64_t offset, uint64_t size);

/* Each finds the sections and options, has metadata_read() read them, and adds the buffers. */
struct tl_error *version6_read(struct tracedat *file);
struct tl_error *version7_read(struct tracedat *file);
/* Adds a buffer for a section of pages that no BUFFER option describes. */
struct tl_error *salvage_buffer(struct tracedat *file, const struct section *section);
/* Adds the pages between `offset` and `end` that the streams from `first_stream` on leave out. */
struct tl_error *salvage_unlisted(struct tracedat *file, struct buffer *buffer, size_t first_stream,
				  uint64_t offset, uint64_t end);

/* After this the tables can be asked for, even if the file ends inside its header. */
void metadata_init(struct tracedat *file);
/* Takes in the sections and the options that are not about buffers. */
struct tl_error *metadata_read(struct tracedat *file);
/* Rewrites the text of kallsyms for the boot that the events are from, if that is another. */
struct tl_error *last_boot_move_symbols(struct tracedat *file, byte_vector *symbols);
/* The word in brackets in the text of tracefs's trace_clock, or empty. */
struct span selected_clock(struct span text);

/* Gives the buffers their CPUSTAT figures, and notices those that ran on another clock. */
void statistics_apply(struct tracedat *file);
/* Whether the statistics say that nothing was read from this CPU of the instance. */
bool statistics_say_empty(const struct tracedat *file, struct span instance, uint32_t cpu);
struct gap_signs statistics_of_losses(const struct stream *stream);
/* The name for a buffer whose option is lost: that of the first instance which has none yet. */
struct span statistics_unclaimed_instance(const struct tracedat *file);
