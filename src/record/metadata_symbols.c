/* The kernel's symbols, which take longer to read than all other metadata. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/draft.h"
#include "formats/tracedat/last_boot.h"
#include "record/metadata.h"

#define KALLSYMS "/proc/kallsyms"
#define KPTR_RESTRICT "/proc/sys/kernel/kptr_restrict"
/* To look through more pages takes longer than to read all symbols. */
#define MOST_SEARCHED (64 * MIB)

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
		metadata_add_to_count(table, 0, (uint32_t)count);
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
	return metadata_append_file(&(struct tracing_dir){ "", "." }, path, 4,
				    assembly_table(assembly, OPTION_KALLSYMS));
}
