/* The options that have a structure, taken apart but not yet judged or applied. */
#pragma once

#include "formats/tracedat/file.h"

/* BUFFER and BUFFER_TEXT. Version 6 stops after the name, and a text buffer after the clock. */
struct buffer_option {
	uint64_t header;
	struct span name, clock;
	uint32_t page_size, cpus_left;
	struct cursor cpus;
};

/* False if the option ends before its table of CPUs. */
bool buffer_option_read(const struct tracedat *file, const struct option_record *option,
			struct buffer_option *buffer);
/* False at the end of the table, which was cut short if `cpus_left` is then not 0. */
bool buffer_option_next(struct buffer_option *buffer, struct cpu_entry *entry);

struct guest_option {
	struct span name;
	uint64_t trace_id;
	uint32_t cpus_left;
	struct cursor *in;
};

struct guest_cpu {
	uint32_t cpu;
	int32_t host_tid;
};

/* An option that is too short shows in the cursor. */
struct guest_option guest_option_read(struct cursor *in);
bool guest_option_next(struct guest_option *guest, struct guest_cpu *cpu);
