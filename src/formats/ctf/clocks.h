/* From cycles to nanoseconds, and which clocks can be compared. */
#pragma once

#include "formats/ctf/trace.h"

/* Finds or adds the instance for a clock, which may be NULL. */
struct tl_error *ctf_timeline_for(struct ctf_trace *trace, const struct ctf_clock *clock,
				  const struct instance **instance);
/* Fails if the order between the events of the CTF traces would mean nothing. */
struct tl_error *ctf_check_clocks(const trace_vector *traces);

/* Whether a time tells its cycles. */
static inline bool ctf_counts_nanoseconds(const struct ctf_timeline *timeline)
{
	return timeline->frequency == NS_PER_SECOND;
}

static ALWAYS_INLINE int64_t ctf_time(const struct ctf_timeline *timeline, uint64_t cycles)
{
	uint64_t elapsed = cycles + timeline->spare_cycles;

	if (unlikely(!ctf_counts_nanoseconds(timeline))) {
		struct wide scaled = wide_add(wide_multiply(cycles, NS_PER_SECOND),
					      wide_multiply(timeline->spare_cycles, NS_PER_SECOND));

		elapsed = wide_divide(scaled, timeline->frequency).low;
	}
	return (int64_t)(elapsed + (uint64_t)timeline->offset);
}

uint64_t ctf_cycles(const struct event *event);
