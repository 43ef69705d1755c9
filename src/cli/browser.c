#include "cli/browser.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/sink.h"

static bool is_set(const char *variable)
{
	const char *value = getenv(variable);

	return value && *value;
}

bool has_desktop(void)
{
	return (is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")) && !is_set("SSH_CONNECTION");
}

static struct tl_error *write_page(const char *path, const char *page)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return error_system("cannot write %s", path);
	struct tl_error *error = write_fully(fd, path, span_of(page));

	close(fd);
	return error;
}

/* In a session of its own, so that the Ctrl-C that ends the viewer spares the browser. */
static struct tl_error *launch(char *path)
{
	static char program[] = "xdg-open";
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	sigset_t signals;
	pid_t child;

	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK |
						      POSIX_SPAWN_SETSIGDEF);
	sigemptyset(&signals);
	posix_spawnattr_setsigmask(&attributes, &signals);
	sigfillset(&signals);
	posix_spawnattr_setsigdefault(&attributes, &signals);
	posix_spawn_file_actions_init(&files);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_RDWR, 0);
	int failure = posix_spawnp(&child, program, &files, &attributes,
				   (char *[]){ program, path, NULL }, environ);

	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attributes);
	errno = failure;
	return failure ? error_system("cannot run %s", program) : NULL;
}

struct tl_error *browser_open(struct span address, struct scratch_folder *folder)
{
	CLEANUP(arena_free) struct arena arena = { 0 };

	TRY(scratch_folder_make(folder));
	char *path = arena_printf(&arena, "%s/open.html", folder->path);
	const char *page = arena_printf(
		&arena, "<!doctype html><meta http-equiv=\"refresh\" content=\"0;url=%.*s\">\n",
		SPAN_ARGS(address));

	if (!path || !page)
		return error_no_memory();
	TRY(write_page(path, page));
	return launch(path);
}
