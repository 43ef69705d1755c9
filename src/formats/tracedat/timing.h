/* From the times in pages to the times that are shown. */
#pragma once

#include "base/cursor.h"
#include "formats/tracedat/layout.h"
#include "model/trace.h"

/* What the host's clock read, relative to a guest CPU's, at one moment. */
struct clock_sample {
	uint64_t time;
	int64_t offset;
	uint64_t scaling, fraction_bits;
};

struct cpu_samples {
	struct clock_sample *samples; /* in a struct timing, by rising time */
	size_t count;
};

/* A TIME_SHIFT option, with its samples in the order of the file. */
struct time_shift {
	uint64_t host_id;
	uint32_t flags, cpu_count;
	struct cpu_samples *cpus;
};

/* What the file's options say. */
struct timing {
	struct cpu_samples *guest_cpus;
	size_t guest_cpu_count;
	bool interpolate;
	uint32_t multiplier, shift; /* from cycles to nanoseconds, unless `multiplier` is 0 */
	uint64_t date, offset;
};

/* What is done to one buffer's times, in this order. */
struct buffer_timing {
	bool changes_times;
	const struct timing *guest;
	uint64_t multiplier, divisor; /* `divisor` is 0 to shift instead */
	unsigned shift;
	uint64_t offset;
};

struct tl_error *time_shift_read(struct time_shift *shift, struct arena *arena, struct cursor *in);
/* Ignores options that are not about time. */
struct tl_error *timing_read_option(struct timing *timing, struct trace *trace, enum option_id id,
				    struct cursor *in);
/* Also sets the unit of the instance's clock. */
struct buffer_timing timing_for(const struct timing *timing, struct instance *instance,
				const struct time_options *options);

int64_t timing_correct(const struct buffer_timing *timing, int cpu, uint64_t raw);
