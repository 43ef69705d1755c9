#include "base/decompress.h"

#include <libdeflate.h>
#include <zstd.h>

static const char *const names[] = {
	[COMPRESSION_NONE] = "none",
	[COMPRESSION_ZSTD] = "zstd",
	[COMPRESSION_ZLIB] = "zlib",
};

bool compression_by_name(struct span name, enum compression *compression)
{
	for (unsigned i = 0; i < ARRAY_SIZE(names); i++) {
		if (span_is(name, names[i])) {
			*compression = (enum compression)i;
			return true;
		}
	}
	return false;
}

const char *compression_name(enum compression compression)
{
	return names[compression];
}

struct span compression_magic(enum compression compression)
{
	return compression == COMPRESSION_ZSTD ? SPAN("\x28\xb5\x2f\xfd") : SPAN("\x78");
}

struct tl_error *decompress(struct decompressor *state, enum compression compression,
			    struct span packed, void *into, size_t size)
{
	bool whole = false;

	if (compression == COMPRESSION_ZSTD) {
		if (!state->zstd && !(state->zstd = ZSTD_createDCtx()))
			return error_no_memory();
		whole = ZSTD_decompressDCtx(state->zstd, into, size, packed.data, packed.size) ==
			size;
	} else if (compression == COMPRESSION_ZLIB) {
		if (!state->zlib && !(state->zlib = libdeflate_alloc_decompressor()))
			return error_no_memory();
		whole = libdeflate_zlib_decompress(state->zlib, packed.data, packed.size, into,
						   size, NULL) == LIBDEFLATE_SUCCESS;
	}
	return whole ? NULL : error_damaged("a compressed block does not unpack");
}

struct tl_error *decompress_more(struct decompressor *state, struct span *packed, byte_vector *into,
				 bool *more)
{
	if ((!state->zstd && !(state->zstd = ZSTD_createDCtx())) ||
	    !vector_reserve(into, into->count + ZSTD_DStreamOutSize()))
		return error_no_memory();
	ZSTD_inBuffer in = { packed->data, packed->size, 0 };
	ZSTD_outBuffer out = { into->items, into->capacity, into->count };

	if (ZSTD_isError(ZSTD_decompressStream(state->zstd, &out, &in)))
		return error_damaged("a compressed block does not unpack");
	*packed = span_from(*packed, in.pos);
	into->count = out.pos;
	*more = packed->size || out.pos == out.size;
	return NULL;
}

void decompressor_free(struct decompressor *state)
{
	ZSTD_freeDCtx(state->zstd);
	libdeflate_free_decompressor(state->zlib);
	*state = (struct decompressor){ 0 };
}
