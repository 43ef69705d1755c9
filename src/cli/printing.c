#include "cli/printing.h"

#include <unistd.h>

struct tl_error *print_events(struct reading *reading, const struct style *style,
			      const struct report_options *options, const struct sink *sink)
{
	/* Like messages, warnings quote the trace and are made harmless wherever they go. */
	const struct sink warnings = { STDERR_FILENO, "standard error", .terminal = true };
	struct report report = { &reading->selection, options, reading->resources, sink,
				 .warnings = reading->quiet ? NULL : &warnings };
	struct tl_error *outside = selection_check_window(&reading->selection);

	if (outside && !reading->quiet)
		say("%s", outside->message);
	error_free(outside);
	TRY(style->print(&report));
	reading->losses = report.losses;
	reading->counted_losses = true;
	return NULL;
}
