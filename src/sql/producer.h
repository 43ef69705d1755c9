/*
 * SQLite pulls rows and the pipeline pushes them, so a scan runs on threads of its own and writes
 * to a pipe. That bounds its memory, and closing the pipe ends it early.
 */
#pragma once

#include "sql/relation.h"

/* Starts zeroed. Must not move while it runs. */
struct producer {
	const struct relation *relation;
	struct fetch fetch;
	struct findings *listener;
	bool is_running;
	pthread_t thread;
	int fd;
	struct tl_error *error; /* the thread's */
	byte_vector bytes;
	size_t taken;
};

struct tl_error *producer_start(struct producer *producer, const struct relation *relation,
				struct fetch fetch);
/* Where the next row's size is, or NULL after the last. It lasts until the next call. */
struct tl_error *producer_next(struct producer *producer, const char **row);
/*  The producer can then start again. */
void producer_stop(struct producer *producer);
