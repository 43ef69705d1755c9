/*
 * The files of tracefs. libtracefs finds and mounts it; it is loaded at its first use, so that
 * other commands start no slower. In a build without it, tracing_find() says so.
 */
#pragma once

#include "base/arena.h"
#include "base/text.h"
#include "base/vector.h"

#define TRACING_PATH_SIZE 1024

/* The folder of one instance. It holds nothing that must be freed. */
struct tracing_dir {
	const char *name; /* "" for the top instance; not owned */
	char path[TRACING_PATH_SIZE];
};

/* The top instance. Without tracefs or the rights to it, the error says what to do. */
struct tl_error *tracing_find(struct tracing_dir *top);
/* Where the instance `name` is or would be. "" gives `top` itself. */
struct tl_error *tracing_locate(const struct tracing_dir *top, const char *name,
				struct tracing_dir *instance);
/* The same for one that must exist. */
struct tl_error *tracing_instance(const struct tracing_dir *top, const char *name,
				  struct tracing_dir *instance);
/* Appends the names of all instances but the top one. */
struct tl_error *tracing_instances(struct arena *arena, string_vector *names);
/* Appends the traceable functions that a glob or a regular expression matches. */
struct tl_error *tracing_match_functions(const char *pattern, struct arena *arena,
					 string_vector *names);

/* `file` is a path from the folder, or an absolute one. These leave the reason in errno too. */
bool tracing_has(const struct tracing_dir *dir, const char *file);
struct tl_error *tracing_open(const struct tracing_dir *dir, const char *file, int flags, int *fd);
/* Appends the whole file to `out`. */
struct tl_error *tracing_read(const struct tracing_dir *dir, const char *file, struct text *out);
/* The whole file, without blanks at its ends. */
struct tl_error *tracing_get(const struct tracing_dir *dir, const char *file, struct arena *arena,
			     const char **value);
/* Appends the lines that are neither empty nor comments. */
struct tl_error *tracing_lines(const struct tracing_dir *dir, const char *file, struct arena *arena,
			       string_vector *lines);
/* Like the shell's > and >>. */
struct tl_error *tracing_write(const struct tracing_dir *dir, const char *file, const char *value);
struct tl_error *tracing_append(const struct tracing_dir *dir, const char *file, const char *value);

/* The name of the clock in use. */
struct tl_error *tracing_clock(const struct tracing_dir *dir, struct arena *arena,
			       const char **clock);
