/* The stack of a row. ftrace's are rows of their own, which the index leaves unattached. */
#pragma once

#include "index/row_text.h"

struct row_stack {
	size_t count;
	struct stack_frame frames[MAX_FRAMES]; /* innermost first */
};

struct tl_error *row_stack_find(const struct session *session, struct namer *namer, struct row row,
				struct row_stack *stack);
