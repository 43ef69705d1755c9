/* Measures all CPUs of a guest at the start, at intervals on a thread of its own, and at the end.
 */
#pragma once

#include <pthread.h>

#include "record/remote/sync.h"

struct sampler {
	struct sync sync; /* set up by the owner, and closed here */
	struct offset_history *cpus;
	uint32_t cpu_count;
	int interval; /* in ms; 0 for no samples in between */
	int bell;     /* ends the thread */
	pthread_t thread;
	bool is_running;
	struct tl_error *error;
};

/* The first round. */
struct tl_error *sampler_begin(struct sampler *sampler, uint32_t cpu_count);
/* Until sampler_finish(), the samples then belong to the thread. */
struct tl_error *sampler_start(struct sampler *sampler, int interval);
/* Makes the last round if `wants_last`. The samples so far are good even after an error. */
struct tl_error *sampler_finish(struct sampler *sampler, bool wants_last);
void sampler_free(struct sampler *sampler);
