/* The options for styles, which tl_report() and cursors share. */
#pragma once

#include "api/call.h"
#include "output/style.h"

/* Starts zeroed. */
struct printing {
	const char *style; /* NULL if it is not given, and "" for that of the trace's own tool */
	struct report_options options;
};

/* As call_init(). `own` is one more group, or zeroed. Call printing_free() too. */
struct tl_error *printing_init(struct printing *printing, struct call *call, tl_trace *trace,
			       const char *const *options, struct option_group own);
void printing_free(struct printing *printing);

struct tl_error *printing_find_style(const struct printing *printing, const struct call *call,
				     const struct style **style);
/* Runs the style. `report` needs its `sink`, and may have a `run`. */
struct tl_error *printing_run(const struct printing *printing, struct call *call,
			      struct report *report);
