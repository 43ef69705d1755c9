/* Tests the changes in a diff against the user's limits. */
#pragma once

#include "analysis/diff.h"
#include "engine/reading.h"

enum side {
	BEFORE,
	AFTER,
	SIDES
};

/* A diff's row holds its keys, and then for each amount the two sides and these. */
enum {
	CHANGE = SIDES,
	PERCENT,
	CELLS_OF_AMOUNT
};

/* Fails if tasks are selected and the trace has none of them, so that any limit would hold. */
struct tl_error *limits_require_tasks(const struct reading *after);
/* Adds the table "exceeded". */
struct tl_error *limits_check(const limit_vector *limits, struct result *diff);
