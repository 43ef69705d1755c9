/*
 * The files of tracefs. libtracefs finds and mounts it; it is loaded at its first use, so that
 * other commands start no slower. In a build without it, tracing_find_top() says so.
 */
#pragma once

#include <limits.h>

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
struct tl_error *tracing_find_top(struct tracing_dir *top);
/* Reading may be allowed where changing is not. */
struct tl_error *tracing_check_rights(const struct tracing_dir *top);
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
const char *tracing_path(const struct tracing_dir *dir, const char *file, char path[PATH_MAX]);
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
/* Appends the words of a file such as available_tracers, without any brackets. */
struct tl_error *tracing_words(const struct tracing_dir *dir, const char *file, struct arena *arena,
			       string_vector *words);
/* Appends the names in a folder. */
struct tl_error *tracing_entries(const struct tracing_dir *dir, const char *folder,
				 struct arena *arena, string_vector *names);
/* Like the shell's > and >>. */
struct tl_error *tracing_write(const struct tracing_dir *dir, const char *file, const char *value);
struct tl_error *tracing_append(const struct tracing_dir *dir, const char *file, const char *value);

/* The name of the clock in use. */
struct tl_error *tracing_clock(const struct tracing_dir *dir, struct arena *arena,
			       const char **clock);
/* Sets the size of each CPU's buffer. */
struct tl_error *tracing_resize(const struct tracing_dir *dir, uint64_t kb);
/* Appends the mask of all CPUs, as tracing_cpumask shows it. */
struct tl_error *tracing_all_cpus(const struct tracing_dir *dir, struct text *mask);

/* Such a tracer gives one text, of the worst case that it has seen. */
static inline bool is_latency_tracer(const char *name)
{
	return span_starts(span_of(name), "wakeup") || span_ends(span_of(name), "off");
}

/* For going on after an error: returns the earlier one, and frees the other. */
static inline struct tl_error *error_first(struct tl_error *earlier, struct tl_error *later)
{
	if (!earlier)
		return later;
	error_free(later);
	return earlier;
}

/* Suggests near names from `known`, or else the command `listing`. */
NEW_ERROR struct tl_error *error_unknown(const char *kind, const char *name,
					 const string_vector *known, const char *listing);

struct tl_error *strings_add_copy(string_vector *strings, struct arena *arena, struct span text);
bool strings_have(const string_vector *strings, const char *wanted);
