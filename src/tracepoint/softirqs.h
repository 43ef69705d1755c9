/* The kernel's softirqs, whose numbers have not changed since Linux 2.6.32. */
#pragma once

#include "base/macros.h"

#define SOFTIRQS 10

/* NULL for an unknown one. */
static inline const char *softirq_name(uint64_t number)
{
	static const char *const names[SOFTIRQS] = {
		"HI",       "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
		"IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU",
	};

	return number < SOFTIRQS ? names[number] : NULL;
}
