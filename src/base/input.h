/* A file that is read at any offset, from any thread. */
#pragma once

#include "base/error.h"
#include "base/span.h"
#include "base/vector.h"

struct input {
	const char *path; /* for messages; not owned */
	int fd;
	uint64_t size;
};

bool is_regular_file(const char *path);
/* "-" is standard input. What cannot seek is first copied to a private temporary file. */
struct tl_error *input_open(struct input *input, const char *path);
/* An empty private file that has no name, to hold a copy of what is at `path`. Close it whatever
 * this returns. */
struct tl_error *input_create(struct input *input, const char *path);
struct tl_error *input_append(struct input *input, struct span bytes);
void input_close(struct input *input);
/* Leaves -1. Suits CLEANUP(). */
void close_if_open(int *fd);

/* Reads `size` bytes, or fewer at the end of the file, and says how many in `got`. */
struct tl_error *input_read(const struct input *input, uint64_t offset, void *into, size_t size,
			    size_t *got);
/* The same, replacing the content of `bytes`. */
struct tl_error *input_load(const struct input *input, uint64_t offset, uint64_t size,
			    byte_vector *bytes);
/* The offset of the first `needle` in [from, to), or `to`. */
struct tl_error *input_find(const struct input *input, struct span needle, uint64_t from,
			    uint64_t to, uint64_t *found);

static inline struct span bytes_span(const byte_vector *bytes)
{
	return bytes->items ? (struct span){ bytes->items, bytes->count } : SPAN("");
}

/* `from` is not empty. */
static inline struct tl_error *bytes_assign(byte_vector *bytes, struct span from)
{
	if (!vector_reserve(bytes, from.size))
		return error_no_memory();
	memcpy(bytes->items, from.data, from.size);
	bytes->count = from.size;
	return NULL;
}
