/* A bar on standard error that shows how far through the selected time a run is. */
#pragma once

#include "engine/pipeline.h"

struct progress_bar {
	struct progress progress;
	struct time_span span;
	int64_t next_ms; /* when to draw again */
	bool is_drawn;
};

/* What to put into `struct resources`: NULL unless standard error is a terminal. */
struct progress *progress_bar_start(struct progress_bar *bar, const struct selection *selection);
/* Erases it. The bar may be zeroed. */
void progress_bar_end(struct progress_bar *bar);
