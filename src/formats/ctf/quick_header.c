#include "formats/ctf/quick_header.h"

#define LONGEST_QUICK_HEADER 1024

struct walk {
	struct ctf_quick_header header;
	const struct ctf_node *id, *previous;
};

static bool add_number(struct walk *walk, const struct ctf_node *node)
{
	struct ctf_quick_header *header = &walk->header;
	struct ctf_bit_field field = { header->size, node->type->bits, node->is_big_endian };

	if (!field.bits || node->type->is_reversed ||
	    (walk->previous && walk->previous->is_big_endian != node->is_big_endian))
		return false;
	walk->previous = node;
	header->size += field.bits;
	if (node->meanings == CTF_MEANS(CTF_EVENT_ID) && !walk->id) {
		walk->id = node;
		header->id = field;
		header->id_slot = node->slot;
		return true;
	}
	if (node->meanings != CTF_MEANS(CTF_EVENT_TIME) || header->time.bits)
		return !node->meanings && !node->slot;
	header->time = field;
	return !node->slot;
}

/* Follows the form that the lowest ids choose. */
static bool add(struct walk *walk, const struct ctf_node *node)
{
	struct ctf_quick_header *header = &walk->header;

	header->size = (uint32_t)align_up(header->size, node->alignment);
	header->alignment = MAX(header->alignment, node->alignment);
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
	struct walk walk = { { .alignment = 8, .last_id = UINT64_MAX } };

	if (header && add(&walk, header) && walk.id && walk.header.time.bits &&
	    walk.header.size % 8 == 0)
		return walk.header;
	return (struct ctf_quick_header){ .alignment = 1 };
}
