/* Takes an instance back to how the kernel boots. Unlike a set-up, this is not undone. */
#pragma once

#include "record/tracing.h"

/* The size of its buffers stays. It goes on after an error and returns the first. */
struct tl_error *instance_reset(const struct tracing_dir *dir);
struct tl_error *instance_remove(const struct tracing_dir *dir);
