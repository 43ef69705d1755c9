#include "symbols/unwind.h"

#include "base/cursor.h"

#define UNUSED 0xff
/* A frame pointer that is further above the stack pointer is taken for some other value. */
#define LARGEST_GUESSED_FRAME 0x4000

struct architecture {
	uint8_t dwarf_numbers[33]; /* of perf's registers */
	uint8_t perf_count, perf_pc;
	uint8_t stack_pointer, frame_pointer;
	uint64_t code_mask;
};

static const struct architecture x86_64 = {
	/* ax bx cx dx si di bp sp ip, flags and six segments, r8 to r15 */
	{ 0, 3, 2, 1, 4, 5, 6, 7, 16, [9 ... 15] = UNUSED, 8, 9, 10, 11, 12, 13, 14, 15 },
	.perf_count = 24,
	.perf_pc = 8,
	.stack_pointer = 7,
	.frame_pointer = 6,
	.code_mask = UINT64_MAX,
};

static const struct architecture arm64 = {
	{ 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,    16,
	  17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, UNUSED },
	.perf_count = 33,
	.perf_pc = 32,
	.stack_pointer = 31,
	.frame_pointer = 29,
	/* Pointer authentication signs return addresses in the bits above. */
	.code_mask = ((uint64_t)1 << 48) - 1,
};

const struct architecture *architecture_named(struct span name)
{
	if (span_is(name, "x86_64"))
		return &x86_64;
	return span_starts(name, "aarch64") || span_is(name, "arm64") ? &arm64 : NULL;
}

bool unwind_start(const struct architecture *architecture, const struct user_state *state,
		  struct frame *frame)
{
	struct cursor values = cursor_over(state->registers, state->swap);

	*frame = (struct frame){ .stack = state->stack, .swap = state->swap };
	for (unsigned i = 0; i < architecture->perf_count; i++) {
		if (!(state->register_mask >> i & 1))
			continue;
		uint64_t value = cursor_u64(&values);

		if (i == architecture->perf_pc)
			frame->pc = value;
		if (architecture->dwarf_numbers[i] != UNUSED)
			frame_set(frame, architecture->dwarf_numbers[i], value, true);
	}
	return !state->is_32_bit && !cursor_overran(&values) && state->stack.size && frame->pc &&
	       frame_get(frame, architecture->stack_pointer, &frame->stack_address);
}

static bool find_cfa(const struct frame *frame, const struct register_rule *rule, uint64_t *cfa)
{
	if (unlikely(rule->expression))
		return frame_evaluate(frame, rule->expression, 0, cfa);
	if (!frame_get(frame, rule->number, cfa))
		return false;
	*cfa += (uint64_t)(int64_t)rule->offset;
	return true;
}

static bool follow_rule(const struct architecture *architecture, const struct frame_rule *rule,
			struct frame *frame)
{
	uint64_t cfa, values[MAX_REGISTERS];
	bool known[MAX_REGISTERS];

	if (!find_cfa(frame, &rule->cfa, &cfa))
		return false;
	/* All rules read the old values, so none is changed until all are worked out. */
	for (size_t i = 0; i < rule->count; i++) {
		const struct register_rule *saved = &rule->registers[i];

		values[i] = 0;
		known[i] = unlikely(saved->expression) ?
				   frame_fetch(frame, saved->expression, cfa, &values[i]) :
				   frame_load(frame, cfa + (uint64_t)(int64_t)saved->offset,
					      &values[i]);
	}
	frame_set(frame, architecture->stack_pointer, cfa, true);
	for (size_t i = 0; i < rule->count; i++)
		frame_set(frame, rule->registers[i].number, values[i], known[i]);
	return frame_get(frame, rule->return_register, &frame->pc);
}

/* On both architectures it points at the caller's frame pointer, and the return address follows. */
static bool follow_frame_pointer(const struct architecture *architecture, struct frame *frame)
{
	uint64_t record, outer;

	if (!frame_get(frame, architecture->frame_pointer, &record) ||
	    record - frame->registers[architecture->stack_pointer] > LARGEST_GUESSED_FRAME ||
	    !frame_load(frame, record, &outer) || !frame_load(frame, record + 8, &frame->pc))
		return false;
	frame->known = 0;
	frame_set(frame, architecture->frame_pointer, outer, true);
	frame_set(frame, architecture->stack_pointer, record + 16, true);
	return true;
}

bool unwind_step(const struct architecture *architecture, const struct frame_rule *rule,
		 struct frame *frame)
{
	uint64_t pc = frame->pc, stack_pointer = frame->registers[architecture->stack_pointer];

	if (rule->kind == FRAME_OUTERMOST)
		return false;
	if (rule->kind == FRAME_UNDESCRIBED ? !follow_frame_pointer(architecture, frame) :
					      !follow_rule(architecture, rule, frame))
		return false;
	frame->pc &= architecture->code_mask;
	return frame->pc &&
	       (frame->pc != pc || frame->registers[architecture->stack_pointer] != stack_pointer);
}
