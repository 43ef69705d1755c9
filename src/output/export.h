/* The formats that traces can be written in. */
#pragma once

#include "base/destination.h"
#include "engine/pipeline.h"
#include "symbols/symbolizer.h"

/* What only some targets care about. output/conversion.c has the options that set it. */
struct export_options {
	bool all;           /* perf's side records too */
	bool time_of_day;   /* perf's --tod */
	bool counts_losses; /* even where that costs time */
	bool names_compression;
	enum compression compression;
	struct split *split; /* set by cli/split.c */
	bool for_trace_compass;
};

struct export
{
	const struct selection *selection;
	const struct export_options *options;
	struct resources resources;
	/* Open. The caller commits it if `write` succeeds. */
	const struct destination *destination;
	const struct symbol_options *symbols;

	struct loss_totals losses; /* set by `write` */
	bool is_verbatim;          /* set by `write` if it kept the losses without counting them */
};

struct export_target {
	const char *name;       /* for --to */
	const char *extensions; /* that imply it, as ".a .b"; or NULL */
	bool is_text;           /* so it may go to a terminal */
	bool needs_seek;        /* in its file */
	bool can_stream;        /* it is a folder, but can write a stream to standard output */
	/* Set for a target that is a folder; see struct destination_request. */
	bool (*owns)(const char *path, const char *relative);
	/* What the target cannot hold goes to the findings of the trace, as a notice. */
	struct tl_error *(*write)(struct export *export);
};

/* NULL after the last. */
const char *export_target_name_at(size_t index);
/* The one of that name, or if it is NULL, the one that the path's extension implies. */
struct tl_error *export_target_find(const char *name, const char *path,
				    const struct export_target **target);
