/* Moves pages from the kernel's per-CPU buffers to files or sockets, with a thread for each. */
#pragma once

#include <sys/types.h>

#include "record/tracing.h"

struct drain_settings {
	uint64_t interval_us; /* the longest wait between two looks at a buffer; 0 for the usual */
	int priority;         /* real-time, or 0 */
	bool avoids_splice;
	bool polls;     /* never sleeps */
	bool is_manual; /* has no threads, and moves only in drain_turn() */
};

struct drain_route {
	const struct tracing_dir *dir;
	uint32_t cpu;
	uint32_t page_size; /* the instance's */
	bool takes_snapshot;
	int fd; /* blocking, and not owned */
	/* Unless `limit` is 0: when one file has that many bytes, the other is emptied and used. */
	uint64_t limit;
	int other_fd;
};

struct drain;

/* Call drain_free() whatever this returns. */
struct tl_error *drain_new(const struct drain_settings *settings, struct drain **drain);
/* Starts on one CPU at once. One that has no buffer is passed over. */
struct tl_error *drain_add(struct drain *drain, const struct drain_route *route);
/* Moves what the CPUs hold, up to a limit. Sets `*more` if one has reached that. */
struct tl_error *drain_turn(struct drain *drain, bool *more);
/* The id of its threads in turn, and then 0. */
pid_t drain_thread(const struct drain *drain, size_t index);
/* Becomes readable when a CPU has failed, as on a full disk or a closed socket. */
int drain_alarm(const struct drain *drain);
/*
 * Turn tracing off first. Moves what is left, waits for the threads and gives the first failure.
 * To be rid of a peer that does not read, shut its sockets down.
 */
struct tl_error *drain_finish(struct drain *drain);
void drain_free(struct drain **drain);
