/* The one pass over a text that opening it takes. */
#pragma once

#include "formats/ftrace_text/file.h"

/* With `is_cut`, a last line that has no newline is incomplete. */
struct tl_error *survey_text(struct text_file *file, const struct open_options *options);
