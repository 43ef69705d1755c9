/* The events that a kernel has. */
#pragma once

#include "record/tracing.h"

struct kernel_event {
	const char *system, *name;
	bool matched, enabled; /* for the caller's use */
};

/* The events of a system are next to each other. */
typedef VECTOR(struct kernel_event) kernel_events;

struct tl_error *kernel_events_read(const struct tracing_dir *dir, struct arena *arena,
				    kernel_events *events);
/* Sets `matched` for what a pattern of -e means, and returns how many those are. */
size_t kernel_events_match(kernel_events *events, const char *pattern);
/* For a pattern that matches nothing. */
NEW_ERROR struct tl_error *kernel_events_reject(const kernel_events *events, const char *pattern);
/* The path of one of an event's files from its instance, or its system's if it has no name. */
const char *kernel_event_file(const struct kernel_event *event, const char *file,
			      char path[PATH_MAX]);

static inline void kernel_events_free(kernel_events *events)
{
	vector_free(events);
}
