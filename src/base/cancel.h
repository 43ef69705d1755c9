/* Asks long work to stop. Work that does fails with ERROR_CANCELLED. */
#pragma once

#include <stdatomic.h>

#include "base/error.h"

/* Starts zeroed. */
struct cancel {
	atomic_bool requested; /* any thread may set it, and so may a signal handler */
	/* Unless NULL, asked as well: from any thread, and thousands of times a second. */
	bool (*is_due)(struct cancel *cancel);
};

/* `cancel` may be NULL. */
static inline bool is_cancelled(struct cancel *cancel)
{
	if (cancel && !cancel->requested && cancel->is_due && cancel->is_due(cancel))
		cancel->requested = true;
	return cancel && cancel->requested;
}

static inline struct tl_error *cancel_check(struct cancel *cancel)
{
	return is_cancelled(cancel) ? error_new(ERROR_CANCELLED, "cancelled") : NULL;
}
