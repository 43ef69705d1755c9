/* trace-cmd's files. */
#pragma once

#include "model/format.h"

extern const struct trace_format tracedat_format;

/* The CPUSTAT options and where the data lie, as trace-cmd report --stat shows them. */
void tracedat_statistics(const struct trace *trace, struct text *out);
/* The events that the text of a CPU's statistics counts as lost. */
uint64_t tracedat_lost_in(struct span statistics);
bool tracedat_is_big_endian(const struct trace *trace);
/* Of the recording machine. */
uint32_t tracedat_page_size(const struct trace *trace);
