/*
 * Remembers pieces of text by the values they were made from. Traces repeat a few thousand
 * symbols, flag sets and tasks millions of times, and copying is far cheaper than working them out
 * again. Starts zeroed; each thread has its own; it forgets everything when it is full.
 */
#pragma once

#include "base/map.h"
#include "base/text.h"

#define MEMO_SLOT_BITS 14
#define MEMO_SLOTS ((size_t)1 << MEMO_SLOT_BITS)
#define MEMO_POOL (256 * KIB)
/* Pieces up to this size are copied with a fixed size, which needs no call and no loop. */
#define MEMO_SHORT 48
#define MEMO_LONGEST 160

struct memo_key {
	const void *owner; /* not NULL; keeps apart the users of one memo */
	uint64_t value;
	uint32_t extra;
};

struct memo_slot {
	const void *owner;
	uint64_t value;
	uint32_t extra;
	uint32_t offset : 24, size : 8;
};

struct memo {
	size_t count, used;
	struct memo_slot slots[MEMO_SLOTS];
	char pool[MEMO_POOL + MEMO_LONGEST];
};

static ALWAYS_INLINE struct memo_slot *memo_slot(struct memo *memo, struct memo_key key)
{
	uint64_t mixed = key.value + (uintptr_t)key.owner * 1021 + ((uint64_t)key.extra << 24);

	for (size_t index = (size_t)(hash_integer(mixed) >> (64 - MEMO_SLOT_BITS));; index++) {
		struct memo_slot *slot = &memo->slots[index % MEMO_SLOTS];

		if (likely(slot->owner == key.owner && slot->value == key.value &&
			   slot->extra == key.extra) ||
		    !slot->owner)
			return slot;
	}
}

/* Writes the text for `key` where there is room for MEMO_LONGEST, and returns its end; or NULL if
 * there is none. */
static ALWAYS_INLINE char *memo_put(struct memo *memo, struct memo_key key, char *at)
{
	const struct memo_slot *slot = memo_slot(memo, key);

	if (unlikely(!slot->owner))
		return NULL;
	const char *piece = memo->pool + slot->offset;
	size_t size = slot->size;

	memcpy(at, piece, MEMO_SHORT);
	if (unlikely(size > MEMO_SHORT))
		memcpy(at, piece, MEMO_LONGEST);
	return at + size;
}

/* Appends the text for `key`, if there is one. */
static ALWAYS_INLINE bool memo_recall(struct memo *memo, struct memo_key key, struct text *out)
{
	char *end = memo_put(memo, key, text_room(out));

	if (likely(end))
		text_commit(out, end);
	return end != NULL;
}

/* Pieces longer than MEMO_LONGEST are not kept. */
void memo_keep(struct memo *memo, struct memo_key key, struct span piece);
