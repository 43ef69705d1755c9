/* One stream on its way to the merge: seek, decode and filter. */
#pragma once

#include "engine/annotate.h"

/* What all feeds of a run share. */
struct feed_plan {
	const struct selection *selection;
	bool *wanted; /* by class number: may be selected, or feeds state */
	bool *feeds_state;
	bool wants_all;
	bool reads_past; /* state needs the events before the window */
	bool attaches_stacks;
};

/* What is saved of a run takes no more than half a byte for each event. */
#define EVENTS_PER_SAVED_BYTE 2

/* Where one of a feed's events is. */
struct feed_place {
	const void *saved; /* by feed_save(); NULL for the start of the stream */
	uint32_t skipped;  /* how many events lie between there and this one */
	bool is_folded;    /* annotate has looked ahead at it */
	bool is_end;
};

struct feed {
	struct reader *reader;
	struct feed_place sought; /* what is left to do to get there */
	bool looks_ahead;
	struct chunk ahead;
	bool started, ended;
	bool kept_previous[UINT8_MAX +
			   1]; /* by the low byte of the CPU: a reader may carry several */
	uint8_t *kept_owners;  /* the same; only with `keeps_stacks` */
};

/* Call feed_plan_free() whatever this returns. */
struct tl_error *feed_plan_init(struct feed_plan *plan, const struct selection *selection,
				const struct annotator *annotator);
void feed_plan_free(struct feed_plan *plan);

struct tl_error *feed_init(struct feed *feed, const struct feed_plan *plan,
			   const struct stream *stream, size_t chunk_size);
void feed_free(struct feed *feed);

/* Fills the chunk with the next events that annotate should see, perhaps none, or sets `ended`. */
struct tl_error *feed_read(struct feed *feed, const struct feed_plan *plan,
			   struct reader_scratch *scratch, struct chunk *chunk);

/* Appends where the next chunk starts. False if that cannot be said. */
bool feed_save(struct feed *feed, const struct feed_plan *plan, struct text *out);
/* Moves a fresh feed. */
struct tl_error *feed_restore(struct feed *feed, const struct feed_plan *plan,
			      struct feed_place place);
