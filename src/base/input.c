#include "base/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/scratch_folder.h"
#include "base/sink.h"

#define BLOCK (64 * KIB)

bool is_regular_file(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode);
}

struct tl_error *input_create(struct input *input, const char *path)
{
	AUTO_FREE char *name = scratch_template();

	*input = (struct input){ .path = path, .fd = -1 };
	if (!name)
		return error_no_memory();
	input->fd = mkostemp(name, O_CLOEXEC);
	if (input->fd < 0 || unlink(name))
		return error_system("cannot make a temporary copy of %s (set TMPDIR)", path);
	return NULL;
}

struct tl_error *input_append(struct input *input, struct span bytes)
{
	input->size += bytes.size;
	return write_fully(input->fd, "a temporary file (set TMPDIR)", bytes);
}

/* Copies all that `from` gives. */
static struct tl_error *spool(struct input *input, int from)
{
	char block[BLOCK];

	TRY(input_create(input, input->path));
	for (;;) {
		ssize_t got = TEMP_FAILURE_RETRY(read(from, block, sizeof(block)));

		if (got <= 0)
			return got ? error_system("cannot read %s", input->path) : NULL;
		TRY(input_append(input, (struct span){ block, (size_t)got }));
	}
}

struct tl_error *input_open(struct input *input, const char *path)
{
	bool standard = !strcmp(path, "-");
	int fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
			    open(path, O_RDONLY | O_CLOEXEC);
	struct tl_error *error;
	struct stat status;

	*input = (struct input){ .path = standard ? "standard input" : path, .fd = -1 };
	if (fd < 0)
		return error_system("cannot open %s", input->path);
	if (fstat(fd, &status)) {
		error = error_system("cannot read %s", input->path);
	} else if (S_ISREG(status.st_mode) && status.st_size && lseek(fd, 0, SEEK_CUR) == 0) {
		input->fd = fd;
		input->size = (uint64_t)status.st_size;
		return NULL;

	} else if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)) {
		error = error_failed("%s is a device, not a trace file", input->path);
	} else {
		error = spool(input, fd);
	}
	close(fd);
	if (error)
		input_close(input);
	return error;
}

void close_if_open(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

void input_close(struct input *input)
{
	close_if_open(&input->fd);
}

struct tl_error *input_read(const struct input *input, uint64_t offset, void *into, size_t size,
			    size_t *got)
{
	size = offset < input->size ? (size_t)MIN(size, input->size - offset) : 0;
	for (*got = 0; *got < size;) {
		ssize_t count =
			pread(input->fd, (char *)into + *got, size - *got, (off_t)(offset + *got));

		if (count == 0)
			break;
		if (count < 0 && errno != EINTR)
			return error_system("cannot read %s", input->path);
		*got += (size_t)MAX(count, 0);
	}
	return NULL;
}

struct tl_error *input_load(const struct input *input, uint64_t offset, uint64_t size,
			    byte_vector *bytes)
{
	size = offset < input->size ? MIN(size, input->size - offset) : 0;
	bytes->count = 0;
	if (size > SIZE_MAX / 2 || !vector_reserve(bytes, (size_t)size))
		return error_no_memory();
	return input_read(input, offset, bytes->items, (size_t)size, &bytes->count);
}

struct tl_error *input_find(const struct input *input, struct span needle, uint64_t from,
			    uint64_t to, uint64_t *found)
{
	char block[BLOCK / 4];

	for (*found = to; from < to;) {
		size_t got;

		TRY(input_read(input, from, block, (size_t)MIN(sizeof(block), to - from), &got));
		if (got < needle.size)
			break;
		const char *match = memmem(block, got, needle.data, needle.size);

		if (match) {
			*found = from + (uint64_t)(match - block);
			break;
		}
		from += got - needle.size + 1;
	}
	return NULL;
}
