/* zstd and zlib. */
#pragma once

#include "base/error.h"
#include "base/span.h"
#include "base/vector.h"

enum compression {
	COMPRESSION_NONE,
	COMPRESSION_ZSTD,
	COMPRESSION_ZLIB,
};

/* The libraries' working memory, made at first use. Starts zeroed; for one thread at a time. */
struct decompressor {
	struct ZSTD_DCtx_s *zstd;
	struct libdeflate_decompressor *zlib;
};

bool compression_by_name(struct span name, enum compression *compression);
const char *compression_name(enum compression compression);
/* The bytes that every block starts with. */
struct span compression_magic(enum compression compression);

/* Fails with ERROR_DAMAGED unless `packed` holds exactly `size` bytes. */
struct tl_error *decompress(struct decompressor *state, enum compression compression,
			    struct span packed, void *into, size_t size);
/*
 * Takes from the next piece of a zstd stream that may never end, and appends to `into`. Call it
 * again while it sets `*more`.
 */
struct tl_error *decompress_more(struct decompressor *state, struct span *packed, byte_vector *into,
				 bool *more);
void decompressor_free(struct decompressor *state);
