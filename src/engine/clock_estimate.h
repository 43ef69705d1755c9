/* How far two traces' clocks are apart, by the scheduler's switches that both recorded. */
#pragma once

#include "model/format.h"

struct clock_estimate {
	uint64_t switches; /* that were paired; 0 if the traces have too few in common */
	int64_t offset;    /* takes a time of the second trace to the first's clock */
	uint64_t error;    /* 95% of the pairs are this close after that */
};

struct tl_error *clock_estimate(const struct trace *first, const struct trace *second,
				struct clock_estimate *estimate);
