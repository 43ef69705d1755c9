#include "formats/ctf/layout.h"

/* Sizes stop here, so that sums of them cannot overflow. */
#define TOO_LARGE (CTF_MAX_EVENT + 1)
/* So that the limit on an event's size also limits how many empty elements it has. */
#define LEAST_STRIDE 256

static void lay_out(struct ctf_node *node);

static uint32_t capped(uint64_t size)
{
	return (uint32_t)MIN(size, TOO_LARGE);
}

static uint64_t aligned_for(uint64_t offset, const struct ctf_node *node)
{
	return align_up(offset, MAX(node->alignment / 8, 1));
}

static void lay_out_number(struct ctf_node *node)
{
	unsigned bits = node->type->bits;

	node->is_plain = bits >= 8 && is_power_of_two(bits) && !node->type->is_reversed &&
			 !node->type->container_bits;
	node->size = node->is_plain ? bits / 8 : sizeof(uint64_t);
	node->swap = node->is_plain && node->is_big_endian != HOST_IS_BIG_ENDIAN;
}

static void lay_out_run(struct ctf_node *node)
{
	const struct ctf_node *element = node->children;
	uint64_t length = node->type->length;

	node->is_plain = node->kind != CTF_STRING && !node->source && length <= CTF_MAX_EVENT;
	if (element) {
		node->is_plain &= element->is_plain && element->size;
		node->stride = !element->size    ? LEAST_STRIDE :
			       element->is_plain ? capped(aligned_for(element->size, element)) :
						   element->size;
		length = length ? (length - 1) * node->stride + element->size : 0;
	} else {
		node->is_plain &= node->type->unit == 1;
	}
	node->is_plain &= length <= CTF_MAX_EVENT;
	node->size = node->is_plain ? (uint32_t)length : sizeof(struct ctf_slice);
}

/* Members that need no padding lie side by side both in the packet and in the record. */
static void find_runs(struct ctf_node *node)
{
	const struct ctf_node *next = NULL;

	for (uint32_t i = node->child_count; i--; next = &node->children[i]) {
		struct ctf_node *child = &node->children[i];

		if (!child->is_copied || child->alignment > 8)
			continue;
		child->run_length = 1 + (next ? next->run_length : 0);
		child->run_size = capped((uint64_t)child->size + (next ? next->run_size : 0));
	}
}

static void lay_out_struct(struct ctf_node *node)
{
	node->is_plain = true;
	for (uint32_t i = 0; i < node->child_count; i++)
		node->is_plain &= node->children[i].is_plain;
	for (uint32_t i = 0; i < node->child_count; i++) {
		struct ctf_node *child = &node->children[i];

		child->offset =
			capped(node->is_plain ? aligned_for(node->size, child) : node->size);
		node->size = capped((uint64_t)child->offset + child->size);
	}
	find_runs(node);
}

static void lay_out_options(struct ctf_node *node)
{
	for (uint32_t i = 0; i < node->child_count; i++) {
		node->children[i].offset = sizeof(ctf_option);
		node->size = MAX(node->size, capped(sizeof(ctf_option) + node->children[i].size));
	}
}

static void lay_out(struct ctf_node *node)
{
	bool has_options = node->kind == CTF_VARIANT || node->kind == CTF_OPTIONAL;

	node->alignment = node->type->alignment;
	node->is_copied = !node->slot && !node->meanings;
	for (uint32_t i = 0; i < node->child_count; i++) {
		lay_out(&node->children[i]);
		node->is_copied &= node->children[i].is_copied;
		if (!has_options)
			node->alignment = MAX(node->alignment, node->children[i].alignment);
	}
	if (ctf_is_number(node->kind))
		lay_out_number(node);
	else if (node->kind == CTF_STRUCT)
		lay_out_struct(node);
	else if (has_options)
		lay_out_options(node);
	else
		lay_out_run(node);
	node->is_copied &= node->is_plain;
}

bool ctf_lay_out(struct ctf_shape *shape, struct ctf_node *root)
{
	if (!root)
		return true;
	lay_out(root);
	root->offset = capped(aligned_for(shape->size, root));
	shape->size = capped((uint64_t)root->offset + root->size);
	if (!shape->has_scope)
		shape->padding_mask = root->alignment - 1;
	shape->has_scope = true;
	shape->strict_mask |= root->alignment - 1;
	shape->is_built |= !root->is_copied;
	return shape->size < TOO_LARGE;
}
