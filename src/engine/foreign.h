/* Files that are no traces of ours, but that somebody may well take for one. */
#pragma once

#include "base/input.h"

/* Takes over an error, which may be NULL. One of ERROR_FOREIGN comes back naming the file's kind,
 * if that is well known. */
struct tl_error *name_foreign(const struct input *input, struct tl_error *error);
