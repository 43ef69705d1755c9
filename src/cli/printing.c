#include "cli/printing.h"

struct tl_error *print_events(struct reading *reading, const struct report_options *options,
			      const struct style *style, const struct sink *sink)
{
	struct report report = { &reading->selection, options, reading->resources, sink, { 0 } };
	struct tl_error *outside = selection_check_window(&reading->selection);

	if (outside && !reading->quiet)
		say("%s", outside->message);
	error_free(outside);
	TRY(style->print(&report));
	reading->losses = report.losses;
	reading->counted_losses = true;
	return NULL;
}
