/*
 * Work that is put off until a thread first needs its result:
 *
 *	if (once_begin(&table->loaded, &table->lock)) {
 *		load(table);
 *		once_end(&table->loaded, &table->lock);
 *	}
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/macros.h"

static inline bool once_done(const atomic_bool *done)
{
	return likely(atomic_load_explicit((atomic_bool *)done, memory_order_acquire));
}

/* True, with the lock held, for the one caller that must do the work. Others wait for it. */
static inline bool once_begin(atomic_bool *done, pthread_mutex_t *lock)
{
	if (once_done(done))
		return false;
	pthread_mutex_lock(lock);
	if (!once_done(done))
		return true;
	pthread_mutex_unlock(lock);
	return false;
}

static inline void once_end(atomic_bool *done, pthread_mutex_t *lock)
{
	atomic_store_explicit(done, true, memory_order_release);
	pthread_mutex_unlock(lock);
}
