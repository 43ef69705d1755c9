/* What a trace's environment says about its machine and its tracer. */
#pragma once

#include "formats/ctf/trace.h"

/* Sets the trace's name, machine, recorder, layout and what it can be relied on for. */
struct tl_error *ctf_describe(struct ctf_trace *trace);
