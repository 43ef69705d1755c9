/* Both sides of clock sync. The host names a CPU of the guest, and they measure it together. */
#pragma once

#include "record/remote/link.h"
#include "record/remote/machine.h"
#include "record/remote/stopwatch.h"

/* The owner opens and closes the link and the stopwatch, which a host needs only for SYNC_PTP. */
struct sync {
	enum sync_method method;
	struct link link;
	struct stopwatch watch;
	const struct machine *machine; /* a host's, for SYNC_KVM */
	bool is_scaled;                /* its TSC was seen to run at another speed */
	uint32_t series;
	int64_t usual_trip; /* a guest's, for series_ends() */
};

/* For the host. `sample->time` is 0 if nothing came of it. */
struct tl_error *sync_measure(struct sync *sync, uint16_t cpu, struct clock_offset *sample);
struct tl_error *sync_stop(struct sync *sync);

/* For the guest: waits `patience` ms for the host's next wish, and does it. */
struct tl_error *sync_follow(struct sync *sync, int patience, bool *stopped);
