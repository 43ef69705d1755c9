/* The last step of every command that prints events. */
#pragma once

#include "cli/reading.h"
#include "output/style.h"

/* Needs the traces open and selected. */
struct tl_error *print_events(struct reading *reading, const struct report_options *options,
			      const struct style *style, const struct sink *sink);
