/*
 * One pass over the traces, on a thread of its own, that numbers the rows and leaves checkpoints
 * from which any of them can be read again cheaply. Any thread may ask while it goes on.
 *
 * A row is a line of `report`: an event or a loss. Tasks have their names of the moment, repeats
 * are marked, and a function's exit that directly follows its entry is folded into it (EVENT_LEAF).
 */
#pragma once

#include "engine/pipeline.h"

#define ALL_ROWS UINT64_MAX

/* Sees the pass. Its functions run one at a time, and without any lock of the index. */
struct index_listener {
	/* For every batch in order; one may be empty. Names in notes last as long as the index. */
	struct tl_error *(*see)(struct index_listener *listener, const struct batch *batch);
	/* Unless NULL, runs after the last batch of a pass that was not stopped. */
	struct tl_error *(*end)(struct index_listener *listener);
};

struct index_progress {
	uint64_t rows;   /* so far */
	int64_t reached; /* the latest time so far */
	/* Of the whole of the traces, from soon after the start. Until then, that of the rows. */
	struct time_span span;
	bool is_complete;  /* the pass has ended, for whatever reason */
	const char *error; /* why it ended early; or NULL */
};

struct index;

/*
 * Starts the pass. The selection and the listener, which may be NULL, must outlast the index.
 * Call index_free() whatever this returns.
 */
struct tl_error *index_start(const struct selection *selection, struct resources resources,
			     struct index_listener *listener, struct index **index);
/* Stops the pass, and waits for it. */
void index_free(struct index *index);

const struct selection *index_selection(const struct index *index);
struct census *index_census(struct index *index);
struct index_progress index_progress(struct index *index);
/* Waits until there are so many rows, or the pass has ended. */
struct index_progress index_await(struct index *index, uint64_t rows);
/* How far into the traces a time is, from 0 to 1. */
double index_share(struct index_progress progress, int64_t time);

/*
 * Runs the job on the rows from `first` up to `end`, with the annotations of the pass, in place of
 * the job's own. An error from the job ends the run. Short runs use only the caller's thread.
 * Repeats near `first` may lack their mark. Rows that the pass has not reached are read from its
 * last checkpoint on.
 */
struct tl_error *index_run_rows(struct index *index, struct job *job, uint64_t first, uint64_t end);
/* The same, from the first row in the window up to the first one after it. */
struct tl_error *index_run_window(struct index *index, struct job *job, struct time_span window);

/* What a job returns to end its run early, and what turns that into success again. */
NEW_ERROR struct tl_error *index_enough(void);
struct tl_error *index_unless_enough(struct tl_error *error);

/* Where a run from that row really starts to read. */
uint64_t index_restart_row(struct index *index, uint64_t row);
/* The first row at `time` or later; the number of rows so far if there is none. */
struct tl_error *index_row_at(struct index *index, int64_t time, uint64_t *row);
