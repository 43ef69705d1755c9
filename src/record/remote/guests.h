/* The guests of a recording: all instances of a plan that -A added. */
#pragma once

#include "record/recording.h"
#include "record/remote/guest.h"

#define USUAL_SYNC_INTERVAL_MS 1000

/* Set `host.patience`, `host.sync_interval`, `say`, `is_quiet` and `plan`, and zero the rest. */
struct guests {
	struct companion companion;
	struct host_side host;
	PRINTF_LIKE(1, 2) void (*say)(const char *format, ...);
	bool is_quiet;
	struct plan *plan;
	VECTOR(struct guest *) members;
	struct arena arena;
};

/*
 * Finds the plan's guests, if it has any, and makes them the companion of a recording that has not
 * started. Where nobody chose a clock and KVM shows every guest's TSC, it chooses that clock.
 */
struct tl_error *guests_join(struct guests *guests, struct recording_options *options);
void guests_free(struct guests *guests);
