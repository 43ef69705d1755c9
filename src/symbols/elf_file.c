#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <lzma.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "base/bytes.h"
#include "symbols/files.h"

#define XZ_MAGIC \
	"\xfd"   \
	"7zXZ"
#define ZSTD_MAGIC "\x28\xb5\x2f\xfd"
#define LARGEST_UNPACKED (1024 * MIB)

static bool make_room(byte_vector *plain)
{
	return plain->count < LARGEST_UNPACKED && vector_reserve(plain, plain->count + 64 * KIB);
}

static bool unpack_xz(struct span packed, byte_vector *plain)
{
	lzma_stream stream = { .next_in = (const uint8_t *)packed.data, .avail_in = packed.size };
	lzma_ret status = lzma_stream_decoder(&stream, LARGEST_UNPACKED, 0);

	while (status == LZMA_OK && make_room(plain)) {
		stream.next_out = (uint8_t *)plain->items + plain->count;
		stream.avail_out = plain->capacity - plain->count;
		status = lzma_code(&stream, LZMA_FINISH);
		plain->count = (size_t)stream.total_out;
	}
	lzma_end(&stream);
	return status == LZMA_STREAM_END;
}

static bool unpack_zstd(struct span packed, byte_vector *plain)
{
	ZSTD_DCtx *context = ZSTD_createDCtx();
	ZSTD_inBuffer in = { packed.data, packed.size, 0 };
	size_t status = 1;

	while (context && status && !ZSTD_isError(status) && make_room(plain)) {
		ZSTD_outBuffer out = { plain->items, plain->capacity, plain->count };

		status = ZSTD_decompressStream(context, &out, &in);
		plain->count = out.pos;
		if (in.pos == in.size && out.pos < out.size)
			break;
	}
	ZSTD_freeDCtx(context);
	return !status;
}

/* Closes the file if its image is not ELF. */
static bool read_headers(struct elf_file *file)
{
	const void *id;

	file->elf = elf_memory(file->image, file->size);
	if (!file->elf || elf_kind(file->elf) != ELF_K_ELF ||
	    !gelf_getehdr(file->elf, &file->header)) {
		elf_file_close(file);
		return false;
	}
	ssize_t size = dwelf_elf_gnu_build_id(file->elf, &id);

	if (size > 0)
		file->id = build_id_of((struct span){ id, (size_t)size });
	return true;
}

static bool is_packed(struct span bytes)
{
	return span_starts(bytes, XZ_MAGIC) || span_starts(bytes, ZSTD_MAGIC);
}

bool elf_file_copy(struct elf_file *file, struct span bytes)
{
	byte_vector plain = { 0 };
	bool whole;

	if (is_packed(bytes)) {
		whole = (span_starts(bytes, XZ_MAGIC) ? unpack_xz : unpack_zstd)(bytes, &plain);
	} else {
		whole = bytes.size && vector_reserve(&plain, bytes.size);
		if (whole)
			memcpy(plain.items, bytes.data, plain.count = bytes.size);
	}
	*file = (struct elf_file){ .image = plain.items, .size = whole ? plain.count : 0 };
	return read_headers(file);
}

bool elf_file_open(struct elf_file *file, const char *path)
{
	uint64_t size;
	int fd = open_regular(path, &size);

	*file = (struct elf_file){ 0 };
	if (fd < 0)
		return false;
	char *image = size > SIZE_MAX ? MAP_FAILED :
					mmap(NULL, (size_t)size, PROT_READ | PROT_WRITE,
					     MAP_PRIVATE | MAP_NORESERVE, fd, 0);
	struct span bytes = { image, (size_t)size };

	close(fd);
	if (image == MAP_FAILED)
		return false;
	if (is_packed(bytes)) {
		elf_file_copy(file, bytes);
		munmap(image, bytes.size);
		return file->elf != NULL;
	}
	*file = (struct elf_file){ .image = image, .size = bytes.size, .is_mapped = true };
	return read_headers(file);
}

void elf_file_close(struct elf_file *file)
{
	elf_end(file->elf);
	if (file->is_mapped)
		munmap(file->image, file->size);
	else
		free(file->image);
	*file = (struct elf_file){ 0 };
}

bool elf_file_next_section(const struct elf_file *file, struct elf_section *section)
{
	size_t names;

	if (!file->elf || elf_getshdrstrndx(file->elf, &names))
		return false;
	section->handle = elf_nextscn(file->elf, section->handle);
	if (!section->handle || !gelf_getshdr(section->handle, &section->header))
		return false;
	section->name = elf_strptr(file->elf, names, section->header.sh_name) ?: "";
	return true;
}

bool elf_file_section(const struct elf_file *file, const char *name, struct elf_section *section)
{
	for (*section = (struct elf_section){ 0 }; elf_file_next_section(file, section);) {
		if (section->header.sh_type != SHT_NOBITS && !strcmp(section->name, name))
			return range_fits(section->header.sh_offset, section->header.sh_size,
					  file->size);
	}
	return false;
}

struct span elf_file_bytes(const struct elf_file *file, const char *name)
{
	struct elf_section section;

	if (!elf_file_section(file, name, &section))
		return SPAN("");
	return (struct span){ file->image + section.header.sh_offset,
			      (size_t)section.header.sh_size };
}

bool elf_file_swaps(const struct elf_file *file)
{
	return (file->header.e_ident[EI_DATA] == ELFDATA2MSB) != HOST_IS_BIG_ENDIAN;
}

bool elf_file_has_code(const struct elf_file *file)
{
	for (struct elf_section section = { 0 }; elf_file_next_section(file, &section);) {
		if (section.header.sh_flags & SHF_EXECINSTR && section.header.sh_size)
			return section.header.sh_type != SHT_NOBITS;
	}
	return true;
}

struct build_id build_id_of(struct span bytes)
{
	struct build_id id = { .size = (uint8_t)MIN(bytes.size, MAX_BUILD_ID_SIZE) };

	memcpy(id.bytes, bytes.data, id.size);
	return id;
}

bool build_id_matches(const struct build_id *recorded, const struct build_id *found)
{
	struct build_id padded = { 0 };

	memcpy(padded.bytes, found->bytes, found->size);
	return found->size &&
	       (recorded->size == found->size || recorded->size == MAX_BUILD_ID_SIZE) &&
	       !memcmp(recorded->bytes, padded.bytes, recorded->size);
}
