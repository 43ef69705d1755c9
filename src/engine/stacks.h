/*
 * The stack of an event of any format: perf's call chains, ftrace's stack events and LTTng's
 * callstack contexts. The run needs the annotate option `attach_stacks`. Threads share a namer.
 */
#pragma once

#include "engine/session.h"
#include "formats/perf/sample.h"
#include "symbols/symbolizer.h"

/* perf records 127 unless told otherwise, and ftrace at most 512. */
#define MAX_FRAMES 4096

enum address_kind {
	ADDRESS_KERNEL,
	ADDRESS_USER,
	ADDRESS_UNWOUND, /* a user's; only these are expanded into inlined functions, as in perf */
	ADDRESS_FOREIGN, /* of a hypervisor or a guest */
	ADDRESS_NAMED,   /* a text gave only the kernel function's name */
};

struct stack_entry {
	union {
		uint64_t address;
		const char *name; /* ADDRESS_NAMED */
	};
	enum address_kind kind;
};

/* The texts last as long as the namer. */
struct stack_frame {
	uint64_t address;   /* 0 if the trace has only the name */
	struct span name;   /* empty if unknown */
	struct span binary; /* a path, "[kernel.kallsyms]" or "[module]"; empty if unknown */
	bool in_kernel, is_inlined;
	uint64_t offset; /* of the address, from the start of its symbol */
};

struct namer;

/* Call namer_free() whatever this returns, and before the findings are reported. */
struct tl_error *namer_new(const struct session *session, const struct symbol_options *options,
			   struct namer **namer);
void namer_free(struct namer *namer);
/* For a run that starts afresh: only the next namer will know all the files that are missing. */
void namer_hush(struct namer *namer);
/* See symbolizer_notice_missing(). */
void namer_notice_missing(struct namer *namer, const struct trace *trace);

/* The event's stack, innermost first. Returns how many frames it stored: 0 if it has no stack. */
size_t stack_frames(struct namer *namer, const struct event *event, const struct annotation *note,
		    struct stack_frame *frames, size_t capacity);
/* The function at one address of the kernel. `note` may be NULL, but perf's modules need it. */
struct stack_frame kernel_frame(struct namer *namer, const struct trace *trace,
				const struct annotation *note, uint64_t address);

/* The two halves of stack_frames(), for those who keep or count stacks before they name them. */
size_t stack_entries(struct namer *namer, const struct event *event, const struct annotation *note,
		     struct stack_entry *entries, size_t capacity);
/* Where a sample was taken, for one that has no stack. False if it does not say. */
bool sample_address(const struct event *event, struct stack_entry *entry);
/* At least one frame. The note's address spaces last only as long as the run. */
size_t stack_entry_frames(struct namer *namer, const struct trace *trace,
			  const struct annotation *note, struct stack_entry entry,
			  struct stack_frame *frames, size_t capacity);

/* The steps that the perf style shares. */

static inline enum address_kind address_kind_of(enum cpu_mode mode)
{
	return mode == MODE_KERNEL ? ADDRESS_KERNEL :
	       mode == MODE_USER   ? ADDRESS_USER :
				     ADDRESS_FOREIGN;
}

static inline const struct address_space *address_space_for(const struct annotation *note,
							    enum address_kind kind)
{
	return kind == ADDRESS_KERNEL  ? note->kernel_space :
	       kind <= ADDRESS_UNWOUND ? note->user_space :
					 NULL;
}

/* Up to `most` recorded entries, then up to `most` unwound ones, and `capacity` in all. */
size_t sample_stack(struct symbolizer *symbolizer, const struct perf_record *record,
		    const struct perf_sample *sample, const struct annotation *note, size_t most,
		    struct stack_entry *entries, size_t capacity);

struct code_place {
	const struct mapping *mapping; /* or NULL */
	uint64_t address;
	struct symbol symbol;
	const struct source_frames *sources; /* or NULL */
	size_t inlined; /* how many of `sources` stand for the address; 0 if its symbol does */
};

enum place_detail {
	WITH_SYMBOL = 1 << 0,
	WITH_SOURCES = 1 << 1,
	WITH_INLINED = 1 << 2,
};

struct code_place code_place_find(struct symbolizer *symbolizer, const struct annotation *note,
				  struct stack_entry entry, unsigned details);
/* The function to show at that depth instead of the symbol, or NULL. */
const char *code_place_inlined(const struct code_place *place, size_t depth);
