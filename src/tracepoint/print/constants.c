#include "tracepoint/print/constants.h"

struct constant {
	const char *name;
	unsigned value;
};

static const struct constant everywhere[] = {
	{ "NULL", 0 },
	{ "false", 0 },
	{ "true", 1 },
	{ "HI_SOFTIRQ", 0 },
	{ "TIMER_SOFTIRQ", 1 },
	{ "NET_TX_SOFTIRQ", 2 },
	{ "NET_RX_SOFTIRQ", 3 },
	{ "BLOCK_SOFTIRQ", 4 },
	{ "BLOCK_IOPOLL_SOFTIRQ", 5 },
	{ "IRQ_POLL_SOFTIRQ", 5 },
	{ "TASKLET_SOFTIRQ", 6 },
	{ "SCHED_SOFTIRQ", 7 },
	{ "HRTIMER_SOFTIRQ", 8 },
	{ "RCU_SOFTIRQ", 9 },
	{ "HRTIMER_NORESTART", 0 },
	{ "HRTIMER_RESTART", 1 },
};

/* trace-cmd prints the number where a table has one of these, and scripts match that. */
static const struct constant kernel_only[] = {
	{ "HRTIMER_MODE_ABS", 0 },
	{ "HRTIMER_MODE_REL", 1 },
	{ "HRTIMER_MODE_ABS_PINNED", 2 },
	{ "HRTIMER_MODE_REL_PINNED", 3 },
	{ "HRTIMER_MODE_ABS_SOFT", 4 },
	{ "HRTIMER_MODE_REL_SOFT", 5 },
	{ "HRTIMER_MODE_ABS_PINNED_SOFT", 6 },
	{ "HRTIMER_MODE_REL_PINNED_SOFT", 7 },
	{ "HRTIMER_MODE_ABS_HARD", 8 },
	{ "HRTIMER_MODE_REL_HARD", 9 },
	{ "HRTIMER_MODE_ABS_PINNED_HARD", 10 },
	{ "HRTIMER_MODE_REL_PINNED_HARD", 11 },
	{ "IOPRIO_CLASS_NONE", 0 },
	{ "IOPRIO_CLASS_RT", 1 },
	{ "IOPRIO_CLASS_BE", 2 },
	{ "IOPRIO_CLASS_IDLE", 3 },
	{ "IOPRIO_CLASS_INVALID", 7 },
};

static bool find(const struct constant *constants, size_t count, struct span name, uint64_t *value)
{
	for (size_t i = 0; i < count; i++) {
		if (span_is(name, constants[i].name)) {
			*value = constants[i].value;
			return true;
		}
	}
	return false;
}

bool kernel_constant(struct span name, enum dialect dialect, uint64_t *value)
{
	return find(everywhere, ARRAY_SIZE(everywhere), name, value) ||
	       (dialect & DIALECTS_KERNEL &&
		find(kernel_only, ARRAY_SIZE(kernel_only), name, value));
}
