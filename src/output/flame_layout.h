/* Folded stacks as the frames of a flame graph. */
#pragma once

#include "model/table.h"

struct flame_frame {
	struct span name;
	unsigned depth;
	double start; /* the weight to its left */
	double weight, before;
};

typedef void flame_visit(void *context, const struct flame_frame *frame);

/*
 * A table's first column holds stacks as "outer;inner", and its second their weights. `before` may
 * be NULL. Visits the root, "all", and then depth first the frames with `least_share` of its
 * weight.
 */
struct tl_error *flame_lay_out(const struct table *stacks, const struct table *before,
			       double least_share, flame_visit *visit, void *context);
