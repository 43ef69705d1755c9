/* The bytes of a buffer, a block at a time: a run of whole pages, plain or unpacked. */
#pragma once

#include "formats/tracedat/file.h"

struct block_source {
	struct tracedat *file;
	bool compressed;
	uint32_t unit; /* the size of every block is a multiple of this */
	uint64_t start, end;
	uint64_t next;    /* where the next block starts */
	uint64_t current; /* where the one that was read last does */
};

struct block_source blocks_of_cpu(const struct cpu_data *cpu);
struct block_source blocks_of_text(const struct buffer *buffer);

bool blocks_finished(const struct block_source *source);
/*
 * Reads the next block, of about `wanted` bytes if it is plain, with CHUNK_SLACK after it. One
 * that is damaged goes to the findings and leaves `bytes` empty.
 */
struct tl_error *blocks_read(struct block_source *source, size_t wanted,
			     struct reader_scratch *scratch, byte_vector *bytes);
/* Moves to the first block that starts at `offset` or later. */
struct tl_error *blocks_move(struct block_source *source, uint64_t offset);
