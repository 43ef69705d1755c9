#include "base/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/folder_swap.h"
#include "base/input.h"
#include "base/path.h"
#include "base/sudo.h"

#define FILE_MODE 0666
#define FOLDER_MODE 0777

static bool same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static char *parent_of(const char *path)
{
	AUTO_FREE char *copy = strdup(path);

	return copy ? strdup(dirname(copy)) : NULL;
}

static bool stat_input(const char *name, struct stat *status)
{
	return !(strcmp(name, "-") != 0 ? stat(name, status) : fstat(STDIN_FILENO, status));
}

static bool is_private(const char *path, const char *relative)
{
	struct stat input;

	(void)relative;
	return stat_input(path, &input) && !(input.st_mode & S_IROTH) &&
	       (S_ISREG(input.st_mode) || S_ISDIR(input.st_mode));
}

/* A trace holds the kernel's addresses, so what is made of it must be no easier to read. */
static struct tl_error *find_private_input(const struct destination_request *request, bool *found)
{
	vector_each(name, &request->inputs) {
		CLEANUP(folder_listing_free) struct folder_listing inside = { 0 };

		if (is_folder(*name))
			TRY(folder_list(&inside, *name, is_private));
		*found |= inside.files.count || is_private(*name, NULL);
	}
	return NULL;
}

/* Opens a file of the output, which it may have to make. */
static int create(const struct destination *destination, const char *path, int flags)
{
	int fd = open(path, flags | O_RDWR | O_CLOEXEC,
		      destination->is_private ? S_IRUSR | S_IWUSR : FILE_MODE);

	if (fd >= 0 && destination->is_private)
		give_to_sudo_user(fd);
	return fd;
}

/* Who gets the files must be able to reach and remove them. */
static void hand_over_folder(const struct destination *destination, const char *path)
{
	int fd = destination->is_private ?
			 open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC) :
			 -1;

	if (fd < 0)
		return;
	give_to_sudo_user(fd);
	close(fd);
}

/* `path` exists. It is an input, too, if it is a file in a folder that is one. */
static struct tl_error *check_not_input(const struct destination_request *request, const char *path)
{
	AUTO_FREE char *parent = parent_of(path);
	struct stat file, folder, input;

	if (!parent)
		return error_no_memory();
	if (stat(path, &file) || stat(parent, &folder))
		return error_system("cannot write to %s", request->path);
	vector_each(name, &request->inputs) {
		if (!stat_input(*name, &input))
			continue;
		if (same_file(&input, &file) ||
		    (S_ISREG(file.st_mode) && same_file(&input, &folder)))
			return error_failed("writing %s would replace the input %s; choose another "
					    "name",
					    request->path, *name);
	}
	return NULL;
}

static struct tl_error *make_scratch(struct destination *destination)
{
	AUTO_FREE char *parent = parent_of(destination->place);

	if (!parent)
		return error_no_memory();
	struct tl_error *error = scratch_folder_make_in(
		&destination->scratch, destination->is_staged_inside ? destination->place : parent);

	if (error)
		return error_wrap(error, "cannot write to %s", destination->request->path);
	destination->staged = path_join(destination->scratch.path, "new");
	return destination->staged ? NULL : error_no_memory();
}

static struct tl_error *open_in_place(struct destination *destination, int fd)
{
	const char *path = destination->request->path;
	struct input spool;

	if (fd < 0)
		return error_system("cannot write to %s", path);
	destination->sink = sink_for(fd, strcmp(path, "-") != 0 ? path : "standard output");
	if (!destination->request->needs_seek)
		return NULL;
	destination->stream = destination->sink;
	struct tl_error *error = input_create(&spool, destination->stream.name);

	destination->sink = (struct sink){ spool.fd, "a temporary file (set TMPDIR)" };
	return error;
}

/* A file without a name leaves nothing behind even if the machine stops. */
static struct tl_error *open_file(struct destination *destination, const struct stat *old)
{
	const char *path = destination->request->path;
	AUTO_FREE char *parent = parent_of(destination->place);
	int fd = -1;

	if (old && S_ISDIR(old->st_mode))
		return error_failed("%s is a folder, and this format is one file", path);
	if (old && access(destination->place, W_OK))
		return error_system("cannot write to %s", path);
	if (parent && !access("/proc/self/fd", X_OK))
		fd = create(destination, parent, O_TMPFILE);
	destination->is_nameless = fd >= 0;
	if (fd < 0) {
		TRY(make_scratch(destination));
		fd = create(destination, destination->staged, O_CREAT | O_EXCL);
	}
	if (fd < 0)
		return error_system("cannot write to %s", path);
	destination->sink = (struct sink){ fd, path };
	if (old && !destination->is_private)
		fchmod(fd, old->st_mode & ACCESSPERMS);
	return NULL;
}

static struct tl_error *check_old_folder(const struct destination *destination)
{
	const struct destination_request *request = destination->request;
	CLEANUP(folder_listing_free) struct folder_listing old = { 0 };

	TRY(folder_list(&old, destination->place, request->owns));
	if ((old.files.count || old.has_others) && !request->overwrite)
		return error_failed("the folder %s is not empty; --overwrite replaces its files "
				    "of this format",
				    request->path);
	vector_each(file, &old.files)
		TRY(check_not_input(request, *file));
	return NULL;
}

/* A mount point and the current folder must stay the folders that they are. */
static bool can_be_swapped(const char *path, const struct stat *status)
{
	AUTO_FREE char *parent = parent_of(path);
	struct stat above, current;

	return parent && !access(parent, W_OK) && !stat(parent, &above) &&
	       above.st_dev == status->st_dev && !stat(".", &current) &&
	       !same_file(&current, status);
}

static struct tl_error *open_folder(struct destination *destination, const struct stat *old)
{
	const char *path = destination->request->path;

	if (old && !S_ISDIR(old->st_mode))
		return error_failed("%s is not a folder, and this format needs one", path);
	if (old)
		TRY(check_old_folder(destination));
	destination->is_staged_inside = old && !can_be_swapped(destination->place, old);
	TRY(make_scratch(destination));
	if (mkdir(destination->staged, FOLDER_MODE))
		return error_system("cannot write to %s", path);
	if (old) {
		/* Only root can keep another's ownership. */
		(void)!chown(destination->staged, old->st_uid, old->st_gid);
		chmod(destination->staged, old->st_mode & ALLPERMS);
	} else {
		hand_over_folder(destination, destination->staged);
	}
	return NULL;
}

/* Links such as /dev/stdout are the system's own. */
static bool follows_link(const struct destination_request *request)
{
	struct span path = span_of(request->path);

	return !request->is_private || span_starts(path, "/dev/std") ||
	       span_starts(path, "/dev/fd/") || span_starts(path, "/proc/self/fd/");
}

struct tl_error *destination_open(struct destination *destination,
				  const struct destination_request *request)
{
	bool is_standard = !strcmp(request->path, "-");
	struct stat old = { 0 }, out;
	bool exists = !is_standard && !(follows_link(request) ? stat : lstat)(request->path, &old);

	*destination =
		(struct destination){ .request = request, .is_private = request->is_private };
	if (!exists && !is_standard && (errno != ENOENT || !*request->path))
		return error_system("cannot write to '%s'", request->path);
	if (!exists && !is_standard && !lstat(request->path, &out))
		return error_failed("%s is a link to nothing; remove it, or name its target",
				    request->path);
	TRY(find_private_input(request, &destination->is_private));
	if (is_standard && request->owns)
		return error_usage("this format is a folder, which cannot go to standard output");
	exists = exists && !S_ISLNK(old.st_mode);
	if (exists)
		destination->place = follows_link(request) ? realpath(request->path, NULL) :
							     strdup(request->path);
	if (destination->place && (S_ISREG(old.st_mode) || S_ISDIR(old.st_mode)))
		TRY(check_not_input(request, destination->place));
	is_standard |= exists && !fstat(STDOUT_FILENO, &out) && same_file(&old, &out);
	if (!request->owns &&
	    (is_standard || (exists && !S_ISREG(old.st_mode) && !S_ISDIR(old.st_mode)))) {
		free(destination->place);
		destination->place = NULL;
		return open_in_place(
			destination,
			is_standard ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) :
				      open(request->path,
					   O_WRONLY | O_CLOEXEC |
						   (follows_link(request) ? 0 : O_NOFOLLOW)));
	}
	if (!destination->place && !(destination->place = strdup(request->path)))
		return error_no_memory();
	return (request->owns ? open_folder : open_file)(destination, exists ? &old : NULL);
}

struct tl_error *destination_file(const struct destination *destination, const char *relative,
				  struct sink *file)
{
	AUTO_FREE char *path = path_join(destination->staged, relative);

	*file = (struct sink){ -1, destination->request->path };
	if (!path)
		return error_no_memory();
	make_parent_folders(path, strlen(destination->staged));
	for (char *slash = path + strlen(destination->staged); (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		hand_over_folder(destination, path);
		*slash = '/';
	}
	file->fd = create(destination, path, O_CREAT);
	if (file->fd < 0)
		return error_system("cannot write %s in %s", relative, file->name);
	lseek(file->fd, 0, SEEK_END);
	return NULL;
}

static struct tl_error *copy_to_stream(const struct destination *destination)
{
	const struct input spool = { destination->sink.name, destination->sink.fd, INT64_MAX };
	CLEANUP(byte_vector_free) byte_vector block = { 0 };
	uint64_t offset = 0;

	do {
		TRY(input_load(&spool, offset, MIB, &block));
		TRY(sink_write(&destination->stream, bytes_span(&block)));
		offset += block.count;
	} while (block.count);
	return NULL;
}

static struct tl_error *keep_old(const char *place)
{
	char *name;

	if (asprintf(&name, "%s.old", place) < 0)
		return error_no_memory();
	AUTO_FREE char *old = name;

	return rename(place, old) && errno != ENOENT ?
		       error_system("cannot keep %s as %s", place, old) :
		       NULL;
}

static struct tl_error *commit_file(struct destination *destination)
{
	char self[sizeof("/proc/self/fd/2147483647")];
	int fd = destination->sink.fd;

	snprintf(self, sizeof(self), "/proc/self/fd/%d", fd);
	/* Some file systems report a full disk only when a descriptor is closed. */
	int copy = dup(fd);

	if (copy >= 0 && close(copy))
		return error_system("cannot write to %s", destination->sink.name);
	if (destination->request->keeps_old)
		TRY(keep_old(destination->place));
	if (destination->is_nameless) {
		if (!linkat(AT_FDCWD, self, AT_FDCWD, destination->place, AT_SYMLINK_FOLLOW))
			return NULL;
		TRY(make_scratch(destination));
		if (linkat(AT_FDCWD, self, AT_FDCWD, destination->staged, AT_SYMLINK_FOLLOW))
			return error_system("cannot write to %s", destination->sink.name);
	}
	return rename(destination->staged, destination->place) ?
		       error_system("cannot write to %s", destination->sink.name) :
		       NULL;
}

static struct tl_error *commit_folder(const struct destination *destination)
{
	const struct destination_request *request = destination->request;
	sigset_t all, before;

	if (!destination->is_staged_inside && !rename(destination->staged, destination->place))
		return NULL;
	/* Without --overwrite, what has appeared in the meantime stays too. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	struct tl_error *error = folder_swap(
		destination->scratch.path, destination->staged, destination->place,
		request->overwrite ? request->owns : NULL, !destination->is_staged_inside);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return error;
}

struct tl_error *destination_commit(struct destination *destination)
{
	if (!destination->place)
		return destination->stream.name ? copy_to_stream(destination) : NULL;
	return destination->request->owns ? commit_folder(destination) : commit_file(destination);
}

void destination_close(struct destination *destination)
{
	if (destination->sink.name && destination->sink.fd >= 0)
		close(destination->sink.fd);
	if (destination->stream.name)
		close(destination->stream.fd);
	scratch_folder_remove(&destination->scratch);
	free(destination->staged);
	free(destination->place);
	*destination = (struct destination){ 0 };
}
