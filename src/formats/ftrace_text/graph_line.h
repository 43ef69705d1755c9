/* The lines of the function_graph tracer, in which every column is optional. */
#pragma once

#include "formats/ftrace_text/line.h"

bool graph_line_parse(struct line *line, struct span text, bool in_graph);
/* From the duration on, which is how trace-cmd prints entries and exits. */
bool graph_parse_call(struct line *line, struct span text);
