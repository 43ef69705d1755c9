/* The Common Trace Format, versions 1.8 and 2. */
#pragma once

#include "model/format.h"

extern const struct trace_format ctf_format;

/* Appends the text of the metadata in a trace's folder, without its packets. */
struct tl_error *ctf_print_metadata(const char *folder, struct text *out);
