/* Tests the changes in a diff against the user's limits. */
#pragma once

#include "analysis/diff.h"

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

/* Adds the table "exceeded". */
struct tl_error *limits_check(const limit_vector *limits, struct result *diff);
