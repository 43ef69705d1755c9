#include "tracepoint/block_step.h"

#include "tracepoint/printers/blk.h"

/* LTTng has bits in place of the letters. */
enum {
	LTTNG_WRITE = 1 << 0,
	LTTNG_DISCARD = 1 << 1,
	LTTNG_READ = 1 << 2,
	LTTNG_FLUSH = 1 << 8,
};

const char *block_operation_name(enum block_operation operation)
{
	static const char *const names[] = { "other", "read", "write", "discard", "flush" };

	return names[operation];
}

/* From the kernel's letters, such as "FWS". */
static enum block_operation block_operation_in(struct span letters)
{
	/* An F in front asks for a flush first, or is all that there is to do. */
	bool flushes = span_skip(&letters, "F");

	if (span_starts(letters, "R"))
		return BLOCK_READ;
	if (span_starts(letters, "W"))
		return BLOCK_WRITE;
	if (span_starts(letters, "D"))
		return BLOCK_DISCARD;
	return flushes ? BLOCK_FLUSH : BLOCK_OTHER;
}

static enum block_operation operation_in_bits(uint64_t bits)
{
	if (bits & LTTNG_DISCARD)
		return BLOCK_DISCARD;
	if (bits & (LTTNG_READ | LTTNG_WRITE))
		return bits & LTTNG_READ ? BLOCK_READ : BLOCK_WRITE;
	return bits & LTTNG_FLUSH ? BLOCK_FLUSH : BLOCK_OTHER;
}

enum role block_role_of(char letter)
{
	static const uint8_t roles[UINT8_MAX + 1] = {
		['G'] = ROLE_BLOCK_INSERT,   ['I'] = ROLE_BLOCK_INSERT,  ['D'] = ROLE_BLOCK_ISSUE,
		['C'] = ROLE_BLOCK_COMPLETE, ['R'] = ROLE_BLOCK_REQUEUE, ['F'] = ROLE_BLOCK_PREPEND,
		['M'] = ROLE_BLOCK_APPEND,
	};

	return roles[(uint8_t)letter];
}

/* A line of the blk tracer in a text: "254,0 C WS 157760 + 32 [0]". */
static struct block_step step_in_text(struct span text)
{
	struct block_step step = { ROLE_NONE };
	uint64_t major, minor, sectors = 0;
	int64_t error = 0;

	text = span_trim(text);
	if (!span_take_u64(&text, 10, &major) || !span_skip(&text, ",") ||
	    !span_take_u64(&text, 10, &minor))
		return step;
	text = span_trim(text);
	struct span letter = span_split(&text, ' ');

	text = span_trim(text);
	step.role = letter.size == 1 ? block_role_of(letter.data[0]) : ROLE_NONE;
	step.operation = block_operation_in(span_split(&text, ' '));
	if (span_take_u64(&text, 10, &step.sector) && span_skip(&text, " + "))
		span_take_u64(&text, 10, &sectors);
	if (span_seek(&text, "["))
		span_take_i64(&text, 10, &error);
	step.device = (uint32_t)(major << MINOR_BITS | minor);
	step.sectors = (uint32_t)sectors;
	step.error = (int16_t)error;
	return step;
}

struct block_step block_step_of(const struct event *event)
{
	const struct field *label = event->class->parts[PART_LABEL];

	if (event->class->role == ROLE_BLOCK_STEP && event->class->is_tracepoint)
		return blk_step_of(event);
	if (event->class->role == ROLE_BLOCK_STEP)
		return step_in_text(label ? field_string(label, event) : SPAN(""));
	return (struct block_step){
		.role = event->class->parts[PART_SECTOR] ? event->class->role : ROLE_NONE,
		.operation = label ? block_operation_in(field_string(label, event)) :
				     operation_in_bits(event_part(event, PART_NUMBER)),
		.device = (uint32_t)event_part(event, PART_DEVICE),
		.sectors = (uint32_t)event_part(event, PART_COUNT),
		.sector = event_part(event, PART_SECTOR),
		.error = (int32_t)event_part(event, PART_RESULT),
	};
}
