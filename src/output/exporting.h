/* From a selection to a finished file or folder: the steps of convert and cut, and their options.
 */
#pragma once

#include "engine/reading.h"
#include "output/export.h"

/* Starts zeroed. */
struct exporting {
	const char *path;
	bool overwrite;
	struct export_options options;
};

/* -o and --overwrite. Their settings are a struct exporting. */
extern const struct option_spec destination_options[];

/* Fails unless the output is named. */
struct tl_error *exporting_check(const struct exporting *exporting);

/* Starts zeroed, and must not move. */
struct export_output {
	struct destination_request request;
	struct destination destination;
};

/* Call export_output_close() whatever this returns. */
struct tl_error *export_output_open(struct export_output *output, const struct reading *reading,
				    const struct exporting *exporting,
				    const struct export_target *target);
/* Writes what is selected, and names the output once it is whole. */
struct tl_error *export_output_write(struct export_output *output, struct reading *reading,
				     const struct exporting *exporting,
				     const struct export_target *target);
void export_output_close(struct export_output *output);

/* Starts zeroed. */
struct conversion {
	struct exporting exporting;
	const char *format;
	const char *dat_format; /* what trace-cmd's options imply; or NULL */
};

/* Their settings are a struct conversion. */
extern const struct option_spec conversion_options[], perf_conversion_options[],
	dat_conversion_options[];

/* Before the selection is compiled. */
struct tl_error *conversion_prepare(struct conversion *conversion, struct reading *reading,
				    const struct export_target **target);

/* Starts zeroed. */
struct cutting {
	struct exporting exporting;
	const char *around, *width;
	bool context, intersection;
};

/* Their settings are a struct cutting. */
extern const struct option_spec cutting_options[];

/* Refuses options that do not go together. */
struct tl_error *cutting_check(const struct cutting *cutting, const struct reading *reading);
/* In place of reading_select(). */
struct tl_error *cutting_select(const struct cutting *cutting, struct reading *reading,
				const struct export_target **target);
