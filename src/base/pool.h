/* Worker threads. */
#pragma once

#include "base/macros.h"

/* How many cores this process may run on. */
unsigned pool_cores(void);

/*
 * Runs work(context, 0) here and work(context, 1...count - 1) on other threads, and waits for all.
 * Threads that the system refuses are done without, so any one worker must be able to finish alone.
 */
void pool_run(unsigned count, void (*work)(void *context, unsigned worker), void *context);
