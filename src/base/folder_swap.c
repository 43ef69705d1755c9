#include "base/folder_swap.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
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

struct move {
	char *from, *to;
	size_t known; /* bytes of `to` that name a folder which is there */
};

/* The old files wait in `aside`, which nothing removes, until all new ones have their places. */
struct swap {
	const char *aside, *discarded;
	VECTOR(struct move) moves;
	size_t old_count; /* of those, which come first */
	struct arena arena;
};

static void swap_free(struct swap *swap)
{
	vector_free(&swap->moves);
	arena_free(&swap->arena);
}

static struct tl_error *add_move(struct swap *swap, const char *file, const char *from,
				 const char *to)
{
	struct move move = { arena_string(&swap->arena, span_of(file)),
			     arena_printf(&swap->arena, "%s%s", to, file + strlen(from)),
			     strlen(to) };

	return move.from && move.to && vector_push(&swap->moves, move) ? NULL : error_no_memory();
}

static struct tl_error *add_new_files(struct swap *swap, const char *fresh, const char *folder,
				      file_test *owns)
{
	CLEANUP(folder_listing_free) struct folder_listing new = { 0 };
	struct stat status;

	TRY(folder_list(&new, fresh, any_file));
	vector_each(file, &new.files) {
		TRY(add_move(swap, *file, fresh, folder));
		const char *path = vector_last(&swap->moves)->to;

		if (lstat(path, &status) ||
		    (S_ISREG(status.st_mode) && owns && owns(path, path + strlen(folder) + 1)))
			continue;
		return error_failed("%s is in the way, and is not of the format being written",
				    path);
	}
	return NULL;
}

/* Takes back the first `count` moves. False if a file could not return. */
static bool undo(const struct swap *swap, size_t count)
{
	bool is_whole = true;

	while (count--)
		is_whole &= !rename(swap->moves.items[count].to, swap->moves.items[count].from);
	return is_whole;
}

struct outcome {
	int failure;      /* an errno */
	const char *path; /* that it concerns; or NULL */
};

/* Makes only system calls, as it runs after a fork. */
static struct outcome move_all(const struct swap *swap)
{
	struct outcome outcome = { 0 };
	size_t done = 0;

	if (mkdir(swap->aside, S_IRWXU))
		return (struct outcome){ errno };
	for (; done < swap->moves.count; done++) {
		const struct move *move = &swap->moves.items[done];

		make_parent_folders(move->to, move->known);
		if (rename(move->from, move->to)) {
			outcome = (struct outcome){ errno, done < swap->old_count ? move->from :
										    move->to };
			break;
		}
	}
	if (!outcome.failure || undo(swap, done))
		rename(swap->aside, swap->discarded);
	return outcome;
}

/* In a process of its own, which goes on if the program is killed. The cleaner waits for it too. */
static struct tl_error *move_apart(const struct swap *swap, const char *folder)
{
	struct outcome outcome;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return error_system("cannot make a pipe");
	pid_t child = fork();

	if (!child)
		setpgid(0, 0);
	if (child <= 0)
		outcome = move_all(swap);
	if (!child)
		_exit(write(ends[1], &outcome, sizeof(outcome)) < 0);
	close(ends[1]);
	bool has_ended = child < 0 || read(ends[0], &outcome, sizeof(outcome)) > 0;

	close(ends[0]);
	if (child > 0)
		waitpid(child, NULL, 0);
	if (!has_ended)
		return error_failed("replacing the files of %s was cut short; the old ones that it "
				    "lacks are in %s",
				    folder, swap->aside);
	errno = outcome.failure;
	return errno ? error_system("cannot replace %s", outcome.path ?: folder) : NULL;
}

struct tl_error *folder_swap(const char *scratch, const char *fresh, const char *folder,
			     file_test *owns, bool may_exchange)
{
	CLEANUP(folder_listing_free) struct folder_listing old = { 0 };
	CLEANUP(swap_free) struct swap swap = { 0 };

	TRY(folder_list(&old, folder, owns));
	if (may_exchange && !old.has_others &&
	    !renameat2(AT_FDCWD, fresh, AT_FDCWD, folder, RENAME_EXCHANGE))
		return NULL;
	swap.aside = arena_printf(&swap.arena, "%s.old", scratch);
	swap.discarded = arena_printf(&swap.arena, "%s/old", scratch);
	if (!swap.aside || !swap.discarded)
		return error_no_memory();
	vector_each(file, &old.files)
		TRY(add_move(&swap, *file, folder, swap.aside));
	swap.old_count = old.files.count;
	TRY(add_new_files(&swap, fresh, folder, owns));
	return move_apart(&swap, folder);
}
