#include "record/metadata.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/draft.h"
#include "base/intern.h"
#include "base/times.h"
#include "base/wide.h"
#include "formats/tracedat/last_boot.h"
#include "tracepoint/format_list.h"

#define DATE_TRIES 8
#define KALLSYMS "/proc/kallsyms"
#define KPTR_RESTRICT "/proc/sys/kernel/kptr_restrict"
/* To look through more pages takes longer than to read all symbols. */
#define MOST_SEARCHED (64 * MIB)

static void add_to_count(struct text *text, size_t position, uint32_t more)
{
	if (!text->failed)
		store_unsigned(text->data + position, load_u32(text->data + position, false) + more,
			       sizeof(uint32_t), false);
}

/* Appends the file after its size, which takes `width` bytes. */
static struct tl_error *append_file(const struct tracing_dir *dir, const char *file, unsigned width,
				    struct text *out)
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
		return append_file(top, file, width, table);
	append_integer(table, 0, width, false);
	return text_error(table);
}

void metadata_defer_symbols(struct dat_assembly *assembly)
{
	append_integer(assembly_table(assembly, OPTION_KALLSYMS), 0, sizeof(uint32_t), false);
}

bool metadata_lacks_symbols(const struct dat_assembly *assembly)
{
	return assembly->tables[OPTION_KALLSYMS - OPTION_HEADER_INFO].size <= sizeof(uint32_t);
}

bool metadata_hides_symbols(struct dat_assembly *assembly)
{
	struct span last = text_since(assembly_table(assembly, OPTION_KALLSYMS), sizeof(uint32_t));

	last = span_from(last, last.size - MIN(last.size, KIB));
	return span_contains(last, "\n00000000 ") || span_contains(last, "\n0000000000000000 ");
}

/*
 * The kernel's own symbols come first and in order. Those of modules have a tab, and on some
 * machines lie below the first.
 */
static bool is_past(struct span lines, uint64_t highest)
{
	if (!lines.data || !span_ends(lines, "\n"))
		return false;
	const char *start = memrchr(lines.data, '\n', lines.size - 1);
	struct span last = start ? span_between(start + 1, span_end(lines)) : SPAN("");
	uint64_t lowest, address;

	return span_take_u64(&lines, 16, &lowest) && lowest <= highest &&
	       !span_contains(last, "\t") && span_take_u64(&last, 16, &address) &&
	       address > highest;
}

/*
 * At 2, kptr_restrict hides addresses even from root. The kernel asks only at the opening, so for
 * that moment it is 1, which still hides them from all others.
 */
static struct tl_error *open_symbols(const struct tracing_dir *top, int *fd)
{
	CLEANUP(text_free) struct text level = { 0 };

	error_free(tracing_read(top, KPTR_RESTRICT, &level));
	if (!span_starts(text_since(&level, 0), "2"))
		return tracing_open(top, KALLSYMS, O_RDONLY, fd);
	struct tl_error *refusal = tracing_write(top, KPTR_RESTRICT, "1");
	struct tl_error *error = tracing_open(top, KALLSYMS, O_RDONLY, fd);

	if (!refusal)
		return error_first(tracing_write(top, KPTR_RESTRICT, "2"), error);
	error_free(refusal);
	return error;
}

static struct tl_error *read_symbols_up_to(struct dat_assembly *assembly,
					   const struct tracing_dir *top, uint64_t highest)
{
	struct text *table = assembly_table(assembly, OPTION_KALLSYMS);
	CLEANUP(close_if_open) int fd = -1;
	char bytes[16 * KIB];

	table->size = 0;
	metadata_defer_symbols(assembly);
	if (!highest || !tracing_has(top, KALLSYMS))
		return text_error(table);
	TRY(open_symbols(top, &fd));
	for (ssize_t count = 1; count && !is_past(text_since(table, sizeof(uint32_t)), highest);) {
		if ((count = TEMP_FAILURE_RETRY(read(fd, bytes, sizeof(bytes)))) < 0)
			return error_system("cannot read " KALLSYMS);
		text_span(table, (struct span){ bytes, (size_t)count });
		add_to_count(table, 0, (uint32_t)count);
	}
	return text_error(table);
}

struct tl_error *metadata_read_symbols(struct dat_assembly *assembly, const struct tracing_dir *top)
{
	return read_symbols_up_to(assembly, top, UINT64_MAX);
}

struct tl_error *metadata_read_needed_symbols(struct dat_assembly *assembly,
					      const struct tracing_dir *top)
{
	uint64_t size = 0, highest = UINT64_MAX;

	vector_each(buffer, &assembly->buffers) {
		vector_each(source, &(*buffer)->sources)
			size += source->input.size;
	}
	struct tl_error *error =
		size <= MOST_SEARCHED ? assembly_symbols_needed(assembly, &highest) : NULL;

	highest = error ? UINT64_MAX : highest;
	error_free(error);
	return read_symbols_up_to(assembly, top, highest);
}

const char *metadata_earlier_boot(const struct tracing_dir *dir, struct arena *arena)
{
	const char *boot = NULL;

	error_free(tracing_get(dir, "last_boot_info", arena, &boot));
	return boot && last_boot_is_earlier(span_of(boot)) ? boot : NULL;
}

struct tl_error *metadata_read_earlier_symbols(struct dat_assembly *assembly,
					       const struct tracing_dir *top, const char *boot)
{
	struct text *symbols = assembly_table(assembly, OPTION_KALLSYMS);
	struct text *strings = assembly_table(assembly, OPTION_PRINTK);
	CLEANUP(text_free) struct text modules = { 0 };

	if (metadata_lacks_symbols(assembly))
		TRY(metadata_read_symbols(assembly, top));
	error_free(tracing_read(top, "/proc/modules", &modules));
	struct last_boot move = { span_of(boot), text_since(&modules, 0) };

	if (!last_boot_locate(&move, text_since(symbols, sizeof(uint32_t))))
		return NULL;
	last_boot_move(&move, symbols->data + sizeof(uint32_t), symbols->size - sizeof(uint32_t));
	last_boot_move(&move, strings->data + sizeof(uint32_t), strings->size - sizeof(uint32_t));
	return NULL;
}

struct tl_error *metadata_load_symbols(struct dat_assembly *assembly, const char *path)
{
	assembly_table(assembly, OPTION_KALLSYMS)->size = 0;
	return append_file(&(struct tracing_dir){ "", "." }, path, 4,
			   assembly_table(assembly, OPTION_KALLSYMS));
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
	TRY(append_file(top, "events/header_page", 8, table));
	text_span(table, SPAN("header_event\0"));
	return append_file(top, "events/header_event", 8, table);
}

/* False if it is not there: a module can take its events away at any time. */
static bool append_format(const struct tracing_dir *top, struct span system, struct span event,
			  struct text *out)
{
	char file[TRACING_PATH_SIZE];
	size_t start = out->size;

	snprintf(file, sizeof(file), "events/%.*s/%.*s/format", SPAN_ARGS(system),
		 SPAN_ARGS(event));
	struct tl_error *error = append_file(top, file, 8, out);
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
			add_to_count(table, 0, 1);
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
			add_to_count(table, 0, 1);
			text_span(table, open_system = system);
			text_char(table, '\0');
			count_position = table->size;
			append_integer(table, 0, 4, false);
		}
		if (append_format(top, system, event, table))
			add_to_count(table, count_position, 1);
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

static struct tl_error *add_text_option(struct dat_assembly *assembly, enum option_id id,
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
	TRY(add_text_option(assembly, OPTION_UNAME, &text));
	text_string(&text, "tracelathe " TRACELATHE_VERSION);
	return add_text_option(assembly, OPTION_VERSION, &text);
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
		TRY(add_text_option(assembly, OPTION_CPUSTAT, &text));
	}
	for (uint32_t cpu = 0; cpu < assembly->cpu_count; cpu++) {
		TRY(metadata_read_statistics(dir, cpu, &text));
		TRY(add_text_option(assembly, OPTION_CPUSTAT, &text));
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
	return add_text_option(assembly, OPTION_PROCESSES, &processes);
}

/* The page of any event tells, as long as the kernel's own clock runs on these cycles. */
struct tl_error *metadata_cycle_scale(uint32_t *multiplier, uint32_t *shift)
{
	struct perf_event_attr attr = { PERF_TYPE_SOFTWARE, sizeof(attr), PERF_COUNT_SW_DUMMY,
					.exclude_kernel = true };
	CLEANUP(close_if_open)
	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	size_t size = (size_t)getpagesize();
	struct perf_event_mmap_page *page =
		fd < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);

	if (page == MAP_FAILED)
		return error_system("cannot ask the kernel's perf interface about cycles");
	*multiplier = page->cap_user_time ? page->time_mult : 0;
	*shift = page->time_shift;
	munmap(page, size);
	/* trace-cmd's 64-bit arithmetic needs a shift below 32, and takes the multiplier as signed.
	 */
	for (; *shift >= 32 || (*shift && *multiplier > INT32_MAX); --*shift)
		*multiplier >>= 1;
	return *multiplier ? NULL :
			     error_failed("the kernel does not trust this machine's cycle counter "
					  "to tell the time; choose a clock such as -C mono_raw");
}

struct tl_error *metadata_add_cycle_scale(struct dat_assembly *assembly, uint32_t multiplier,
					  uint32_t shift)
{
	char payload[16] = { 0 };

	/* By this name trace-cmd knows that it may print seconds. */
	vector_each(buffer, &assembly->buffers) {
		if (!strcmp((*buffer)->clock, CYCLE_CLOCK))
			(*buffer)->clock = SCALED_CYCLE_CLOCK;
	}
	store_unsigned(payload, multiplier, 4, assembly->swap);
	store_unsigned(payload + 4, shift, 4, assembly->swap);
	return assembly_add_option(assembly, OPTION_TSC2NSEC,
				   (struct span){ payload, sizeof(payload) });
}

/* The statistics show the clock without a marker in the trace: seconds, or else a count. */
static bool parse_clock(struct span text, uint32_t multiplier, uint32_t shift,
			uint64_t *microseconds)
{
	uint64_t whole, fraction;

	if (!span_seek(&text, "\nnow ts:"))
		return false;
	text = span_trim(text);
	if (!span_take_u64(&text, 10, &whole))
		return false;
	if (span_skip(&text, ".") && span_take_u64(&text, 10, &fraction)) {
		*microseconds = whole * 1000000 + fraction;
		return true;
	}
	*microseconds = multiply_shift(whole, multiplier, shift) / 1000;
	return multiplier != 0;
}

struct tl_error *metadata_add_date(struct dat_assembly *assembly, const struct tracing_dir *dir,
				   uint32_t multiplier, uint32_t shift)
{
	CLEANUP(text_free) struct text text = { 0 };
	int64_t shortest = INT64_MAX, offset = 0;

	for (int try = 0; try < DATE_TRIES; try++, text.size = 0) {
		int64_t before = now_us(CLOCK_REALTIME);
		uint64_t clock;

		TRY(metadata_read_statistics(dir, (uint32_t)MAX(sched_getcpu(), 0), &text));
		int64_t took = now_us(CLOCK_REALTIME) - before;

		if (!parse_clock(text_since(&text, 0), multiplier, shift, &clock))
			return error_usage("--date needs a clock that counts nanoseconds, or "
					   "--tsc2nsec");
		if (took < shortest)
			offset = before + took / 2 - (int64_t)clock;
		shortest = MIN(shortest, took);
	}
	text_printf(&text, "%" PRId64, offset);
	return add_text_option(assembly, OPTION_DATE, &text);
}
