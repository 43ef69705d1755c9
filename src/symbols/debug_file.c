/*
 * Left alone, libdw unpacks every debug section at once, with zlib, and opens whatever file
 * .gnu_debugaltlink names. So the headers of what is not needed are struck out of our copy,
 * and the rest is unpacked here, several times faster.
 */
#include "symbols/debug_file.h"

#include "base/decompress.h"

#define COMPRESSED_WITH_ZSTD 2
/* Deflate cannot pack more tightly, and zstd does not on debug information. */
#define BEST_RATIO 1100

/* A bit of its own for each section that is needed; else 0. */
static unsigned need_of(struct span name, enum debug_use use)
{
	static const char *const for_sources[] = { "info",   "abbrev",   "line",
						   "str",    "line_str", "str_offsets",
						   "ranges", "rnglists", "addr" };

	if (use == DEBUG_FRAMES)
		return span_is(name, "frame");
	array_each(needed, for_sources) {
		if (span_is(name, *needed))
			return 1U << (needed - for_sources);
	}
	return 0;
}

static bool unpack(struct debug_file *debug, struct elf_section *section)
{
	size_t header_size = gelf_fsize(debug->file.elf, ELF_T_CHDR, 1, EV_CURRENT);
	struct decompressor decompressor = { 0 };
	GElf_Chdr header;

	if (!gelf_getchdr(section->handle, &header) ||
	    header.ch_size / BEST_RATIO > section->header.sh_size || header.ch_size > SIZE_MAX)
		return false;
	/* Which of the two libdw asks for depends on its version. */
	Elf_Data *raw = elf_rawdata(section->handle, NULL);
	Elf_Data *cooked = elf_getdata(section->handle, NULL);
	char *plain = arena_alloc(&debug->unpacked, (size_t)header.ch_size + 1, 1);

	if (!raw || !cooked || !plain)
		return false;
	struct tl_error *error = decompress(
		&decompressor,
		header.ch_type == COMPRESSED_WITH_ZSTD ? COMPRESSION_ZSTD : COMPRESSION_ZLIB,
		span_from((struct span){ raw->d_buf, raw->d_size }, header_size), plain,
		(size_t)header.ch_size);

	decompressor_free(&decompressor);
	if (error) {
		error_free(error);
		return false;
	}
	raw->d_buf = cooked->d_buf = plain;
	raw->d_size = cooked->d_size = (size_t)header.ch_size;
	raw->d_type = cooked->d_type = ELF_T_BYTE;
	section->header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	return true;
}

/* Older libdw hands out strings without checking that they end. */
static bool strings_end(const struct elf_section *section)
{
	Elf_Data *data = elf_rawdata(section->handle, NULL);

	return data && data->d_buf && data->d_size &&
	       !((const char *)data->d_buf)[data->d_size - 1];
}

static bool prepare(struct debug_file *debug, struct elf_section *section, enum debug_use use,
		    unsigned *seen)
{
	struct span name = span_of(section->name);
	unsigned need = span_skip(&name, ".debug_") ? need_of(name, use) : 0;

	if (!need || *seen & need || !elf_rawdata(section->handle, NULL))
		return false;
	*seen |= need;
	if (section->header.sh_flags & SHF_COMPRESSED && !unpack(debug, section))
		return false;
	return !span_ends(name, "str") || strings_end(section);
}

bool debug_file_open(struct debug_file *debug, struct elf_file file, enum debug_use use)
{
	unsigned seen = 0;
	bool is_ready = true;

	*debug = (struct debug_file){ .file = file };
	for (struct elf_section section = { 0 }; elf_file_next_section(&debug->file, &section);) {
		if (!strstr(section.name, "debug"))
			continue;
		if (!prepare(debug, &section, use, &seen))
			section.header.sh_type = SHT_NOBITS;
		is_ready &= gelf_update_shdr(section.handle, &section.header) != 0;
	}
	elf_file_detach(&debug->file, (const char *const[]){ NULL });
	debug->dwarf = is_ready ? dwarf_begin_elf(file.elf, DWARF_C_READ, NULL) : NULL;
	return debug->dwarf != NULL;
}

void debug_file_close(struct debug_file *debug)
{
	dwarf_end(debug->dwarf);
	debug->dwarf = NULL;
	elf_file_close(&debug->file);
	arena_free(&debug->unpacked);
}
