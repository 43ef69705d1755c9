#include "index/lanes/shelf.h"

#include <fcntl.h>
#include <sys/mman.h>

/* The space is claimed first: on a full disk, a write to the mapping would end the program. */
static void *map_from_file(struct shelf *shelf)
{
	struct input *file = &shelf->file;

	if (!file->path)
		error_free(input_create(file, "the timeline"));
	if (file->fd < 0 || posix_fallocate(file->fd, (off_t)file->size, SHELF_SEGMENT))
		return MAP_FAILED;
	/* The pages of the last segment stay in the file, and come back when they are read. */
	if (shelf->is_in_file)
		madvise(*vector_last(&shelf->segments), SHELF_SEGMENT, MADV_DONTNEED);
	file->size += SHELF_SEGMENT;
	return mmap(NULL, SHELF_SEGMENT, PROT_READ | PROT_WRITE, MAP_SHARED, file->fd,
		    (off_t)(file->size - SHELF_SEGMENT));
}

static bool add_segment(struct shelf *shelf)
{
	bool is_full = shelf->segments.count >= shelf->budget / SHELF_SEGMENT;

	if (!vector_reserve(&shelf->segments, shelf->segments.count + 1))
		return false;
	void *segment = is_full ? map_from_file(shelf) : MAP_FAILED;

	shelf->is_in_file = segment != MAP_FAILED;
	if (!shelf->is_in_file)
		segment = mmap(NULL, SHELF_SEGMENT, PROT_READ | PROT_WRITE,
			       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (segment == MAP_FAILED)
		return false;
	shelf->at = shelf->segments.items[shelf->segments.count++] = segment;
	shelf->left = SHELF_SEGMENT - SHELF_SLACK;
	return true;
}

const char *shelf_keep(struct shelf *shelf, struct span block)
{
	if (block.size > shelf->left && !add_segment(shelf))
		return NULL;
	shelf->at = mempcpy(shelf->at, block.data, block.size);
	shelf->left -= block.size;
	return shelf->at - block.size;
}

void shelf_clear(struct shelf *shelf)
{
	vector_each(segment, &shelf->segments)
		munmap(*segment, SHELF_SEGMENT);
	vector_free(&shelf->segments);
	if (shelf->file.path)
		input_close(&shelf->file);
	*shelf = (struct shelf){ shelf->budget };
}
