#include "record/tracing.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/suggest.h"
#include "record/libtracefs.h"

#define READ_SIZE (16 * KIB)
#define USUAL_PLACE "/sys/kernel/tracing"

static struct tl_error *explain_no_rights(void)
{
	return error_failed("no permission to use tracefs; run this as root, with sudo");
}

struct tl_error *tracing_find_top(struct tracing_dir *top)
{
	struct libtracefs library;

	TRY(libtracefs_load(&library));
	const char *path = library.tracing_dir();

	if (!path && access(USUAL_PLACE, F_OK) && errno == ENOENT)
		return error_failed(
			"there is no tracefs here: it takes a kernel with CONFIG_FTRACE, "
			"and a container must be given " USUAL_PLACE);
	if (!path)
		return error_failed("tracefs is not mounted; as root, run: mount -t tracefs "
				    "nodev " USUAL_PLACE);
	top->name = "";
	snprintf(top->path, sizeof(top->path), "%s", path);
	if (tracing_has(top, "tracing_on"))
		return NULL;
	return errno == EACCES ? explain_no_rights() : error_system("cannot use %s", path);
}

struct tl_error *tracing_check_rights(const struct tracing_dir *top)
{
	int fd;

	TRY(tracing_open(top, "tracing_on", O_WRONLY, &fd));
	close(fd);
	return NULL;
}

struct tl_error *tracing_locate(const struct tracing_dir *top, const char *name,
				struct tracing_dir *instance)
{
	*instance = *top;
	if (!*name)
		return NULL;
	instance->name = name;
	if (strchr(name, '/') || !strcmp(name, ".") || !strcmp(name, "..") ||
	    snprintf(instance->path, sizeof(instance->path), "%s/instances/%s", top->path, name) >=
		    (int)sizeof(instance->path))
		return error_usage("'%s' cannot be the name of an instance", name);
	return NULL;
}

struct tl_error *tracing_instance(const struct tracing_dir *top, const char *name,
				  struct tracing_dir *instance)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	CLEANUP(string_vector_free) string_vector names = { 0 };

	TRY(tracing_locate(top, name, instance));
	if (tracing_has(instance, "."))
		return NULL;
	TRY(tracing_instances(&arena, &names));
	return error_unknown("instance", name, &names, "list -B");
}

struct tl_error *error_unknown(const char *kind, const char *name, const string_vector *known,
			       const char *listing)
{
	struct suggestions near = { .wanted = span_of(name) };

	vector_each(other, known)
		suggest_consider(&near, *other);
	const char *advice = suggest_sentence(&near);

	if (*advice)
		return error_failed("this kernel has no %s '%s'%s", kind, name, advice);
	return error_failed("this kernel has no %s '%s'; see 'tracelathe %s'", kind, name, listing);
}

struct tl_error *strings_add_copy(string_vector *strings, struct arena *arena, struct span text)
{
	const char *copy = arena_string(arena, text);

	return copy && vector_push(strings, copy) ? NULL : error_no_memory();
}

bool strings_have(const string_vector *strings, const char *wanted)
{
	vector_each(string, strings) {
		if (!strcmp(*string, wanted))
			return true;
	}
	return false;
}

/* Takes over a list of the library's. */
static struct tl_error *copy_list(const struct libtracefs *library, char **list,
				  struct arena *arena, string_vector *names)
{
	struct tl_error *error = NULL;

	for (char **name = list; name && *name && !error; name++)
		error = strings_add_copy(names, arena, span_of(*name));
	library->list_free(list);
	return error;
}

struct tl_error *tracing_instances(struct arena *arena, string_vector *names)
{
	struct libtracefs library;

	TRY(libtracefs_load(&library));
	return copy_list(&library, library.instances(NULL), arena, names);
}

struct tl_error *tracing_match_functions(const char *pattern, struct arena *arena,
					 string_vector *names)
{
	struct libtracefs library;
	char **list = NULL;

	TRY(libtracefs_load(&library));
	if (library.filter_functions(pattern, NULL, &list))
		return NULL;
	return copy_list(&library, list, arena, names);
}

const char *tracing_path(const struct tracing_dir *dir, const char *file, char path[PATH_MAX])
{
	if (*file == '/')
		return file;
	snprintf(path, PATH_MAX, "%s/%s", dir->path, file);
	return path;
}

bool tracing_has(const struct tracing_dir *dir, const char *file)
{
	char path[PATH_MAX];

	return !faccessat(AT_FDCWD, tracing_path(dir, file, path), F_OK, AT_EACCESS);
}

static struct tl_error *fail(const struct tracing_dir *dir, const char *file, const char *verb)
{
	int reason = errno;
	char path[PATH_MAX];
	struct tl_error *error = reason == EACCES ? explain_no_rights() :
						    error_system("cannot %s %s", verb,
								 tracing_path(dir, file, path));

	errno = reason;
	return error;
}

struct tl_error *tracing_open(const struct tracing_dir *dir, const char *file, int flags, int *fd)
{
	char path[PATH_MAX];

	*fd = open(tracing_path(dir, file, path), flags | O_CLOEXEC);
	return *fd < 0 ? fail(dir, file, "open") : NULL;
}

/* Ends a read or a write whose last call returned `count`. */
static struct tl_error *finish(const struct tracing_dir *dir, const char *file, const char *verb,
			       int fd, ssize_t count)
{
	int reason = errno;

	close(fd);
	errno = reason;
	return count < 0 ? fail(dir, file, verb) : NULL;
}

struct tl_error *tracing_read(const struct tracing_dir *dir, const char *file, struct text *out)
{
	char bytes[READ_SIZE];
	ssize_t count;
	int fd;

	TRY(tracing_open(dir, file, O_RDONLY, &fd));
	while ((count = TEMP_FAILURE_RETRY(read(fd, bytes, sizeof(bytes)))) > 0)
		text_span(out, (struct span){ bytes, (size_t)count });
	TRY(finish(dir, file, "read", fd, count));
	return text_error(out);
}

struct tl_error *tracing_get(const struct tracing_dir *dir, const char *file, struct arena *arena,
			     const char **value)
{
	CLEANUP(text_free) struct text text = { 0 };

	TRY(tracing_read(dir, file, &text));
	*value = arena_string(arena, span_trim(text_since(&text, 0)));
	return *value ? NULL : error_no_memory();
}

static struct tl_error *read_items(const struct tracing_dir *dir, const char *file, char separator,
				   struct arena *arena, string_vector *items)
{
	CLEANUP(text_free) struct text text = { 0 };

	TRY(tracing_read(dir, file, &text));
	for (struct span rest = text_since(&text, 0); rest.size;) {
		struct span item = span_trim(span_split(&rest, separator));

		if (span_starts(item, "[") && span_ends(item, "]"))
			item = (struct span){ item.data + 1, item.size - 2 };
		if (item.size && *item.data != '#')
			TRY(strings_add_copy(items, arena, item));
	}
	return NULL;
}

struct tl_error *tracing_lines(const struct tracing_dir *dir, const char *file, struct arena *arena,
			       string_vector *lines)
{
	return read_items(dir, file, '\n', arena, lines);
}

struct tl_error *tracing_words(const struct tracing_dir *dir, const char *file, struct arena *arena,
			       string_vector *words)
{
	return read_items(dir, file, ' ', arena, words);
}

struct tl_error *tracing_entries(const struct tracing_dir *dir, const char *folder,
				 struct arena *arena, string_vector *names)
{
	char path[PATH_MAX];
	DIR *stream = opendir(tracing_path(dir, folder, path));
	struct tl_error *error = NULL;

	if (!stream)
		return fail(dir, folder, "list");
	for (struct dirent *entry; !error && (entry = readdir(stream));) {
		if (entry->d_name[0] != '.')
			error = strings_add_copy(names, arena, span_of(entry->d_name));
	}
	closedir(stream);
	return error;
}

/* Files that hold lists take one item for each call. */
static struct tl_error *put(const struct tracing_dir *dir, const char *file, int flags,
			    const char *value)
{
	struct span rest = span_of(value);
	ssize_t count = 0;
	int fd;

	TRY(tracing_open(dir, file, O_WRONLY | flags, &fd));
	while (rest.size && (count = TEMP_FAILURE_RETRY(write(fd, rest.data, rest.size))) > 0)
		rest = span_from(rest, (size_t)count);
	return finish(dir, file, "write to", fd, count);
}

struct tl_error *tracing_write(const struct tracing_dir *dir, const char *file, const char *value)
{
	return put(dir, file, O_TRUNC, value);
}

struct tl_error *tracing_append(const struct tracing_dir *dir, const char *file, const char *value)
{
	return put(dir, file, O_APPEND, value);
}

struct tl_error *tracing_clock(const struct tracing_dir *dir, struct arena *arena,
			       const char **clock)
{
	CLEANUP(text_free) struct text clocks = { 0 };

	TRY(tracing_read(dir, "trace_clock", &clocks));
	struct span rest = text_since(&clocks, 0);

	span_seek(&rest, "[");
	*clock = arena_string(arena, span_split(&rest, ']'));
	return *clock ? NULL : error_no_memory();
}

struct tl_error *tracing_resize(const struct tracing_dir *dir, uint64_t kb)
{
	char digits[24];

	snprintf(digits, sizeof(digits), "%llu", (unsigned long long)kb);
	struct tl_error *error = tracing_write(dir, "buffer_size_kb", digits);

	if (!error || errno != ENOMEM)
		return error;
	error_free(error);
	return error_failed("there is no memory for %s KiB on each CPU; give a smaller -b", digits);
}

struct tl_error *tracing_all_cpus(const struct tracing_dir *dir, struct text *mask)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	CLEANUP(string_vector_free) string_vector cpus = { 0 };

	TRY(tracing_entries(dir, "per_cpu", &arena, &cpus));
	for (size_t left = cpus.count; left;) {
		unsigned bits = (left - 1) % 32 + 1;

		left -= bits;
		text_hex(mask, UINT32_MAX >> (32 - bits), 1);
		text_string(mask, left ? "," : "");
	}
	return text_error(mask);
}
