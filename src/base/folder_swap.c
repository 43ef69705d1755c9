#include "base/folder_swap.h"

#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/scratch_folder.h"

char *path_join(const char *folder, const char *name)
{
	char *path;

	return asprintf(&path, "%s/%s", folder, name) < 0 ? NULL : path;
}

void make_parent_folders(char *path, size_t known)
{
	for (char *slash = path + known; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, ACCESSPERMS);
		*slash = '/';
	}
}

struct tl_error *folder_list(struct folder_listing *listing, const char *folder, file_test *picks)
{
	FTS *walk = fts_open((char *[]){ (char *)folder, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
	bool has_memory = walk;
	int last_kind = 0;

	for (FTSENT *entry; has_memory && (entry = fts_read(walk)); last_kind = entry->fts_info) {
		int kind = entry->fts_info;

		if (kind == FTS_D && span_starts(span_of(entry->fts_name), SCRATCH_PREFIX)) {
			fts_set(walk, entry, FTS_SKIP);
		} else if (kind == FTS_F && picks &&
			   picks(entry->fts_path, entry->fts_path + strlen(folder) + 1)) {
			const char *path = arena_string(&listing->arena, span_of(entry->fts_path));

			has_memory = path && vector_push(&listing->files, path);
		} else if (kind == FTS_DP) {
			bool is_empty = last_kind == FTS_D;

			listing->has_others |=
				is_empty && entry->fts_level &&
				!span_starts(span_of(entry->fts_name), SCRATCH_PREFIX);
		} else if (kind != FTS_D) {
			listing->has_others = true;
		}
	}
	if (walk)
		fts_close(walk);
	return has_memory ? NULL : error_no_memory();
}

void folder_listing_free(struct folder_listing *listing)
{
	vector_free(&listing->files);
	arena_free(&listing->arena);
}

static bool any_file(const char *path, const char *relative)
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
