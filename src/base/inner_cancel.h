/* The cancel of background work, which its owner can stop and so can whoever stops the owner. */
#pragma once

#include "base/cancel.h"

struct inner_cancel {
	struct cancel cancel;
	struct cancel *outer; /* or NULL */
};

static inline bool is_outer_cancelled(struct cancel *cancel)
{
	return is_cancelled(container_of(cancel, struct inner_cancel, cancel)->outer);
}

#define INNER_CANCEL(outer)                             \
	{                                               \
		{ .is_due = is_outer_cancelled }, outer \
	}
