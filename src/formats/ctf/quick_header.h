/* A shortcut for the usual form of an event header: an id and a time at fixed places. */
#pragma once

#include "formats/ctf/node.h"

/* A field that one load of eight bytes holds. */
struct ctf_bit_field {
	uint32_t offset; /* in bytes */
	uint32_t shift;
	uint64_t mask; /* 0 if there is no such field */
};

struct ctf_quick_header {
	uint64_t size; /* in bits; more than any packet has if there is no shortcut */
	/* The bits of a position that the header's own alignment clears, and that must be clear. */
	uint64_t padding_mask, strict_mask;
	struct ctf_bit_field id, time;
	uint64_t last_id; /* higher ones choose another form, such as LTTng's extended one */
	uint32_t id_slot;
	bool swap;
};

struct ctf_quick_header ctf_quick_header_for(const struct ctf_node *header);

static ALWAYS_INLINE uint64_t ctf_load_field(const char *start, const struct ctf_bit_field *field,
					     bool swap)
{
	return load_u64(start + field->offset, swap) >> field->shift & field->mask;
}
