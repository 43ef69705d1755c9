#include "base/folder_swap.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "base/scratch_folder.h"

/* Not with fts(3), which on 32-bit machines takes some folders for empty and reports nothing. */
struct walk {
	struct folder_listing *listing;
	size_t top_size; /* of the path that it starts from */
	file_test *picks;
};

static bool walk_folder(const struct walk *walk, const char *folder);

/* False if there is no memory. */
static bool walk_entry(const struct walk *walk, const char *folder, const char *name)
{
	struct folder_listing *listing = walk->listing;
	AUTO_FREE char *path = path_join(folder, name);
	struct stat status;

	if (!path)
		return false;
	mode_t mode = lstat(path, &status) ? 0 : status.st_mode;

	if (S_ISDIR(mode))
		return span_starts(span_of(name), SCRATCH_PREFIX) || walk_folder(walk, path);
	if (!S_ISREG(mode) || !walk->picks || !walk->picks(path, path + walk->top_size + 1)) {
		listing->has_others = true;
		return true;
	}
	const char *kept = arena_string(&listing->arena, span_of(path));

	return kept && vector_push(&listing->files, kept);
}

static int is_no_dot(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* One that cannot be read, or an empty subfolder, is among the others. */
static bool walk_folder(const struct walk *walk, const char *folder)
{
	struct dirent **entries = NULL;
	int count = scandir(folder, &entries, is_no_dot, NULL);
	bool has_memory = true;

	walk->listing->has_others |= count < 0 || (!count && strlen(folder) > walk->top_size);
	for (int i = 0; i < count; i++) {
		has_memory = has_memory && walk_entry(walk, folder, entries[i]->d_name);
		free(entries[i]);
	}
	free((void *)entries);
	return has_memory;
}

struct tl_error *folder_list(struct folder_listing *listing, const char *folder, file_test *picks)
{
	const struct walk walk = { listing, strlen(folder), picks };

	return walk_folder(&walk, folder) ? NULL : error_no_memory();
}

void folder_listing_free(struct folder_listing *listing)
{
	vector_free(&listing->files);
	arena_free(&listing->arena);
}

bool any_file(const char *path, const char *relative)
{
	(void)path;
	(void)relative;
	return true;
}

static struct tl_error *check_room(const char *folder, const char *relative, file_test *owns)
{
	AUTO_FREE char *path = path_join(folder, relative);
	struct stat status;

	if (!path)
		return error_no_memory();
	if (lstat(path, &status) || (S_ISREG(status.st_mode) && owns && owns(path, relative)))
		return NULL;
	return error_failed("%s is in the way, and is not of the format being written", path);
}

static struct tl_error *move_in(const char *file, const char *folder, const char *relative)
{
	AUTO_FREE char *path = path_join(folder, relative);

	if (!path)
		return error_no_memory();
	make_parent_folders(path, strlen(folder));
	return rename(file, path) ? error_system("cannot write %s", path) : NULL;
}

struct tl_error *folder_swap(const char *fresh, const char *folder, file_test *owns,
			     bool may_exchange)
{
	CLEANUP(folder_listing_free) struct folder_listing old = { 0 };
	CLEANUP(folder_listing_free) struct folder_listing new = { 0 };
	size_t skip = strlen(fresh) + 1;

	TRY(folder_list(&old, folder, owns));
	if (may_exchange && !old.has_others &&
	    !renameat2(AT_FDCWD, fresh, AT_FDCWD, folder, RENAME_EXCHANGE))
		return NULL;
	TRY(folder_list(&new, fresh, any_file));
	vector_each(file, &new.files)
		TRY(check_room(folder, *file + skip, owns));
	vector_each(file, &old.files) {
		if (unlink(*file))
			return error_system("cannot remove %s", *file);
	}
	vector_each(file, &new.files)
		TRY(move_in(*file, folder, *file + skip));
	return NULL;
}
