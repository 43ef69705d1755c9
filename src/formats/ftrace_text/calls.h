/*
 * Calls, entries and exits become the records that a trace.dat holds, so that everything that works
 * on those works here. A text names functions, so each name gets a made-up address and a symbol.
 */
#pragma once

#include "formats/ftrace_text/file.h"

struct call_record {
	uint8_t irq_flags, preempt_count;
	int32_t tid, depth;
	uint64_t function, caller, start, end, result;
};

/* What the survey saw. */
struct call_census {
	bool kinds[LINE_LEAF + 1];
	bool results, durations;
};

/* 0 for an empty name, and for a new one if there are too many or `may_add` is false. */
struct tl_error *function_address(struct text_file *file, struct span name, bool may_add,
				  uint64_t *address);
/* After the survey: makes the classes and the table of symbols. */
struct tl_error *calls_finish(struct text_file *file, const struct call_census *census);
