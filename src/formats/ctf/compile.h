/* From a schema to the classes of a trace's streams and events. */
#pragma once

#include "formats/ctf/trace.h"

struct tl_error *ctf_compile(struct ctf_trace *trace);
