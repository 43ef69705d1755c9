/* The last word of every command that reads traces. */
#pragma once

#include "cli/command.h"
#include "engine/reading.h"

/* Reports the error, which may be NULL, and the traces' findings. Frees everything. */
enum exit_status reading_conclude(struct reading *reading, struct tl_error *error);
