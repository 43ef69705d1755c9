/* Replaces the files of one format in a folder, and leaves its other files alone. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"

/* Picks regular files. `relative` is the end of `path`, from the listed folder on. */
typedef bool file_test(const char *path, const char *relative);

bool any_file(const char *path, const char *relative);

/* Starts zeroed. */
struct folder_listing {
	string_vector files; /* the paths of those that were picked, at any depth */
	bool has_others;
	struct arena arena;
};

/* NULL picks nothing. Links are not followed. */
struct tl_error *folder_list(struct folder_listing *listing, const char *folder, file_test *picks);
void folder_listing_free(struct folder_listing *listing);

/*
 * Moves the files of `fresh`, which is in the scratch folder `scratch`, into `folder`, from which
 * the ones that `owns` picks go. If nothing else is in there and `may_exchange` is set, it is one
 * atomic step. Otherwise a failure takes it back, and a kill does not stop it. Block signals first.
 */
struct tl_error *folder_swap(const char *scratch, const char *fresh, const char *folder,
			     file_test *owns, bool may_exchange);
