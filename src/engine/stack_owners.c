#include "engine/stack_owners.h"

/* How many events of interrupts and other CPUs may lie between an event and its stack. */
#define REACH 512

bool trace_has_stack_events(const struct trace *trace)
{
	vector_each(class, &trace->classes) {
		if ((*class)->role == ROLE_STACK)
			return !trace->has_side_records;
	}
	return false;
}

static uint64_t context_of(const struct event *event)
{
	return event_part(event, PART_IRQ_FLAGS) &
	       (IRQ_FLAG_HARDIRQ | IRQ_FLAG_SOFTIRQ | IRQ_FLAG_NMI);
}

bool stack_owners_keep(uint8_t *owners, const struct event *event, bool is_kept)
{
	uint64_t context = context_of(event);
	unsigned bit = context & IRQ_FLAG_NMI     ? 8 :
		       context & IRQ_FLAG_HARDIRQ ? 4 :
		       context                    ? 2 :
						    1;

	if (event->class->role == ROLE_STACK)
		return is_kept || *owners & bit;
	*owners = class_is_remark(event->class) ?
			  0 :
			  (uint8_t)(is_kept ? *owners | bit : *owners & ~bit);
	return is_kept;
}

/* Counts through both chunks. */
static struct event *event_at(const struct chunk *chunk, const struct chunk *next, size_t index)
{
	return index < chunk->events.count ? &chunk->events.items[index] :
					     &next->events.items[index - chunk->events.count];
}

/* The event before it on its CPU and in its interrupt context. SIZE_MAX if there is none. */
static size_t owner_of(const struct chunk *chunk, const struct chunk *next, size_t index)
{
	const struct event *stack = event_at(chunk, next, index);
	uint64_t context = context_of(stack);

	for (size_t at = index; at-- > index - MIN(index, REACH);) {
		const struct event *event = event_at(chunk, next, at);

		if (event->stream != stack->stream)
			continue;
		if (class_is_remark(event->class))
			break;
		if (context_of(event) != context)
			continue;
		if (event->tid != stack->tid || event->class == stack->class)
			break;
		if (event->class->role != ROLE_STACK)
			return at;
	}
	return SIZE_MAX;
}

static bool attach(struct chunk *chunk, size_t owner, struct event *stack, bool copies)
{
	struct event *event = &chunk->events.items[owner];

	if (!vector_reserve(&chunk->stacks, chunk->events.count))
		return false;
	struct attached_stacks *attached = &chunk->stacks.items[owner];

	if (!(event->flags & EVENT_HAS_STACKS))
		attached->count = 0;
	if (attached->count == ARRAY_SIZE(attached->events))
		return true;
	struct event *kept = &attached->events[attached->count++];

	*kept = *stack;
	kept->detail = NULL;
	event->flags |= EVENT_HAS_STACKS;
	stack->flags |= EVENT_FOLDED;
	if (!copies)
		return true;
	char *copy = arena_alloc(&chunk->copies, stack->size + CHUNK_SLACK, 1);

	kept->payload = copy ? memcpy(copy, stack->payload, stack->size) : NULL;
	return copy != NULL;
}

/* Afterwards `stacks` has one item for each owner, in their order. */
static void close_ranks(struct chunk *chunk)
{
	struct event *kept = chunk->events.items;

	vector_each(event, &chunk->events) {
		if (event->flags & EVENT_HAS_STACKS) {
			struct attached_stacks *attached =
				&chunk->stacks.items[chunk->stacks.count++];

			*attached = chunk->stacks.items[event - chunk->events.items];
			attached->owner_payload = event->payload;
		}
		if (!(event->flags & EVENT_FOLDED))
			*kept++ = *event;
	}
	chunk->events.count = (size_t)(kept - chunk->events.items);
}

struct tl_error *stack_owners_find(struct chunk *chunk, struct chunk *next, const bool *wanted)
{
	size_t count = chunk->events.count;
	bool has_stacks = false;

	chunk->stacks.count = 0;
	arena_free(&chunk->copies);
	for (size_t i = 0; i < count + MIN(next->events.count, REACH); i++) {
		struct event *stack = event_at(chunk, next, i);

		if (likely(stack->class->role != ROLE_STACK))
			continue;
		size_t owner = owner_of(chunk, next, i);

		has_stacks = true;
		if (owner < count && wanted[chunk->events.items[owner].class->number] &&
		    !attach(chunk, owner, stack, i >= count))
			return error_no_memory();
	}
	if (has_stacks && count)
		close_ranks(chunk);
	return NULL;
}

void stack_owners_pack(struct chunk *chunk)
{
	struct attached_stacks *attached = chunk->stacks.items;

	if (!chunk->stacks.count)
		return;
	vector_each(event, &chunk->events) {
		if (!(event->flags & EVENT_HAS_STACKS))
			continue;
		while (attached->owner_payload != event->payload)
			attached++;
		attached->owner_detail = event->detail;
		event->detail = attached++;
	}
}

const struct attached_stacks *stack_owners_unpack(struct event *event)
{
	const struct attached_stacks *attached = event->detail;

	event->detail = attached->owner_detail;
	return attached;
}
