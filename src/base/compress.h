/* The other direction of decompress.h. */
#pragma once

#include "base/decompress.h"
#include "base/text.h"

/* The libraries' working memory, made at first use. Starts zeroed; for one thread at a time. */
struct compressor {
	struct ZSTD_CCtx_s *zstd;
	struct libdeflate_compressor *zlib;
	bool hurries; /* zstd then takes its fastest usual level */
};

/* Appends one zstd frame or zlib stream. */
struct tl_error *compress_block(struct compressor *state, enum compression compression,
				struct span plain, struct text *out);
void compressor_free(struct compressor *state);
/* Of the library that defines the format. */
const char *compression_version(enum compression compression);
