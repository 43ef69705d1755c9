/* How many events a recording kept and lost. */
#pragma once

#include "record/setup.h"

struct recording_outcome {
	bool is_written, has_text;
	const char *notice; /* of `restore`; or NULL */
	uint64_t size, events, lost;
	uint64_t left_out;  /* were read from the kernel, but are not in the file */
	uint64_t buffer_kb; /* of the largest buffer that lost events */
};

/* The events that wait in an instance's buffers. */
uint64_t outcome_unread(const struct tracing_dir *dir);
/* What the kernel says of the drained instances. */
void outcome_from_statistics(struct recording_outcome *outcome, const struct setup *setup);
/* Counts the events of the trace.dat that `fd` is open on, which takes reading it all. */
void outcome_from_file(struct recording_outcome *outcome, int fd);
