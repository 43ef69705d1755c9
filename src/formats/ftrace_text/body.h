/* What follows the columns of a line: which event it is, and where its message starts. */
#pragma once

#include "formats/ftrace_text/line.h"

#define LONGEST_EVENT_NAME 128
/* The event of lines that name none, such as the blk tracer's. */
#define NAMELESS_EVENT "line"

/* Takes `body`. Sets `kind`, and then `name` and `message`, or `call`. */
void body_parse(struct line *line);
