/* The text of trace-cmd report. */
#pragma once

#include "engine/session.h"

/* "cpus=N", after the file's name if there are several. */
void trace_cmd_print_cpus(const struct session *session, const struct trace *trace,
			  struct text *out);
