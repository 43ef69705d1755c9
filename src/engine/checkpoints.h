/*
 * Places between two rows from which a run can go on as if it had read all that lies before. A row
 * is a selected event. One run leaves them, and meanwhile any number of others may use them.
 */
#pragma once

#include "engine/feed.h"

struct checkpoint {
	uint64_t row;   /* how many lie before it */
	int64_t latest; /* time among those */
	uint32_t date;  /* in the journal */
	struct span annotator;
	struct feed_place places[]; /* for each stream that is read */
};

struct checkpoints {
	const struct selection *selection;
	struct annotate_options options;
	/* Its names and address spaces outlive the first run, as the journal points to them. */
	struct annotator *annotator;
	struct journal journal;
	uint64_t next_row; /* from which the next one is due */

	pthread_mutex_t lock; /* guards what follows */
	VECTOR(const struct checkpoint *) list;
	struct arena arena;
};

/* The options may not ask for stacks, call graphs or wake-ups, whose state is not kept. */
void checkpoints_init(struct checkpoints *checkpoints, const struct selection *selection,
		      struct annotate_options options);
void checkpoints_free(struct checkpoints *checkpoints);

/* A copy that lasts as long as the checkpoints. NULL if there is no memory. */
void *checkpoints_keep(struct checkpoints *checkpoints, struct span bytes);
/* Adds the present moment of the first run. */
struct tl_error *checkpoints_add(struct checkpoints *checkpoints, uint64_t row, int64_t latest,
				 const struct feed_place *places, size_t count);

/* The last one that is not past the row, or that has only earlier times before it. Or NULL. */
const struct checkpoint *checkpoint_for_row(struct checkpoints *checkpoints, uint64_t row);
const struct checkpoint *checkpoint_for_time(struct checkpoints *checkpoints, int64_t time);
