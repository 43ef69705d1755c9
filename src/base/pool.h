/* Worker threads. */
#pragma once

#include <pthread.h>

#include "base/macros.h"

/* How many cores this process may run on. */
unsigned pool_cores(void);

/* pthread_create(), with a stack that is large enough for any of our work. */
int pool_start_thread(pthread_t *thread, void *(*start)(void *argument), void *argument);

/*
 * Runs work(context, 0) here and work(context, 1...count - 1) on other threads, and waits for all.
 * Threads that the system refuses are done without, so any one worker must be able to finish alone.
 */
void pool_run(unsigned count, void (*work)(void *context, unsigned worker), void *context);
