#include "base/draft.h"

#include <unistd.h>

#define WRITE_SIZE (256 * KIB)

struct tl_error *draft_flush(struct draft *draft)
{
	draft->written += draft->pending.size;
	return sink_flush(draft->sink, &draft->pending);
}

struct tl_error *draft_write(struct draft *draft, struct span bytes)
{
	if (draft->pending.size + bytes.size < WRITE_SIZE) {
		text_span(&draft->pending, bytes);
		return NULL;
	}
	TRY(draft_flush(draft));
	draft->written += bytes.size;
	return sink_write(draft->sink, bytes);
}

struct tl_error *draft_copy(struct draft *draft, const struct input *from, uint64_t offset,
			    uint64_t size)
{
	CLEANUP(byte_vector_free) byte_vector bytes = { 0 };
	off_t at = (off_t)offset, end = (off_t)(offset + size);

	TRY(draft_flush(draft));
	/* The kernel refuses between some file systems. The loop after it names any real error. */
	while (at < end && copy_file_range(from->fd, &at, draft->sink->fd, NULL,
					   (size_t)MIN(end - at, INT32_MAX), 0) > 0)
		continue;
	draft->written += (uint64_t)at - offset;
	for (; at < end; at += (off_t)bytes.count) {
		TRY(input_load(from, (uint64_t)at, MIN((uint64_t)(end - at), WRITE_SIZE), &bytes));
		if (!bytes.count)
			return error_failed("%s shrank while it was read", from->path);
		TRY(draft_write(draft, bytes_span(&bytes)));
	}
	return NULL;
}

struct tl_error *draft_patch(struct draft *draft, uint64_t position, uint64_t value, unsigned size)
{
	char bytes[sizeof(value)];

	TRY(text_error(&draft->pending));
	if (position >= draft->written) {
		store_unsigned(draft->pending.data + (position - draft->written), value, size,
			       draft->swap);
		return NULL;
	}
	store_unsigned(bytes, value, size, draft->swap);
	if (pwrite(draft->sink->fd, bytes, size, (off_t)position) != (ssize_t)size)
		return error_system("cannot write to %s", draft->sink->name);
	return NULL;
}

void draft_free(struct draft *draft)
{
	text_free(&draft->pending);
}
