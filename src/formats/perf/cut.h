/* A copy of a perf.data with only some samples, and the records that explain them. */
#pragma once

#include "base/draft.h"
#include "model/event.h"
#include "model/trace.h"

/* Set `trace` and `is_whole`, and zero the rest. */
struct perf_cut {
	const struct trace *trace;
	bool is_whole;       /* in time and CPUs, so the recorder's totals of losses still hold */
	uint8_t *chosen;     /* a bit for each place at which a record can start */
	struct map tasks;    /* the threads and processes that the chosen records mention */
	struct map deferred; /* deferred_key() of the call chains that they wait for */
	struct time_span samples, records;
};

struct tl_error *perf_cut_start(struct perf_cut *cut);
struct tl_error *perf_cut_choose(struct perf_cut *cut, const struct event *event);
/* The sink must be able to seek. */
struct tl_error *perf_cut_write(struct perf_cut *cut, const struct sink *sink);
void perf_cut_free(struct perf_cut *cut);

/* For cut_file.c: appends what is kept of the records, in the order of the file. */
struct tl_error *perf_cut_copy_records(struct perf_cut *cut, struct draft *draft);
