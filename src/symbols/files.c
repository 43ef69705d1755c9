#include "symbols/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/huge.h"

#define LARGEST_TEXT (2048 * MIB)
#define READ_SIZE (64 * KIB)

int open_regular(const char *path, uint64_t *size)
{
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return -1;
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (fd < 0)
		return -1;
	if (fstat(fd, &status) || !S_ISREG(status.st_mode)) {
		close(fd);
		return -1;
	}
	*size = (uint64_t)status.st_size;
	return fd;
}

/* Closes the descriptor. */
static bool read_to_end(int fd, byte_vector *text)
{
	struct stat status;
	ssize_t got = -1;

	vector_free(text);
	if (!fstat(fd, &status) && (uint64_t)status.st_size < LARGEST_TEXT &&
	    !huge_reserve(text, (size_t)status.st_size + READ_SIZE))
		vector_free(text);
	for (text->count = 0; text->count < LARGEST_TEXT; text->count += (size_t)got) {
		if (!vector_reserve(text, text->count + READ_SIZE))
			break;
		got = TEMP_FAILURE_RETRY(
			read(fd, text->items + text->count, text->capacity - text->count));
		if (got <= 0)
			break;
	}
	close(fd);
	if (got)
		vector_free(text);
	else
		text->items[text->count] = 0;
	return !got;
}

bool read_regular(const char *path, byte_vector *text)
{
	uint64_t size;
	int fd = open_regular(path, &size);

	return fd >= 0 && read_to_end(fd, text);
}

struct tl_error *read_named(const char *path, byte_vector *text)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd >= 0 && read_to_end(fd, text) ? NULL : error_system("cannot read %s", path);
}
