#include "formats/ctf/folder.h"

#include <dirent.h>
#include <sys/stat.h>

#include "base/map.h"
#include "base/sort.h"
#include "formats/ctf/metadata.h"

#define DEEPEST_FOLDER 32

struct walk {
	struct arena *arena;
	string_vector *found;
	struct map visited; /* links can lead in circles */
};

const char *ctf_path_in(struct arena *arena, const char *folder, const char *name)
{
	return arena_printf(arena, "%s%s%s", folder, span_ends(span_of(folder), "/") ? "" : "/",
			    name);
}

static bool add_entry(const char *path, struct ctf_listing *listing)
{
	struct stat status;

	if (!path || stat(path, &status))
		return path != NULL;
	if (S_ISDIR(status.st_mode))
		return vector_push(&listing->folders, path);
	return !S_ISREG(status.st_mode) || !status.st_size || vector_push(&listing->files, path);
}

struct tl_error *ctf_list_folder(const char *path, struct arena *arena, struct ctf_listing *listing)
{
	DIR *folder = opendir(path);
	bool listed = true;

	if (!folder)
		return error_system("cannot read the folder %s", path);
	for (struct dirent *entry; listed && (entry = readdir(folder));) {
		if (entry->d_name[0] != '.')
			listed = add_entry(ctf_path_in(arena, path, entry->d_name), listing);
	}
	closedir(folder);
	vector_sort(&listing->files, compare_strings);
	vector_sort(&listing->folders, compare_strings);
	return listed ? NULL : error_no_memory();
}

void ctf_listing_free(struct ctf_listing *listing)
{
	vector_free(&listing->files);
	vector_free(&listing->folders);
}

static struct tl_error *visit(struct walk *walk, const char *path, unsigned depth)
{
	CLEANUP(ctf_listing_free) struct ctf_listing listing = { 0 };
	const char *metadata = ctf_path_in(walk->arena, path, CTF_METADATA_FILE);
	struct stat status;

	if (stat(path, &status) || depth > DEEPEST_FOLDER)
		return NULL;
	uint64_t key = hash_integer(status.st_dev) + status.st_ino;

	if (map_get(&walk->visited, key))
		return NULL;
	if (!metadata || !map_put(&walk->visited, key, path))
		return error_no_memory();
	if (!stat(metadata, &status) && S_ISREG(status.st_mode))
		return vector_push(walk->found, path) ? NULL : error_no_memory();
	TRY(ctf_list_folder(path, walk->arena, &listing));
	vector_each(folder, &listing.folders)
		TRY(visit(walk, *folder, depth + 1));
	return NULL;
}

struct tl_error *ctf_find_folders(const char *path, struct arena *arena, string_vector *found)
{
	struct walk walk = { arena, found };
	struct tl_error *error = visit(&walk, path, 0);

	map_free(&walk.visited);
	return error;
}
