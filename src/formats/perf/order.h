/*
 * Records in the order in which perf delivers them. A file is runs of records in time order, each
 * from one CPU's buffer. At the end of a round, everything up to the latest time of the round
 * before is known to be there. A first pass finds the runs and a second merges them, so only a
 * window of each is ever in memory, however large a round is.
 */
#pragma once

#include "formats/perf/walk.h"

struct record_run {
	struct walk walk;
	struct record record; /* its next, once it is open */
	const struct perf_attr *attr;
};

/* Small, as in a recording that was written backwards each record is a run. */
struct waiting_run {
	uint64_t time;
	uint64_t rank; /* the index of its source and its start there, which settle ties */
	uint64_t end;
	struct record_run *run; /* NULL until its time has come */
};

/* Set `file`, and zero the rest. */
struct record_order {
	struct perf_file *file;
	uint64_t skip_before; /* runs of nothing but earlier samples are left out */
	const bool *wanted;   /* by class index, or NULL for all: so are samples of the others */
	struct activity *activity; /* unless NULL, gets the times of all samples */
	VECTOR(struct waiting_run) heap;
	bool is_taken; /* the top run's record was given out */
	size_t open_runs;

	struct walk scan;
	size_t next_source;
	uint64_t latest;
	uint64_t limit, next_limit; /* the latest time that may be given out, now and after the next
				       round */
};

/* Sets `*run` to the one that holds the next record, or to NULL at the end. */
struct tl_error *order_next(struct record_order *order, const struct record_run **run);
/* Appends where the order stands. The record that it gave out last is the first after that. */
void order_save(const struct record_order *order, struct text *out);
/* For a fresh order. Moves `*saved` past what it used. */
struct tl_error *order_restore(struct record_order *order, const void **saved);
void order_free(struct record_order *order);
