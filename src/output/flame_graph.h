/* Folded stacks as one SVG file, with zoom and search. */
#pragma once

#include "base/text.h"
#include "model/table.h"

/*
 * A table's first column holds stacks as "outer;inner", and its second their weights: the table
 * "stacks" of the flame analysis is one. With `before`, which may be NULL, colours show how each
 * frame's share of the whole has changed since.
 */
struct tl_error *flame_graph_draw(const struct table *stacks, const struct table *before,
				  struct text *out);
