/* What programs write into a trace: slices and counters as systrace has them, and plain text. */
#pragma once

#include "index/lanes/store.h"
#include "output/printk.h"

/* Set the first, and zero the rest. */
struct markers {
	struct lane_store *store;
	struct map by_lane;
	VECTOR(struct open_markers *) lanes;
	struct printk_printer printk;
	struct memo *memo;
	struct text scratch, name;
	bool is_selected; /* the event at hand */
	size_t text_size; /* of the labels so far */
	struct arena arena;
};

struct tl_error *markers_follow(struct markers *markers, const struct event *event,
				const struct annotation *note);
/* Slices that are still open last to the end. */
void markers_finish(struct markers *markers);
void markers_free(struct markers *markers);
