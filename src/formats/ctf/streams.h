/* Puts the files of a trace's folders together into streams. */
#pragma once

#include "formats/ctf/trace.h"

struct tl_error *ctf_find_streams(struct ctf_trace *trace);
void ctf_stream_free(struct ctf_stream *stream);

/* A packet's end in cycles, also where the tracer did not live to write it. */
uint64_t ctf_packet_end(const struct ctf_stream *stream, size_t index);
