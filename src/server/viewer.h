/* What all requests share. They run at the same time, each on a thread of its own. */
#pragma once

#include "index/index.h"
#include "server/held_files.h"
#include "symbols/symbolizer.h"

struct viewer {
	/* From the command line. The caller sets these, and zeroes the rest. */
	const struct selection *selection; /* and through it, the session */
	const struct selection_options *selection_options;
	const struct symbol_options *symbols;
	struct resources resources;
	const char *inputs; /* the traces as a shell takes them */

	struct cancel closing; /* requested before the last requests are waited for */
	struct query_list *queries;
	struct held_files downloads;
	struct index *index;
	struct lanes *lanes;
	struct row_lists *row_lists;
	struct row_printer *row_printer;
};

/* Starts the work in the background. Call viewer_close() whatever this returns. */
struct tl_error *viewer_open(struct viewer *viewer);
/* Once no request runs any more. */
void viewer_close(struct viewer *viewer);
