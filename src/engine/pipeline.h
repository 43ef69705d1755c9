/*
 * Runs the selected events through a job:
 *
 *	decode and filter  ->  merge and annotate  ->  process  ->  write
 *	(streams in parallel)   (one at a time)     (in parallel)  (in order)
 *
 * Every thread takes whichever step is due, so the output is the same at any number of them.
 */
#pragma once

#include "base/cancel.h"
#include "engine/annotate.h"

#define LONGEST_BATCH_TEXT (1 * MIB)

/* Hears the time that each batch reaches, in their order. */
struct progress {
	void (*reached)(struct progress *progress, int64_t time);
};

/* What a run may use. 0 stands for the default. */
struct resources {
	uint64_t threads;
	uint64_t memory; /* for everything in flight */
	struct progress *progress;
	struct cancel *cancel; /* asked before each chunk is read; or NULL */
};

struct job {
	struct annotate_options annotate;
	bool ignores_order; /* between streams, so the merge may skip it where annotate can too */
	/* Each thread gets this many zeroed bytes of its own. */
	size_t worker_size;
	/* Unless NULL, runs on any thread. What it appends to `out` reaches the sink in the order
	 * of the batches. */
	struct tl_error *(*process)(const struct job *job, void *worker, const struct batch *batch,
				    struct text *out);
	/* Unless NULL, runs for each batch in their order, before its text is written. */
	struct tl_error *(*follow_up)(const struct job *job, const struct batch *batch);
	/* Unless NULL, runs on each thread between its batches, for long work that `follow_up` has
	 * put aside. The other threads go on meanwhile. */
	struct tl_error *(*catch_up)(const struct job *job);
	/* Unless NULL, runs after the last batch, while the names of its annotations still last. */
	struct tl_error *(*end)(const struct job *job);
	/* Unless NULL, runs at the end for each thread's bytes, one after another. */
	void (*collect)(struct job *job, const void *worker);
	const struct sink *sink;
	struct activity *activity; /* for the reader of a run with one stream; or NULL */

	struct loss_totals losses; /* set by the run */
};

struct tl_error *pipeline_run(struct job *job, const struct selection *selection,
			      struct resources resources);

struct checkpoints;

/* The same, once, with the selection and annotations of the checkpoints, which it fills in. */
struct tl_error *pipeline_record(struct job *job, struct checkpoints *checkpoints,
				 struct resources resources);
/* Runs only that run's rows from `first` up to `end`, from the last checkpoint before them. */
struct tl_error *pipeline_replay(struct job *job, struct checkpoints *checkpoints, uint64_t first,
				 uint64_t end, struct resources resources);

/* Waits for the batch's turn, and writes what `process` has put in `out` so far. */
struct tl_error *pipeline_drain(struct text *out);

/* For `process` to call between lines: a format can make any amount of text of a small event. */
static ALWAYS_INLINE struct tl_error *pipeline_limit_text(struct text *out)
{
	return unlikely(out->size > LONGEST_BATCH_TEXT) ? pipeline_drain(out) : NULL;
}
