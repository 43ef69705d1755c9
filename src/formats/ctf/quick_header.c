#include "formats/ctf/quick_header.h"

#define LONGEST_QUICK_HEADER 1024
#define NO_SHORTCUT ((uint64_t)1 << 62)

struct walk {
	struct ctf_quick_header header;
	const struct ctf_node *id, *previous;
};

static bool add_number(struct walk *walk, const struct ctf_node *node)
{
	struct ctf_quick_header *header = &walk->header;
	unsigned bits = node->type->bits, skip = header->size % 8;

	if (!bits || skip + bits > 64 || node->type->is_reversed || node->type->container_bits ||
	    (walk->previous && walk->previous->is_big_endian != node->is_big_endian))
		return false;
	struct ctf_bit_field field = { (uint32_t)(header->size / 8),
				       node->is_big_endian ? 64 - skip - bits : skip,
				       UINT64_MAX >> (64 - bits) };

	walk->previous = node;
	header->swap = node->is_big_endian != HOST_IS_BIG_ENDIAN;
	header->size += bits;
	if (node->meanings == CTF_MEANS(CTF_EVENT_ID) && !walk->id) {
		walk->id = node;
		header->id = field;
		header->id_slot = node->slot;
		return true;
	}
	if (node->meanings != CTF_MEANS(CTF_EVENT_TIME) || header->time.mask)
		return !node->meanings && !node->slot;
	header->time = field;
	return !node->slot;
}

/* Follows the form that the lowest ids choose. */
static bool add(struct walk *walk, const struct ctf_node *node)
{
	struct ctf_quick_header *header = &walk->header;

	header->size = align_up(header->size, node->alignment);
	header->strict_mask |= node->alignment - 1;
	if (header->size > LONGEST_QUICK_HEADER)
		return false;
	if (ctf_is_number(node->kind))
		return add_number(walk, node);
	if (node->kind == CTF_VARIANT && node->source == walk->id && !node->choices.items->low) {
		header->last_id = MIN(header->last_id, node->choices.items->high);
		return add(walk, &node->children[node->choices.items->option]);
	}
	for (uint32_t i = 0; node->kind == CTF_STRUCT && i < node->child_count; i++) {
		if (!add(walk, &node->children[i]))
			return false;
	}
	return node->kind == CTF_STRUCT;
}

struct ctf_quick_header ctf_quick_header_for(const struct ctf_node *header)
{
	struct walk walk = { { .padding_mask = header ? header->alignment - 1 : 0,
			       .strict_mask = 7,
			       .last_id = UINT64_MAX } };

	if (header && add(&walk, header) && walk.id && walk.header.time.mask &&
	    walk.header.size % 8 == 0)
		return walk.header;
	return (struct ctf_quick_header){ .size = NO_SHORTCUT };
}
