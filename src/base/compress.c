#include "base/compress.h"

#include <libdeflate.h>
#include <zlib.h>
#include <zstd.h>

#define ZSTD_LEVEL 3
#define ZSTD_HURRIED_LEVEL 1
#define ZLIB_LEVEL 6

static struct tl_error *pack_zstd(struct compressor *state, struct span plain, struct text *out)
{
	size_t bound = ZSTD_compressBound(plain.size);
	char *room = text_extend(out, bound);

	if (!room || (!state->zstd && !(state->zstd = ZSTD_createCCtx())))
		return error_no_memory();
	size_t size = ZSTD_compressCCtx(state->zstd, room, bound, plain.data, plain.size,
					state->hurries ? ZSTD_HURRIED_LEVEL : ZSTD_LEVEL);

	if (ZSTD_isError(size))
		return error_failed("zstd cannot compress: %s", ZSTD_getErrorName(size));
	text_commit(out, room + size);
	return NULL;
}

static struct tl_error *pack_zlib(struct compressor *state, struct span plain, struct text *out)
{
	size_t bound = libdeflate_zlib_compress_bound(NULL, plain.size);
	char *room = text_extend(out, bound);

	if (!room || (!state->zlib && !(state->zlib = libdeflate_alloc_compressor(ZLIB_LEVEL))))
		return error_no_memory();
	text_commit(out, room + libdeflate_zlib_compress(state->zlib, plain.data, plain.size, room,
							 bound));
	return NULL;
}

struct tl_error *compress_block(struct compressor *state, enum compression compression,
				struct span plain, struct text *out)
{
	return compression == COMPRESSION_ZSTD ? pack_zstd(state, plain, out) :
						 pack_zlib(state, plain, out);
}

void compressor_free(struct compressor *state)
{
	ZSTD_freeCCtx(state->zstd);
	libdeflate_free_compressor(state->zlib);
	*state = (struct compressor){ 0 };
}

const char *compression_version(enum compression compression)
{
	return compression == COMPRESSION_ZSTD ? ZSTD_VERSION_STRING :
	       compression == COMPRESSION_ZLIB ? ZLIB_VERSION :
						 "";
}
