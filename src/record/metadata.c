#include "record/metadata.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/draft.h"
#include "base/intern.h"
#include "tracepoint/format_list.h"

void metadata_add_to_count(struct text *text, size_t position, uint32_t more)
{
	if (!text->failed)
		store_unsigned(text->data + position, load_u32(text->data + position, false) + more,
			       sizeof(uint32_t), false);
}

struct tl_error *metadata_append_file(const struct tracing_dir *dir, const char *file,
				      unsigned width, struct text *out)
{
	size_t start = out->size;

	append_integer(out, 0, width, false);
	struct tl_error *error = tracing_read(dir, file, out);

	if (!out->failed)
		store_unsigned(out->data + start, out->size - start - width, width, false);
	return error_first(error, text_error(out));
}

/* Leaves the table empty if the kernel lacks the file. */
static struct tl_error *read_table(struct dat_assembly *assembly, enum option_id id,
				   const struct tracing_dir *top, const char *file)
{
	struct text *table = assembly_table(assembly, id);
	unsigned width = id == OPTION_CMDLINES ? 8 : 4;

	table->size = 0;
	if (tracing_has(top, file))
		return metadata_append_file(top, file, width, table);
	append_integer(table, 0, width, false);
	return text_error(table);
}

struct tl_error *metadata_read_names(struct dat_assembly *assembly, const struct tracing_dir *top)
{
	TRY(read_table(assembly, OPTION_PRINTK, top, "printk_formats"));
	return read_table(assembly, OPTION_CMDLINES, top, "saved_cmdlines");
}

static struct tl_error *read_headers(struct dat_assembly *assembly, const struct tracing_dir *top)
{
	struct text *table = assembly_table(assembly, OPTION_HEADER_INFO);

	text_span(table, SPAN("header_page\0"));
	TRY(metadata_append_file(top, "events/header_page", 8, table));
	text_span(table, SPAN("header_event\0"));
	return metadata_append_file(top, "events/header_event", 8, table);
}

/* False if it is not there: a module can take its events away at any time. */
static bool append_format(const struct tracing_dir *top, struct span system, struct span event,
			  struct text *out)
{
	char file[TRACING_PATH_SIZE];
	size_t start = out->size;

	snprintf(file, sizeof(file), "events/%.*s/%.*s/format", SPAN_ARGS(system),
		 SPAN_ARGS(event));
	struct tl_error *error = metadata_append_file(top, file, 8, out);
	bool is_there = !error;

	if (error)
		text_truncate(out, start);
	error_free(error);
	return is_there;
}

static struct tl_error *read_own_formats(struct dat_assembly *assembly,
					 const struct tracing_dir *top)
{
	struct text *table = assembly_table(assembly, OPTION_FTRACE_EVENTS);
	char path[TRACING_PATH_SIZE + sizeof("/events/ftrace")];

	snprintf(path, sizeof(path), "%s/events/ftrace", top->path);
	DIR *folder = opendir(path);

	if (!folder)
		return error_system("cannot read %s", path);
	append_integer(table, 0, 4, false);
	for (const struct dirent *entry; (entry = readdir(folder));) {
		if (*entry->d_name != '.' &&
		    append_format(top, SPAN("ftrace"), span_of(entry->d_name), table))
			metadata_add_to_count(table, 0, 1);
	}
	closedir(folder);
	return text_error(table);
}

/* As SYSTEM:EVENT. */
static struct tl_error *list_saved_formats(const struct text *table, struct intern_table *saved)
{
	struct cursor in = cursor_over(text_since(table, 0), false);
	struct format_list list = format_list_over(&in, NULL);
	CLEANUP(text_free) struct text name = { 0 };

	for (struct listed_format format; format_list_next(&list, &format); name.size = 0) {
		span_skip(&format.text, "name: ");
		text_printf(&name, "%.*s:", SPAN_ARGS(format.system));
		text_span(&name, span_split(&format.text, '\n'));
		if (!intern(saved, text_since(&name, 0)))
			return error_no_memory();
	}
	return text_error(&name);
}

/* Adds those that the table lacks of lines of SYSTEM:EVENT. A system may be listed twice. */
static struct tl_error *add_formats(struct dat_assembly *assembly, const struct tracing_dir *top,
				    struct span lines)
{
	struct text *table = assembly_table(assembly, OPTION_EVENT_FORMATS);
	CLEANUP(intern_free) struct intern_table saved = { 0 };
	struct span open_system = SPAN("");
	size_t count_position = 0;

	TRY(list_saved_formats(table, &saved));
	while (lines.size) {
		struct span line = span_split(&lines, '\n'), event = line;
		struct span system = span_split(&event, ':');

		if (!system.size || intern_find(&saved, line))
			continue;
		if (!span_equal(system, open_system)) {
			metadata_add_to_count(table, 0, 1);
			text_span(table, open_system = system);
			text_char(table, '\0');
			count_position = table->size;
			append_integer(table, 0, 4, false);
		}
		if (append_format(top, system, event, table))
			metadata_add_to_count(table, count_position, 1);
	}
	return text_error(table);
}

static struct tl_error *add_enabled_formats(struct dat_assembly *assembly,
					    const struct tracing_dir *top)
{
	CLEANUP(text_free) struct text events = { 0 };

	vector_each(buffer, &assembly->buffers) {
		struct tracing_dir dir;

		TRY(tracing_locate(top, (*buffer)->name, &dir));
		events.size = 0;
		TRY(tracing_read(&dir, "set_event", &events));
		TRY(add_formats(assembly, top, text_since(&events, 0)));
	}
	return NULL;
}

/* A copy of tracefs may have only the folders. */
static struct tl_error *list_event_folders(const struct tracing_dir *top, struct text *out)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	CLEANUP(string_vector_free) string_vector systems = { 0 };
	CLEANUP(string_vector_free) string_vector names = { 0 };
	char folder[TRACING_PATH_SIZE];

	TRY(tracing_entries(top, "events", &arena, &systems));
	vector_each(system, &systems) {
		names.count = 0;
		snprintf(folder, sizeof(folder), "events/%s", *system);
		if (strcmp(*system, "ftrace") != 0)
			error_free(tracing_entries(top, folder, &arena, &names));
		vector_each(name, &names)
			text_printf(out, "%s:%s\n", *system, *name);
	}
	return text_error(out);
}

static struct tl_error *add_all_formats(struct dat_assembly *assembly,
					const struct tracing_dir *top)
{
	CLEANUP(text_free) struct text events = { 0 };

	TRY(tracing_has(top, "available_events") ? tracing_read(top, "available_events", &events) :
						   list_event_folders(top, &events));
	return add_formats(assembly, top, text_since(&events, 0));
}

struct tl_error *metadata_add_text(struct dat_assembly *assembly, enum option_id id,
				   struct text *text)
{
	text_char(text, '\0');
	TRY(text_error(text));
	struct span payload = text_since(text, 0);

	text->size = 0;
	return assembly_add_option(assembly, id, payload);
}

static struct tl_error *describe_machine(struct dat_assembly *assembly)
{
	CLEANUP(text_free) struct text text = { 0 };
	struct utsname names;

	assembly->user_long_size = sizeof(long);
	assembly->page_size = (uint32_t)getpagesize();
	assembly->cpu_count = metadata_cpu_count();
	uname(&names);
	text_printf(&text, "%s %s %s %s", names.sysname, names.nodename, names.release,
		    names.machine);
	TRY(metadata_add_text(assembly, OPTION_UNAME, &text));
	text_string(&text, "tracelathe " TRACELATHE_VERSION);
	return metadata_add_text(assembly, OPTION_VERSION, &text);
}

uint32_t metadata_cpu_count(void)
{
	long count = sysconf(_SC_NPROCESSORS_CONF);

	return (uint32_t)MAX(count, 1);
}

struct tl_error *metadata_add_buffer(struct dat_assembly *assembly, const struct tracing_dir *dir,
				     struct dat_buffer **buffer)
{
	uint32_t page_size = (uint32_t)getpagesize();
	const char *clock, *kilobytes;

	TRY(tracing_clock(dir, &assembly->arena, &clock));
	if (tracing_has(dir, "buffer_subbuf_size_kb")) {
		TRY(tracing_get(dir, "buffer_subbuf_size_kb", &assembly->arena, &kilobytes));
		page_size = (uint32_t)(strtoul(kilobytes, NULL, 10) * KIB) ?: page_size;
	}
	return assembly_add_buffer(assembly, dir->name, clock, page_size, buffer);
}

struct tl_error *metadata_gather(struct dat_assembly *assembly, const struct tracing_dir *top,
				 bool all_formats)
{
	TRY(describe_machine(assembly));
	TRY(read_headers(assembly, top));
	TRY(read_own_formats(assembly, top));
	append_integer(assembly_table(assembly, OPTION_EVENT_FORMATS), 0, 4, false);
	TRY((all_formats ? add_all_formats : add_enabled_formats)(assembly, top));
	if (!assembly_table(assembly, OPTION_KALLSYMS)->size)
		TRY(metadata_read_symbols(assembly, top));
	return metadata_read_names(assembly, top);
}

struct tl_error *metadata_read_statistics(const struct tracing_dir *dir, uint32_t cpu,
					  struct text *out)
{
	char file[sizeof("per_cpu/cpu4294967295/stats")];

	snprintf(file, sizeof(file), "per_cpu/cpu%" PRIu32 "/stats", cpu);
	text_printf(out, "CPU: %" PRIu32 "\n", cpu);
	return tracing_has(dir, file) ? tracing_read(dir, file, out) : NULL;
}

static struct tl_error *add_statistics(struct dat_assembly *assembly, const struct tracing_dir *dir)
{
	CLEANUP(text_free) struct text text = { 0 };

	if (*dir->name) {
		text_printf(&text, "\nBuffer: %s\n\n", dir->name);
		TRY(metadata_add_text(assembly, OPTION_CPUSTAT, &text));
	}
	for (uint32_t cpu = 0; cpu < assembly->cpu_count; cpu++) {
		TRY(metadata_read_statistics(dir, cpu, &text));
		TRY(metadata_add_text(assembly, OPTION_CPUSTAT, &text));
	}
	return NULL;
}

static struct tl_error *notes_processes(const struct tracing_dir *dir, bool *notes)
{
	CLEANUP(text_free) struct text value = { 0 };

	if (tracing_has(dir, "options/record-tgid"))
		TRY(tracing_read(dir, "options/record-tgid", &value));
	*notes |= span_starts(text_since(&value, 0), "1");
	return NULL;
}

struct tl_error *metadata_refresh(struct dat_assembly *assembly, const struct tracing_dir *top)
{
	TRY(metadata_read_names(assembly, top));
	return add_enabled_formats(assembly, top);
}

struct tl_error *metadata_conclude(struct dat_assembly *assembly, const struct tracing_dir *top)
{
	CLEANUP(text_free) struct text processes = { 0 };
	bool has_processes = false;

	TRY(metadata_refresh(assembly, top));
	vector_each(buffer, &assembly->buffers) {
		struct tracing_dir dir;

		TRY(tracing_locate(top, (*buffer)->name, &dir));
		TRY(notes_processes(&dir, &has_processes));
		if (!(*buffer)->is_text)
			TRY(add_statistics(assembly, &dir));
	}
	if (!has_processes)
		return NULL;
	TRY(tracing_read(top, "saved_tgids", &processes));
	return metadata_add_text(assembly, OPTION_PROCESSES, &processes);
}
