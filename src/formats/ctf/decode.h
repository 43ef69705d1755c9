/* From the bits of a packet to a record. */
#pragma once

#include "formats/ctf/node.h"

enum ctf_outcome {
	CTF_DECODED,
	CTF_PAST_LIMIT,
	CTF_OUT_OF_ROOM,
	CTF_NO_SUCH_OPTION,
	CTF_NO_SOURCE,
	CTF_ORDER_CHANGES,
	CTF_NUMBER_TOO_LONG,
	CTF_NO_SUCH_EVENT,
	CTF_EMPTY_EVENT,
	CTF_TIME_OUTSIDE,
	CTF_TIME_AHEAD,
	CTF_ZEROED,
};

/* What the fields with a meaning said. */
struct ctf_facts {
	uint32_t known; /* CTF_MEANS() of those that were there */
	uint64_t values[CTF_MEANINGS];
	uint8_t bits[CTF_MEANINGS];
	uint8_t uuid[CTF_UUID_SIZE];
};

/* Positions are in bits from the start of the packet. */
struct ctf_decoder {
	const char *window; /* CHUNK_SLACK follows it */
	uint64_t start;     /* of the window; a whole number of bytes */
	uint64_t at, limit;
	bool was_big_endian; /* the last number */
	char *record, *room, *room_end;
	uint64_t *slots;
	uint64_t clock; /* in cycles */
	struct ctf_facts facts;
};

/* Starts a record whose fixed part has that size. */
enum ctf_outcome ctf_begin_record(struct ctf_decoder *decoder, size_t size);
/* Decodes a scope, which may be NULL, into the record. */
enum ctf_outcome ctf_decode(struct ctf_decoder *decoder, const struct ctf_node *root);
/* Completes "an event ..." or "its header ...". */
const char *ctf_outcome_text(enum ctf_outcome outcome);

#define CTF_DECODE(call)                           \
	do {                                       \
		enum ctf_outcome step = (call);    \
		if (unlikely(step != CTF_DECODED)) \
			return step;               \
	} while (0)

static inline const char *ctf_byte_at(const struct ctf_decoder *decoder, uint64_t position)
{
	return decoder->window + (position - decoder->start) / 8;
}

/* The clock after a field gave its low bits: they wrap at most once. */
static ALWAYS_INLINE uint64_t ctf_clock_after(uint64_t clock, uint64_t low, unsigned bits)
{
	return clock + ((low - clock) & UINT64_MAX >> (64 - bits));
}

static inline bool ctf_knows(const struct ctf_facts *facts, enum ctf_meaning meaning)
{
	return facts->known & CTF_MEANS(meaning);
}
