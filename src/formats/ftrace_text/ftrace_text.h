/* The kernel's "trace" file, systrace's text and HTML, and what trace-cmd report prints. */
#pragma once

#include "model/format.h"

/* It has no magic number and takes any text, so it must be tried last. */
extern const struct trace_format ftrace_text_format;
