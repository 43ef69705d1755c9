/* What the commands that print events share. */
#pragma once

#include "cli/reading.h"
#include "output/style.h"

/* Prints what `reading` has selected, and leaves the losses with it. */
struct tl_error *print_events(struct reading *reading, const struct style *style,
			      const struct report_options *options, const struct sink *sink);
