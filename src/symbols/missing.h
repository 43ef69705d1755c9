/* The one notice on the files that would have given names. */
#pragma once

#include "symbols/program.h"

/* `programs` is the first of a list. */
void notice_missing_files(const struct program *programs, struct findings *findings);
