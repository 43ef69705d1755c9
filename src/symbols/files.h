/* Opens files at paths that a trace names, and which may therefore be anything. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

/* -1 unless it is a regular file: opening a FIFO blocks, and opening a device can act on it. */
int open_regular(const char *path, uint64_t *size);
/* Also reads files that do not tell their size, as in /proc. The text is followed by a NUL. */
bool read_regular(const char *path, byte_vector *text);
/* For a path that the user gave, which may be a pipe. */
struct tl_error *read_named(const char *path, byte_vector *text);
