/* What the commands that write traces share. */
#pragma once

#include "cli/reading.h"
#include "output/export.h"

/* Starts zeroed. */
struct exporting {
	const char *path;
	bool overwrite;
	struct export_options options;
};

/* -o and --overwrite. Their settings are a struct exporting. */
extern const struct option_spec destination_options[];

/* Writes what is selected, with a progress bar, and names the output once it is whole. */
struct tl_error *export_events(struct reading *reading, const struct exporting *exporting,
			       const struct export_target *target);
