#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <libdeflate.h>
#include <lzma.h>
#include <unistd.h>
#include <zstd.h>

#include "base/bytes.h"
#include "base/input.h"
#include "symbols/files.h"

#define XZ_MAGIC \
	"\xfd"   \
	"7zXZ"
#define ZSTD_MAGIC "\x28\xb5\x2f\xfd"
#define GZIP_MAGIC "\x1f\x8b"
#define LONGEST_MAGIC 6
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

/* It ends in its plain size, which is no more than 1,032 times its own. */
static bool unpack_gzip(struct span packed, byte_vector *plain)
{
	struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();
	size_t size = packed.size < 4 ? 0 : load_u32(span_end(packed) - 4, HOST_IS_BIG_ENDIAN);
	bool whole = state && size && size <= LARGEST_UNPACKED && size / 1032 <= packed.size &&
		     vector_reserve(plain, size) &&
		     libdeflate_gzip_decompress(state, packed.data, packed.size, plain->items, size,
						&plain->count) == LIBDEFLATE_SUCCESS;

	libdeflate_free_decompressor(state);
	return whole;
}

typedef bool unpacker(struct span packed, byte_vector *plain);

/* NULL for what is not packed. */
static unpacker *unpacker_for(struct span head)
{
	return span_starts(head, XZ_MAGIC)   ? unpack_xz :
	       span_starts(head, ZSTD_MAGIC) ? unpack_zstd :
	       span_starts(head, GZIP_MAGIC) ? unpack_gzip :
					       NULL;
}

/* Closes the file if it is not ELF. */
static bool read_headers(struct elf_file *file)
{
	const void *id;

	elf_version(EV_CURRENT);
	file->elf = file->holds_fd ? elf_begin(file->fd, ELF_C_READ, NULL) :
				     elf_memory(file->image, (size_t)file->size);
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

bool elf_file_copy(struct elf_file *file, struct span bytes)
{
	unpacker *unpack = unpacker_for(bytes);
	byte_vector plain = { 0 };
	bool whole =
		unpack ? unpack(bytes, &plain) : bytes.size && vector_reserve(&plain, bytes.size);

	if (whole && !unpack)
		memcpy(plain.items, bytes.data, plain.count = bytes.size);
	*file = (struct elf_file){ .image = plain.items, .size = whole ? plain.count : 0 };
	return read_headers(file);
}

bool elf_file_open(struct elf_file *file, const char *path)
{
	CLEANUP(byte_vector_free) byte_vector packed = { 0 };
	char head[LONGEST_MAGIC];

	*file = (struct elf_file){ 0 };
	file->fd = open_regular(path, &file->size);
	if (!(file->holds_fd = file->fd >= 0))
		return false;
	if (pread(file->fd, head, sizeof(head), 0) != sizeof(head) ||
	    !unpacker_for((struct span){ head, sizeof(head) }))
		return read_headers(file);
	bool is_sane = file->size <= LARGEST_UNPACKED;

	elf_file_close(file);
	return is_sane && read_regular(path, &packed) && elf_file_copy(file, bytes_span(&packed));
}

void elf_file_detach(struct elf_file *file, const char *const *kept)
{
	struct elf_section section = { 0 };
	GElf_Phdr segment;

	if (!file->holds_fd)
		return;
	gelf_getphdr(file->elf, 0, &segment);
	/* Without sections, libdw finds the rules for unwinding through the segments. */
	if (!elf_file_next_section(file, &section))
		elf_cntl(file->elf, ELF_C_FDREAD);
	for (; *kept; kept++) {
		if (!elf_file_section(file, *kept, &section))
			continue;
		elf_rawdata(section.handle, NULL);
		elf_strptr(file->elf, section.header.sh_link, 0); /* loads a table's names */
	}
	elf_cntl(file->elf, ELF_C_FDDONE);
	close(file->fd);
	file->holds_fd = false;
}

void elf_file_close(struct elf_file *file)
{
	elf_end(file->elf);
	if (file->holds_fd)
		close(file->fd);
	free(file->image);
	*file = (struct elf_file){ 0 };
}

bool elf_file_has_crc(const struct elf_file *file, uint32_t expected)
{
	char block[64 * KIB];
	uint32_t crc = file->image ? libdeflate_crc32(0, file->image, (size_t)file->size) : 0;
	ssize_t got;

	for (off_t at = 0; file->holds_fd && (got = pread(file->fd, block, sizeof(block), at)) > 0;
	     at += got)
		crc = libdeflate_crc32(crc, block, (size_t)got);
	return crc == expected;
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
	Elf_Data *data =
		elf_file_section(file, name, &section) ? elf_rawdata(section.handle, NULL) : NULL;

	return data && data->d_buf ? (struct span){ data->d_buf, data->d_size } : SPAN("");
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
