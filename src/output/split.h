/* Shares the events of a trace.dat out among pieces of a given length, as trace-cmd split does. */
#pragma once

#include "output/dat.h"

enum split_unit {
	SPLIT_NEVER,
	SPLIT_TIME,
	SPLIT_EVENTS, /* of each instance */
	SPLIT_PAGES,  /* of each CPU */
};

/* Set the first five, and zero the rest. */
struct split {
	enum split_unit unit;
	uint64_t length;
	bool per_cpu, repeats;
	const char *const *names; /* as in struct dat_settings */

	size_t piece_count; /* set by split_gather() */
	size_t next_piece;
	struct dat_router router;
	struct dat_writer *writer;
	struct split_scope *scopes;
	size_t open_scopes;
	struct loss_totals losses;
};

struct tl_error *split_gather(struct split *split, const struct selection *selection,
			      struct resources resources);
void split_free(struct split *split);

/* Writes the next piece of the split that its options name. */
extern const struct export_target split_target;
