/*
 * Runs work on a thread of the library's own, which may pass items to the caller one at a time.
 * That turns the pipeline's pushing into pulling. It also keeps the work apart from the host
 * program's signals, locale and stack size, and leaves the caller free to watch for a cancel.
 */
#pragma once

#include <sys/types.h>

#include "api/handle.h"

/* Starts zeroed. */
struct relay {
	struct tl_error *(*work)(void *context);
	void *context;
	const tl_trace *trace; /* whose cancel and poll apply; or NULL */
	pthread_t thread;
	_Atomic pthread_t caller; /* the thread that waits or helps */
	pid_t process;            /* in which the thread runs; 0 if there is none */
	int64_t next_poll;
	struct cancel stop; /* for the work to obey */

	pthread_mutex_t lock; /* guards what follows */
	pthread_cond_t changed;
	void *item;
	bool is_taken, is_done;
	struct tl_error *error;
};

struct tl_error *relay_start(struct relay *relay, const tl_trace *trace,
			     struct tl_error *(*work)(void *context), void *context);
/* For the work. Returns when the caller has let go of the item, and fails if it wants no more. */
struct tl_error *relay_offer(struct relay *relay, void *item);
/* Lets go of the last item and waits for the next. NULL comes last, with the work's error. */
struct tl_error *relay_take(struct relay *relay, void **item);
void relay_let_go(struct relay *relay);
/* Ends the work, if there is any. False in a forked child, which must leave its memory alone. */
bool relay_stop(struct relay *relay);

/* For a caller that does some of the work itself, so that `stop` polls for it. */
struct tl_error *relay_enter(struct relay *relay);
NEW_ERROR struct tl_error *relay_refuse_child(void);

/* All of it, for work that offers nothing. */
struct tl_error *relay_run(struct relay *relay, const tl_trace *trace,
			   struct tl_error *(*work)(void *context), void *context);
