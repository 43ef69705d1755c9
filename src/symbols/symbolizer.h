/* Names, source lines and callers for the addresses of one trace. Threads share a symbolizer. */
#pragma once

#include "model/mapping.h"
#include "model/trace.h"

struct symbol_options {
	const char *symfs;    /* a folder that stands for the traced machine's root */
	const char *kallsyms; /* a copy of its /proc/kallsyms */
	const char *vmlinux;
	bool no_demangle, demangle_kernel;
	bool debuginfod; /* may ask the servers in DEBUGINFOD_URLS */
};

struct symbolizer;

/* Opens no binary yet, but fails if a file that the options name cannot be read. */
struct tl_error *symbolizer_new(struct trace *trace, const struct symbol_options *options,
				struct symbolizer **symbolizer);
/* Takes NULL. Adds to the trace's findings one notice on the files that were needed in vain. */
void symbolizer_free(struct symbolizer *symbolizer);
/* Keeps symbolizer_free() from reporting the files that were missing. */
void symbolizer_hush(struct symbolizer *symbolizer);
/* Gives that notice now, on the files that were missed so far. */
void symbolizer_notice_missing(struct symbolizer *symbolizer);

/* All texts last as long as the symbolizer. */
struct symbol {
	const char *name;
	uint64_t offset; /* of the address, from the symbol's start */
};

bool symbolizer_find(struct symbolizer *symbolizer, const struct mapping *mapping, uint64_t address,
		     struct symbol *symbol);

/* Whether it is the kernel, and its names come from a list and not from a vmlinux. */
bool symbolizer_uses_kallsyms(struct symbolizer *symbolizer, const struct mapping *mapping);
/* For the kernel's start-up code and data, which its recorded mapping leaves out; else NULL. */
const struct mapping *symbolizer_kernel_mapping(struct symbolizer *symbolizer, uint64_t address);

struct source_frame {
	const char *function; /* NULL if unknown, or if only its symbol names it in full */
	const char *file;     /* the whole path; NULL if unknown */
	unsigned line;
};

/* The functions that were inlined at an address, innermost first, and last the one with them all.
 */
struct source_frames {
	size_t count;
	struct source_frame frames[];
};

/* NULL or empty without debug information. */
const struct source_frames *symbolizer_source(struct symbolizer *symbolizer,
					      const struct mapping *mapping, uint64_t address);
/* As addr2line and objdump take it; or, if the file was not found, the offset in it. */
uint64_t symbolizer_link_address(struct symbolizer *symbolizer, const struct mapping *mapping,
				 uint64_t address);

/* A thread's registers and the top of its stack, as perf_event_open(2) delivers them. */
struct user_state {
	bool is_32_bit;
	bool swap;
	uint64_t register_mask;
	struct span registers; /* a u64 for each bit of the mask */
	struct span stack;     /* from the stack pointer up */
};

/* Stores the thread's address, then one inside each call that led there. Returns how many. */
size_t symbolizer_unwind(struct symbolizer *symbolizer, const struct address_space *space,
			 const struct user_state *state, uint64_t *addresses, size_t capacity);
