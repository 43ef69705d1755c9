/* What convert, cut and split share when they write a trace.dat. */
#pragma once

#include "formats/tracedat/writer.h"
#include "output/export.h"

/* Decides which piece an event goes to. */
struct dat_router {
	/* Returns NO_PIECE to leave the event out, or ALL_PIECES_FULL to end the run. */
	size_t (*route)(struct dat_router *router, const struct event *event);
};

#define NO_PIECE SIZE_MAX
#define ALL_PIECES_FULL (SIZE_MAX - 1)

/* Those of the trace's own file, for what is selected. `names` still has to be set. */
struct dat_settings dat_cut_settings(const struct export *export, const struct trace *trace);
/* Hands the selected events to the writer. Without a router they all go to piece 0. */
struct tl_error *dat_gather(struct export *export, struct dat_writer *writer,
			    struct dat_router *router);
