/* Compressed files and archives, unpacked into a folder of their own. */
#pragma once

#include "base/arena.h"
#include "base/cancel.h"
#include "base/input.h"
#include "base/scratch_folder.h"

/* What one of the user's files may still unpack to, with all the archives inside it. */
struct unpack_budget {
	uint64_t bytes, entries;
	struct cancel *cancel; /* or NULL */
};

/* Starts zeroed. */
struct unpacked {
	struct scratch_folder folder;
	struct arena arena;
	string_vector files; /* their whole paths, sorted */
	bool is_archive;     /* else its one file is the content of a compressed file */
	size_t skipped;      /* entries that are links or devices, or lead out of the folder */
	const char *damage;  /* why unpacking stopped early; or NULL */
	uint64_t damage_offset;
	const char *cut_file; /* the one that it stopped in; or NULL */
};

struct tl_error *input_is_packed(const struct input *input, bool *is_packed);
struct unpack_budget unpack_budget_for(uint64_t packed_size);

/* Call unpacked_free() whatever this returns. */
struct tl_error *unpack(const struct input *input, struct unpack_budget *budget,
			struct unpacked *unpacked);
void unpacked_free(struct unpacked *unpacked);
