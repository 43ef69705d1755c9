/* Moves a guest's pages from its sockets to files, on a thread of its own. */
#pragma once

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/error.h"
#include "base/vector.h"

/* Starts zeroed. */
struct receiver {
	VECTOR(struct pollfd) sockets;
	VECTOR(int) files;
	pthread_t thread;
	bool is_running;
	atomic_int patience; /* in ms; 0 until the end is asked for */
	struct tl_error *error;
};

/* Takes over `socket`, but not `file`. */
struct tl_error *receiver_add(struct receiver *receiver, int socket, int file);
struct tl_error *receiver_start(struct receiver *receiver);
/* Waits for the guest to close all sockets, unless it is silent for `patience` ms, or never ends.
 */
struct tl_error *receiver_finish(struct receiver *receiver, int patience);
void receiver_free(struct receiver *receiver);
