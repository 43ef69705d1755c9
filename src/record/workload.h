/* What a recording waits for: its command, the tasks that it follows, or a signal. */
#pragma once

#include <poll.h>
#include <signal.h>
#include <sys/types.h>

#include "record/plan.h"

/* Starts zeroed. */
struct workload {
	bool is_open;
	sigset_t old_mask;
	int signals;                  /* a signalfd */
	int gate;                     /* a socket to the command, until it runs */
	VECTOR(struct pollfd) polled; /* the signals, the caller's descriptor, and pidfds */
	size_t tasks_left;
	const char *name; /* of the command; or NULL */
	pid_t pid;        /* 0 once it has ended */
	int status;       /* from waitpid(), by then */
	int signal;       /* that ended the wait; or 0 */
};

/* From now on SIGINT, SIGTERM, SIGHUP and SIGQUIT only end the wait. Call it before any thread. */
struct tl_error *workload_open(struct workload *workload);
/*
 * Makes the process for the plan's command, as `user` unless that is NULL, and holds it back.
 * Without a command it takes note of the plan's tasks. Call it while there is no other thread.
 */
struct tl_error *workload_prepare(struct workload *workload, const struct plan *plan,
				  const char *user);
/* Lets the command run, unless a signal has come. Fails if it cannot be executed. */
struct tl_error *workload_release(struct workload *workload);
/*
 * True when it has ended or a signal has come, which the command then gets too. False when `fd`,
 * which may be -1, is readable, or after `milliseconds`, unless that is -1.
 */
bool workload_wait(struct workload *workload, int fd, int milliseconds);
/* As if SIGTERM had come. */
void workload_interrupt(struct workload *workload);
/* Waits for the command to end: after a signal, only briefly. */
void workload_reap(struct workload *workload);
/* The signals stay blocked, so that a late one does not cut short the last message. */
void workload_close(struct workload *workload);
