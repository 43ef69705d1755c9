/* What the commands that write traces share. */
#pragma once

#include "cli/reading.h"
#include "output/exporting.h"

/* Writes what is selected, with a progress bar, and names the output once it is whole. */
struct tl_error *export_events(struct reading *reading, const struct exporting *exporting,
			       const struct export_target *target);
