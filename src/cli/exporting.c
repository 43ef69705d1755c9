#include "cli/exporting.h"

#include "cli/progress.h"

struct tl_error *export_events(struct reading *reading, const struct exporting *exporting,
			       const struct export_target *target)
{
	CLEANUP(export_output_close) struct export_output output = { 0 };
	CLEANUP(progress_bar_end) struct progress_bar bar = { 0 };

	TRY(export_output_open(&output, reading, exporting, target));
	bool to_terminal = output.destination.sink.terminal || output.destination.stream.terminal;

	if (!to_terminal && !reading->quiet)
		reading->resources.progress = progress_bar_start(&bar, &reading->selection);
	struct tl_error *error = export_output_write(&output, reading, exporting, target);

	reading->resources.progress = NULL;
	return error;
}
