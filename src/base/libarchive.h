/*
 * libarchive, loaded at its first use. With the dozen libraries that it needs, linking it would add
 * about a millisecond to every start, which nearly doubles the time of a small report.
 */
#pragma once

#include <archive.h>
#include <archive_entry.h>

#include "base/error.h"

/* clang-format off */
#define LIBARCHIVE_FUNCTIONS(X) \
	X(read_new) \
	X(read_free) \
	X(read_open_fd) \
	X(read_open) \
	X(read_next_header) \
	X(read_data) \
	X(read_support_filter_gzip) \
	X(read_support_filter_xz) \
	X(read_support_filter_zstd) \
	X(read_support_filter_bzip2) \
	X(read_support_format_tar) \
	X(read_support_format_zip) \
	X(read_support_format_raw) \
	X(read_support_format_empty) \
	X(write_new) \
	X(write_free) \
	X(write_set_format_gnutar) \
	X(write_open_fd) \
	X(write_header) \
	X(write_data) \
	X(write_close) \
	X(entry_new) \
	X(entry_free) \
	X(entry_copy_pathname) \
	X(entry_set_mode) \
	X(entry_set_mtime) \
	X(entry_set_size) \
	X(format) \
	X(filter_bytes) \
	X(error_string) \
	X(entry_pathname) \
	X(entry_filetype) \
	X(entry_hardlink) \
	X(entry_is_encrypted)
/* clang-format on */

struct libarchive {
#define X(name) __typeof__(archive_##name) *(name);
	LIBARCHIVE_FUNCTIONS(X)
#undef X
};

/* The library stays loaded. */
struct tl_error *libarchive_load(struct libarchive *library);
