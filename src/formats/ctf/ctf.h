/* The Common Trace Format, versions 1.8 and 2. */
#pragma once

#include "model/format.h"

extern const struct trace_format ctf_format;

/* Appends the text of the metadata in a trace's folder, without its packets. */
struct tl_error *ctf_print_metadata(const char *folder, struct text *out);
/*
 * Whether the stream is CTF's and lacks its first packets, as in a snapshot of a buffer that has
 * wrapped. If so, `*begin` is where the rest begins, without the instance's shift.
 */
bool ctf_stream_lacks_start(const struct stream *stream, int64_t *begin);
bool ctf_is_kernel_trace(const struct trace *trace);
/* Until when the events of a loss of any format may have been lost. CTF tells only the packet. */
int64_t ctf_loss_end(const struct event *loss);
