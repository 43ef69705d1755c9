/* This file hands a time_t to libarchive, so its size must be the system's. */
#ifdef LIBRARIES_HAVE_SHORT_TIME
#undef _TIME_BITS
#endif

#include "base/pack.h"

#include <time.h>

#include "base/folder_swap.h"
#include "base/input.h"
#include "base/libarchive.h"

#define FILE_MODE 0644

struct packer {
	struct libarchive library;
	struct archive *archive;
	struct archive_entry *entry;
	byte_vector block;
	struct cancel *cancel;
};

static void packer_free(struct packer *packer)
{
	if (packer->archive)
		packer->library.write_free(packer->archive);
	if (packer->entry)
		packer->library.entry_free(packer->entry);
	vector_free(&packer->block);
}

static struct tl_error *check(const struct packer *packer, la_ssize_t status)
{
	if (status >= 0 || status == ARCHIVE_WARN)
		return NULL;
	return error_failed("cannot write the archive: %s",
			    packer->library.error_string(packer->archive) ?: "unknown reason");
}

static struct tl_error *pack_file(struct packer *packer, const char *path, const char *name)
{
	const struct libarchive *library = &packer->library;
	CLEANUP(input_close) struct input input = { .fd = -1 };

	TRY(name ? input_open(&input, path) : error_no_memory());
	library->entry_copy_pathname(packer->entry, name);
	library->entry_set_mode(packer->entry, AE_IFREG | FILE_MODE);
	library->entry_set_mtime(packer->entry, time(NULL), 0);
	library->entry_set_size(packer->entry, (la_int64_t)input.size);
	TRY(check(packer, library->write_header(packer->archive, packer->entry)));
	for (uint64_t offset = 0; offset < input.size; offset += MIB) {
		TRY(cancel_check(packer->cancel));
		TRY(input_load(&input, offset, MIB, &packer->block));
		TRY(check(packer, library->write_data(packer->archive, packer->block.items,
						      packer->block.count)));
	}
	return NULL;
}

struct tl_error *pack_folder(const char *folder, struct span name, const struct sink *out,
			     struct cancel *cancel)
{
	CLEANUP(folder_listing_free) struct folder_listing listing = { 0 };
	CLEANUP(packer_free) struct packer packer = { .cancel = cancel };
	const struct libarchive *library = &packer.library;

	TRY(folder_list(&listing, folder, any_file));
	TRY(libarchive_load(&packer.library));
	if (!(packer.archive = library->write_new()) || !(packer.entry = library->entry_new()))
		return error_no_memory();
	TRY(check(&packer, library->write_set_format_gnutar(packer.archive)));
	TRY(check(&packer, library->write_open_fd(packer.archive, out->fd)));
	vector_each(path, &listing.files)
		TRY(pack_file(&packer, *path,
			      arena_printf(&listing.arena, "%.*s%s", SPAN_ARGS(name),
					   *path + strlen(folder))));
	return check(&packer, library->write_close(packer.archive));
}
