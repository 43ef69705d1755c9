#include "base/scratch_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>

#define OPEN_FOLDERS 16

const char *temporary_folder(void)
{
	const char *folder = secure_getenv("TMPDIR");

	return folder && *folder ? folder : "/tmp";
}

char *scratch_template(void)
{
	char *name;

	if (asprintf(&name, "%s/tracelathe.XXXXXX", temporary_folder()) < 0)
		return NULL;
	return name;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	(void)status;
	(void)kind;
	(void)place;
	remove(path);
	return 0;
}

static void remove_tree(const char *path)
{
	nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

/* In the child. A signal handler could not do this: it needs global state, and misses SIGKILL. */
static _Noreturn void clean_up_after_parent(const char *path, int lifeline)
{
	char byte;

	dup2(lifeline, STDIN_FILENO);
	closefrom(STDIN_FILENO + 1);
	while (read(STDIN_FILENO, &byte, 1) < 0 && errno == EINTR)
		continue;
	remove_tree(path);
	_exit(0);
}

static struct tl_error *start_cleaner(struct scratch_folder *folder)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return error_system("cannot make a pipe");
	folder->maker = getpid();
	folder->cleaner = fork();
	if (!folder->cleaner)
		clean_up_after_parent(folder->path, ends[0]);
	struct tl_error *error =
		folder->cleaner < 0 ? error_system("cannot start a process") : NULL;

	/* So that it outlives a kill of the whole group. */
	if (!error)
		setpgid(folder->cleaner, 0);
	close(ends[0]);
	folder->lifeline = ends[1];
	return error;
}

struct tl_error *scratch_folder_make(struct scratch_folder *folder)
{
	return scratch_folder_make_in(folder, NULL);
}

/* The cleaner starts first, so that no moment is left in which a kill leaves the folder behind. */
struct tl_error *scratch_folder_make_in(struct scratch_folder *folder, const char *parent)
{
	sigset_t all, before;
	uint64_t unique;

	if (getrandom(&unique, sizeof(unique), 0) != sizeof(unique))
		return error_system("cannot choose a temporary name");
	if (asprintf(&folder->path, "%s/%s%016" PRIx64, parent ?: temporary_folder(),
		     parent ? SCRATCH_PREFIX : "tracelathe.", unique) < 0) {
		folder->path = NULL;
		return error_no_memory();
	}
	/* The cleaner keeps all signals blocked. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	struct tl_error *error = start_cleaner(folder);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!error && mkdir(folder->path, S_IRWXU))
		error = error_system("cannot make a temporary folder%s",
				     parent ? "" : " (set TMPDIR)");
	if (error) {
		free(folder->path);
		folder->path = NULL;
	}
	return error;
}

void scratch_folder_remove(struct scratch_folder *folder)
{
	/* After a fork the folder is still the parent's. */
	bool is_ours = folder->maker == getpid();

	if (folder->path && is_ours)
		remove_tree(folder->path);
	if (folder->cleaner)
		close(folder->lifeline);
	/* The program's own children may hold the lifeline too. */
	if (folder->cleaner > 0 && is_ours && !kill(folder->cleaner, SIGKILL))
		TEMP_FAILURE_RETRY(waitpid(folder->cleaner, NULL, 0));
	free(folder->path);
	*folder = (struct scratch_folder){ 0 };
}
