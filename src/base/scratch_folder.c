#include "base/scratch_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/folder_swap.h"

#define OPEN_FOLDERS 16

char *scratch_template(void)
{
	const char *folder = secure_getenv("TMPDIR");
	char *name;

	if (asprintf(&name, "%s/tracelathe.XXXXXX", folder && *folder ? folder : "/tmp") < 0)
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

	setsid();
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
	folder->cleaner = fork();
	if (!folder->cleaner)
		clean_up_after_parent(folder->path, ends[0]);
	struct tl_error *error =
		folder->cleaner < 0 ? error_system("cannot start a process") : NULL;

	close(ends[0]);
	folder->lifeline = ends[1];
	return error;
}

struct tl_error *scratch_folder_make(struct scratch_folder *folder)
{
	return scratch_folder_make_in(folder, NULL);
}

struct tl_error *scratch_folder_make_in(struct scratch_folder *folder, const char *parent)
{
	char *path = parent ? path_join(parent, SCRATCH_PREFIX "XXXXXX") : scratch_template();
	struct tl_error *error;
	sigset_t all, before;

	if (!path)
		return error_no_memory();
	/* No signal may come before the cleaner runs, which keeps them blocked. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	if (mkdtemp(path)) {
		folder->path = path;
		error = start_cleaner(folder);
	} else {
		error = error_system("cannot make a temporary folder%s",
				     parent ? "" : " (set TMPDIR)");
		free(path);
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return error;
}

void scratch_folder_remove(struct scratch_folder *folder)
{
	if (folder->path)
		remove_tree(folder->path);
	if (folder->cleaner)
		close(folder->lifeline);
	/* The program's own children may hold the lifeline too. */
	if (folder->cleaner > 0 && !kill(folder->cleaner, SIGKILL))
		TEMP_FAILURE_RETRY(waitpid(folder->cleaner, NULL, 0));
	free(folder->path);
	*folder = (struct scratch_folder){ 0 };
}
