/*
 * All that is known of one binary of a trace. Each part is loaded when it is first needed, under a
 * lock of its own; what was worked out once is then read without a lock.
 */
#pragma once

#include "symbols/frame_rules.h"
#include "symbols/layout.h"
#include "symbols/ranges.h"
#include "symbols/sources.h"

/* What a trace's programs share. */
struct program_context {
	struct places places;
	struct demangler *user_demangler, *kernel_demangler; /* NULL: names stay mangled */
	struct findings *findings;
};

struct program {
	const struct program_context *context;
	struct demangler *demangler;
	struct identity identity;
	struct program *next;
	atomic_bool was_missed; /* something was asked that its files would have answered */

	/* For these members, the symbols and the frame rules: they share `file`. */
	pthread_mutex_t lock;
	atomic_bool is_located;
	bool is_found, saw_other_build;
	struct elf_file file, symbol_file;
	struct layout layout;
	uint64_t kernel_shift; /* from where it was linked to where it ran */

	atomic_bool has_symbols;
	range_vector symbols;
	byte_vector jit_map;
	struct arena arena;

	struct frame_tables frame_tables;
	struct shared_map frame_rules;

	pthread_mutex_t source_lock;
	atomic_bool tried_sources;
	struct sources *sources;
	struct shared_map source_frames;
};

/* NULL if there is no memory. */
struct program *program_new(const struct program_context *context, const struct binary *binary);
void program_free(struct program *program);

/* Whether one of its files was found. */
bool program_locate(struct program *program);
/* False also if it was not found. */
bool program_link_address(struct program *program, const struct mapping *mapping, uint64_t address,
			  uint64_t *linked);

/* These take an address from program_link_address(), and give NULL if nothing is known of it. */
const struct range *program_symbol(struct program *program, uint64_t linked);
const struct source_frames *program_source(struct program *program, uint64_t linked);
const struct frame_rule *program_frame_rule(struct program *program, uint64_t linked);
