/* Pieces compiled to a flat list of operations: the code that most printing time is spent in. */
#pragma once

#include "tracepoint/print/pieces.h"

struct print_op;

/* NULL if there is no memory. */
const struct print_op *program_compile(const piece_vector *pieces, enum dialect dialect,
				       struct arena *arena);
void program_run(const struct print_op *program, struct print_context *context);
