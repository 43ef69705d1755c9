/* What is known of a thread in one of its frames, and DWARF's expressions over that. */
#pragma once

#include "base/bytes.h"
#include "symbols/frame_rules.h"

struct frame {
	uint64_t registers[MAX_REGISTERS];
	uint32_t known; /* a bit for each register */
	uint64_t pc;
	struct span stack;
	uint64_t stack_address;
	bool swap;
};

static inline bool frame_get(const struct frame *frame, uint64_t number, uint64_t *value)
{
	if (number >= MAX_REGISTERS || !(frame->known >> number & 1))
		return false;
	*value = frame->registers[number];
	return true;
}

static inline void frame_set(struct frame *frame, unsigned number, uint64_t value, bool is_known)
{
	frame->registers[number] = value;
	frame->known = (frame->known & ~(1U << number)) | (uint32_t)is_known << number;
}

/* Like perf, this leaves the last word of the copied stack unread. */
static inline bool frame_load(const struct frame *frame, uint64_t address, uint64_t *value)
{
	uint64_t offset = address - frame->stack_address;

	if (!range_fits(offset, sizeof(*value) + 1, frame->stack.size))
		return false;
	*value = load_u64(frame->stack.data + offset, frame->swap);
	return true;
}

/* What an expression computes. */
bool frame_evaluate(const struct frame *frame, const struct expression *expression, uint64_t cfa,
		    uint64_t *value);
/* What is in the place that an expression describes. */
bool frame_fetch(const struct frame *frame, const struct expression *expression, uint64_t cfa,
		 uint64_t *value);
