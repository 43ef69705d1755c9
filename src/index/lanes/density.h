/* Counts events for each CPU, and tells the scan of losses and silences. */
#pragma once

#include "index/lanes/store.h"

/* Events are kept as bursts that last no longer than this. Closer looks read them again. */
#define LONGEST_BURST ((uint64_t)1 << 16)

/* Set the first three, and zero the rest. */
struct density {
	struct lane_store *store; /* NULL if it only surveys */
	struct scan *scan;
	bool surveys;      /* it must then see all events, and not only selected ones */
	bool has_met_loss; /* that the scan did not know of beforehand */
	struct density_source **latest; /* by stream index */
	VECTOR(struct density_source *) sources;
	struct map by_key, by_lane;
	int64_t previous;
	struct arena arena;
};

struct tl_error *density_follow(struct density *density, const struct batch *batch);
/* Completes the scan's survey. */
void density_finish(struct density *density);
void density_free(struct density *density);
