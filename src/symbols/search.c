#include "symbols/search.h"

#include <link.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/auxv.h>

#include "base/cursor.h"
#include "base/input.h"
#include "symbols/files.h"

#define DEBUG_FOLDER "/usr/lib/debug"

struct search {
	const struct places *places;
	const struct identity *identity;
	const char *section; /* NULL: the code */
	struct found_file *found;
};

/* As build-id folders spell it: "ab/cdef...". */
struct id_path {
	char text[2 * MAX_BUILD_ID_SIZE + 2];
};

static struct id_path id_path(const struct build_id *id)
{
	struct id_path path = { 0 };
	char *at = path.text;

	for (unsigned i = 0; i < id->size; i++)
		at += sprintf(at, i ? "%02x" : "%02x/", id->bytes[i]);
	return path;
}

/* What precedes the last slash. */
static struct span folder_of(const char *path)
{
	return span_between(path, strrchr(path, '/') ?: path);
}

/* Keeps the file that was just opened if it is the one sought. */
static bool accept(const struct search *search)
{
	const struct build_id *id = &search->identity->id;
	struct elf_file *file = &search->found->file;
	struct elf_section section;

	if (id->size && !build_id_matches(id, &file->id))
		search->found->saw_other_build = true;
	else if (search->section ? elf_file_section(file, search->section, &section) :
				   elf_file_has_code(file))
		return true;
	elf_file_close(file);
	return false;
}

PRINTF_LIKE(2, 3) static bool try_path(const struct search *search, const char *format, ...)
{
	struct found_file *found = search->found;
	va_list arguments;

	va_start(arguments, format);
	int size = vsnprintf(found->path, sizeof(found->path), format, arguments);

	va_end(arguments);
	return (size_t)size < sizeof(found->path) && elf_file_open(&found->file, found->path) &&
	       accept(search);
}

static bool try_cache(const struct search *search)
{
	/* Before perf 4.8 the entry was the file itself. */
	static const char *const names[] = { "/elf", "/vdso", "/debug", "" };
	const struct build_id *id = &search->identity->id;

	if (!id->size || !search->places->cache)
		return false;
	array_each(name, names) {
		if (try_path(search, "%s/.build-id/%s%s", search->places->cache, id_path(id).text,
			     *name))
			return true;
	}
	return false;
}

static bool try_id_folder(const struct search *search)
{
	const struct build_id *id = &search->identity->id;

	return id->size && try_path(search, "%s" DEBUG_FOLDER "/.build-id/%s.debug",
				    search->places->root, id_path(id).text);
}

static bool try_server(const struct search *search)
{
	const struct build_id *id = &search->identity->id;

	if (!id->size || !search->places->debuginfod)
		return false;
	AUTO_FREE char *path = debuginfod_fetch(search->places->debuginfod, id, search->section);

	return path && try_path(search, "%s", path);
}

/* The traced kernel gave its processes the same image as ours does, if the ids are the same. */
static bool try_own_vdso(const struct search *search)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (!header || *search->places->root || !search->identity->id.size ||
	    strcmp(search->identity->binary->path, "[vdso]") != 0)
		return false;
	struct span image = { (const char *)header,
			      header->e_shoff + header->e_shnum * sizeof(ElfW(Shdr)) };

	return elf_file_copy(&search->found->file, image) && accept(search);
}

/* Without build ids, only the checksum ties a debug file to its program. */
static bool check_link(const struct search *search)
{
	struct elf_file *file = &search->found->file;

	if (search->identity->id.size || elf_file_has_crc(file, search->identity->debug_link_crc))
		return true;
	elf_file_close(file);
	return false;
}

static bool try_debug_link(const struct search *search)
{
	static const char *const around[][2] = { { "", "" },
						 { "", "/.debug" },
						 { DEBUG_FOLDER, "" } };
	const char *link = search->identity->debug_link;
	struct span folder = folder_of(search->identity->binary->path);

	for (size_t i = 0; link && i < ARRAY_SIZE(around); i++) {
		if (try_path(search, "%s%s%.*s%s/%s", search->places->root, around[i][0],
			     SPAN_ARGS(folder), around[i][1], link) &&
		    check_link(search))
			return true;
	}
	return false;
}

/* Where distributions put debug files by name. */
static bool try_debug_names(const struct search *search)
{
	const char *root = search->places->root, *path = search->identity->binary->path;
	struct span folder = folder_of(path);

	if (!search->identity->id.size)
		return false;
	return try_path(search, "%s" DEBUG_FOLDER "%s.debug", root, path) ||
	       try_path(search, "%s" DEBUG_FOLDER "%s", root, path) ||
	       (span_starts(folder, "/usr/") &&
		try_path(search, "%s" DEBUG_FOLDER "%s", root, path + strlen("/usr"))) ||
	       try_path(search, "%s%.*s/.debug%s", root, SPAN_ARGS(folder), span_end(folder));
}

static bool try_kernel_paths(const struct search *search)
{
	static const char *const around_release[][2] = {
		{ "/boot/vmlinux-", "" },
		{ DEBUG_FOLDER "/boot/vmlinux-", "" },
		{ "/lib/modules/", "/build/vmlinux" },
		{ DEBUG_FOLDER "/lib/modules/", "/vmlinux" },
		{ DEBUG_FOLDER "/boot/vmlinux-", ".debug" },
	};
	const char *root = search->places->root, *release = search->places->release;

	/* Nothing would say that a kernel of this machine is the one that was traced. */
	if (!search->identity->id.size && !*root)
		return false;
	if (try_path(search, "%s/vmlinux", *root ? root : ".") ||
	    try_path(search, "%s/boot/vmlinux", root))
		return true;
	for (size_t i = 0; release && i < ARRAY_SIZE(around_release); i++) {
		if (try_path(search, "%s%s%s%s", root, around_release[i][0], release,
			     around_release[i][1]))
			return true;
	}
	return false;
}

static bool try_everywhere(const struct search *search)
{
	const struct places *places = search->places;
	const struct binary *binary = search->identity->binary;

	*search->found = (struct found_file){ 0 };
	if (binary->kind == BINARY_KERNEL && places->vmlinux)
		return try_path(search, "%s", places->vmlinux);
	if (try_debug_link(search) || try_cache(search) || try_id_folder(search))
		return true;
	if (binary->path[0] == '/' &&
	    (try_debug_names(search) || try_path(search, "%s%s", places->root, binary->path)))
		return true;
	return (binary->kind == BINARY_KERNEL && try_kernel_paths(search)) ||
	       try_own_vdso(search) || try_server(search);
}

bool search_program(const struct places *places, struct identity *identity,
		    struct found_file *found)
{
	if (!try_everywhere(&(struct search){ places, identity, NULL, found }))
		return false;
	struct cursor link = cursor_over(elf_file_bytes(&found->file, ".gnu_debuglink"),
					 elf_file_swaps(&found->file));
	const char *name = cursor_string(&link).data;

	cursor_align(&link, 4);
	identity->debug_link_crc = cursor_u32(&link);
	identity->debug_link = cursor_overran(&link) ? NULL : name;
	identity->id = found->file.id;
	return true;
}

bool search_section(const struct places *places, const struct identity *identity,
		    const char *section, struct found_file *found)
{
	return try_everywhere(&(struct search){ places, identity, section, found });
}

bool search_supplement(const struct places *places, const struct found_file *debug,
		       struct found_file *found)
{
	struct cursor link = cursor_over(elf_file_bytes(&debug->file, ".gnu_debugaltlink"), false);
	const char *name = cursor_string(&link).data;
	struct identity identity = { .id = build_id_of(cursor_rest(&link)) };
	struct search search = { places, &identity, ".debug_str", found };

	*found = (struct found_file){ 0 };
	if (!identity.id.size)
		return false;
	/* A relative name starts from the file itself, not from its link in a build-id folder. */
	AUTO_FREE char *real = realpath(debug->path, NULL);

	if (*name == '/' ? try_path(&search, "%s%s", places->root, name) :
			   real && try_path(&search, "%.*s/%s", SPAN_ARGS(folder_of(real)), name))
		return true;
	return try_id_folder(&search) || try_server(&search);
}

static bool is_running_kernel(const struct build_id *id)
{
	CLEANUP(byte_vector_free) byte_vector notes = { 0 };

	if (!read_regular("/sys/kernel/notes", &notes))
		return false;
	for (struct cursor in = cursor_over(bytes_span(&notes), false); cursor_left(&in);) {
		uint32_t name_size = cursor_u32(&in), size = cursor_u32(&in),
			 type = cursor_u32(&in);
		struct span name = span_to_nul(cursor_bytes(&in, align_up(name_size, 4)));
		struct build_id running =
			build_id_of(span_first(cursor_bytes(&in, align_up(size, 4)), size));

		if (type == NT_GNU_BUILD_ID && span_is(name, "GNU"))
			return build_id_matches(id, &running);
	}
	return false;
}

PRINTF_LIKE(2, 3) static bool try_text(byte_vector *text, const char *format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, format);
	int size = vsnprintf(path, sizeof(path), format, arguments);

	va_end(arguments);
	return (size_t)size < sizeof(path) && read_regular(path, text);
}

/* For a user without the right to see them, every address reads 0. */
static bool has_addresses(const byte_vector *kallsyms)
{
	for (struct span rest = bytes_span(kallsyms); rest.size;) {
		struct span line = span_split(&rest, '\n');
		uint64_t address;

		if (span_take_u64(&line, 16, &address) && address)
			return true;
	}
	return false;
}

bool search_kallsyms(const struct places *places, const struct build_id *id, byte_vector *text)
{
	struct id_path name = id_path(id);
	const char *cache = places->cache;

	if (!id->size)
		return false;
	if (!*places->root && is_running_kernel(id) && read_regular("/proc/kallsyms", text)) {
		if (has_addresses(text))
			return true;
		vector_free(text);
	}
	return cache &&
	       (try_text(text, "%s/.build-id/%s/kallsyms", cache, name.text) ||
		try_text(text, "%s/[kernel.kallsyms]/%.2s%s/kallsyms", cache, name.text,
			 name.text + 3) ||
		try_text(text, "%s/[kernel.kallsyms]/%.2s%s", cache, name.text, name.text + 3));
}

bool search_jit_map(const struct places *places, const char *path, byte_vector *text)
{
	return try_text(text, "%s%s", places->root, path) || read_regular(path, text);
}
