/* A shortcut for the usual form of an event header: an id and a time at fixed places. */
#pragma once

#include "formats/ctf/decode.h"

struct ctf_bit_field {
	uint32_t position;
	uint8_t bits; /* 0 if there is no such field */
	bool is_big_endian;
};

struct ctf_quick_header {
	uint32_t size;      /* in bits; 0 if there is no shortcut */
	uint32_t alignment; /* that the header's start must have */
	struct ctf_bit_field id, time;
	uint64_t last_id; /* higher ones choose another form, such as LTTng's extended one */
	uint32_t id_slot;
};

struct ctf_quick_header ctf_quick_header_for(const struct ctf_node *header);

static ALWAYS_INLINE uint64_t ctf_load_field(const char *start, struct ctf_bit_field field)
{
	return ctf_load_bits(start + field.position / 8, field.position % 8, field.bits,
			     field.is_big_endian);
}

/* False, with nothing changed, if this header needs the decoder. `at` is aligned for it. */
static ALWAYS_INLINE bool ctf_read_quick_header(struct ctf_decoder *decoder, uint64_t at,
						const struct ctf_quick_header *header, uint64_t *id)
{
	if (unlikely(!header->size || at & (header->alignment - 1) ||
		     at + header->size > decoder->limit))
		return false;
	const char *start = ctf_byte_at(decoder, at);

	*id = ctf_load_field(start, header->id);
	if (unlikely(*id > header->last_id))
		return false;
	decoder->slots[header->id_slot] = *id;
	decoder->clock = ctf_clock_after(decoder->clock, ctf_load_field(start, header->time),
					 header->time.bits);
	decoder->at = at + header->size;
	return true;
}
