/* Where the packets of one file are. */
#pragma once

#include "formats/ctf/packet.h"

#define CTF_INDEX_MAGIC 0xc1f1dcc1

/*
 * Fills in a zeroed stream with the file's packets, from the tracer's index if it is sound and
 * else from their heads. `first` gets the head of the first, unless there are none; it names
 * no CPU if later ones name another.
 */
struct tl_error *ctf_index_file(struct ctf_trace *trace, const char *path,
				struct ctf_stream *stream, struct ctf_head *first);
