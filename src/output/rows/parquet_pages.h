/* The pages of one leaf column in a Parquet row group. */
#pragma once

#include "base/compress.h"
#include "output/rows/columns.h"

enum parquet_encoding {
	ENCODING_PLAIN = 0,
	ENCODING_RLE = 3,
	ENCODING_DELTA = 5,
	ENCODING_DICTIONARY = 8,
};

/* CTF's nesting is the deepest, and the context is one more. */
#define LONGEST_PATH (CTF_MAX_NESTING + 4)

struct column_chunk {
	const struct column_data *path[LONGEST_PATH]; /* from the top to the leaf */
	size_t depth;

	/* Set by column_chunk_encode(). */
	enum parquet_encoding encoding;
	size_t dictionary_size; /* of the first page, if it is one */
	size_t size, raw_size;  /* of all pages, after and before compression */
	size_t entries, nulls, nans;
	struct text least, most; /* in the plain encoding; only if `has_bounds` */
	bool has_bounds;
};

/* A thread's working memory. Starts zeroed. */
struct page_encoder {
	struct text pages; /* the output */
	struct compressor compressor;
	struct text page, packed, repetitions, definitions;
	VECTOR(uint64_t) values;   /* those that are not null; for strings, their index */
	VECTOR(uint64_t) distinct; /* the same, once each */
	VECTOR(uint16_t) codes;    /* for each value, its place in `distinct` */
	VECTOR(uint32_t) slots;    /* a hash table of those places, plus one */
};

/* Appends to the encoder's `pages`. */
struct tl_error *column_chunk_encode(struct column_chunk *chunk, struct page_encoder *encoder);
void column_chunk_free(struct column_chunk *chunk);
void page_encoder_free(struct page_encoder *encoder);
