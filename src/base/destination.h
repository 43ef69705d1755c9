/*
 * A file or a folder that appears under its name only when it is whole. Until then, and after any
 * failure or signal, what had that name is untouched. Devices and pipes are written in place.
 */
#pragma once

#include "base/scratch_folder.h"
#include "base/sink.h"
#include "base/vector.h"

struct destination_request {
	const char *path;     /* "-" is standard output */
	string_vector inputs; /* files and folders that must stay as they are; "-" too */
	bool needs_seek;      /* so what goes to a pipe is first written to a temporary file */
	bool overwrite;       /* a folder that holds something */
	/* Of a file that root writes: only its owner may read it, and a link in its place is
	 * replaced rather than followed. */
	bool is_private;
	bool keeps_old; /* a file that it replaces becomes PATH.old */
	/* NULL for a file. For a folder: whether the regular file at `path`, which is `relative`
	 * inside the folder, is of the format being written, and so may be removed. */
	bool (*owns)(const char *path, const char *relative);
};

/* Starts zeroed. */
struct destination {
	struct sink sink; /* of a file; with `needs_seek` it starts at 0 and can be read too */
	char *staged;     /* of a folder: where to put its files */

	const struct destination_request *request;
	char *place; /* the final path, without links; NULL if it is written in place */
	struct scratch_folder scratch;
	struct sink stream; /* where a temporary file is copied to in the end */
	bool is_nameless, is_staged_inside;
	bool is_private; /* as the request says, or as an input is */
};

/* `request` must outlive it. Call destination_close() whatever this returns. */
struct tl_error *destination_open(struct destination *destination,
				  const struct destination_request *request);
/*
 * Opens a file in a folder for appending, and makes it if need be, with its subfolder. The sink's
 * name is the folder's. Any thread may call this; the caller closes the descriptor.
 */
struct tl_error *destination_file(const struct destination *destination, const char *relative,
				  struct sink *file);
/* Gives the output its name. */
struct tl_error *destination_commit(struct destination *destination);
/* Removes whatever was not committed. */
void destination_close(struct destination *destination);
