/* A folder as one tar archive. */
#pragma once

#include "base/cancel.h"
#include "base/sink.h"

/* In the archive, the folder is called `name`. `cancel` may be NULL. */
struct tl_error *pack_folder(const char *folder, struct span name, const struct sink *out,
			     struct cancel *cancel);
