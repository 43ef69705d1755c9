/* For a print context whose `find_symbol` knows the kernels of all formats. */
#pragma once

#include "engine/stacks.h"
#include "tracepoint/print/context.h"

static inline bool name_kernel_symbol(struct namer *namer, const struct print_context *context,
				      uint64_t address, struct kernel_symbol *found)
{
	struct stack_frame frame =
		kernel_frame(namer, context->input.event->class->trace, context->note, address);

	*found = (struct kernel_symbol){ address - frame.offset, 0, frame.name, SPAN("") };
	return frame.name.size;
}
