/* Finds the folders that hold traces, and the files in them. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"

/* Paths, sorted. Hidden entries are left out, and so are files that are empty or special. */
struct ctf_listing {
	string_vector files, folders;
};

/* NULL if there is no memory. */
const char *ctf_path_in(struct arena *arena, const char *folder, const char *name);

struct tl_error *ctf_list_folder(const char *path, struct arena *arena,
				 struct ctf_listing *listing);
void ctf_listing_free(struct ctf_listing *listing);

/* Appends `path` if it holds a metadata file, and else all such folders below it. */
struct tl_error *ctf_find_folders(const char *path, struct arena *arena, string_vector *found);
