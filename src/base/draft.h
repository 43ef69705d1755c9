/* A binary file that is written front to back, with holes that are filled in afterwards. */
#pragma once

#include "base/bytes.h"
#include "base/input.h"
#include "base/sink.h"

/* Set `sink`, which can seek and starts at 0, and `swap`. Zero the rest. */
struct draft {
	const struct sink *sink;
	bool swap;
	struct text pending; /* append to this; it is written before anything else */
	uint64_t written;
};

/* Appends an integer of 1, 2, 4 or 8 bytes. */
static inline void append_integer(struct text *text, uint64_t value, unsigned size, bool swap)
{
	store_unsigned(text_room(text), value, size, swap);
	text->size += size;
}

static inline void draft_integer(struct draft *draft, uint64_t value, unsigned size)
{
	append_integer(&draft->pending, value, size, draft->swap);
}

static inline uint64_t draft_position(const struct draft *draft)
{
	return draft->written + draft->pending.size;
}

static inline void draft_align(struct draft *draft, uint64_t alignment)
{
	uint64_t position = draft_position(draft);

	text_fill(&draft->pending, 0, (size_t)(align_up(position, alignment) - position));
}

struct tl_error *draft_flush(struct draft *draft);
struct tl_error *draft_write(struct draft *draft, struct span bytes);
struct tl_error *draft_copy(struct draft *draft, const struct input *from, uint64_t offset,
			    uint64_t size);
/* Replaces an integer that was appended earlier. */
struct tl_error *draft_patch(struct draft *draft, uint64_t position, uint64_t value, unsigned size);
void draft_free(struct draft *draft);
