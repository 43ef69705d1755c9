/* What records beside this machine, in step with it: its guests. */
#pragma once

#include "formats/tracedat/assembly.h"

/* What the companion is told. It lasts until `finish` has returned. */
struct host_recording {
	const char *output;
	struct dat_settings settings; /* the version and the compression */
	/* Has its buffers with their clocks. Options that are added go into the host's file. */
	struct dat_assembly *assembly;
	uint32_t multiplier, shift; /* of --tsc2nsec; else 0 */
};

/* Embed it. Signals are blocked in all calls, and so in threads that they start. */
struct companion {
	/* The host is set up, but does not trace yet. If this fails, nothing is recorded. */
	struct tl_error *(*start)(struct companion *companion, const struct host_recording *host);
	/* The workload has ended, and the host still traces. Follows every `start` that worked. */
	void (*stop)(struct companion *companion);
	/* Follows `stop`, before the host's file is written, which it is even if this fails. */
	struct tl_error *(*finish)(struct companion *companion, const struct host_recording *host);
};
