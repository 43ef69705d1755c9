/*
 * Compiled types. Each use of a type becomes a tree of nodes that knows where its value lies in a
 * *record*: an event's fields at fixed offsets, so that everything after the reader finds a field
 * with one load.
 *
 * A *plain* node has the same bytes in the record as in the packet, and an event that is plain
 * throughout is its own record. Otherwise the decoder builds one: a bit field or an integer of
 * variable length becomes 8 bytes, a string or a sequence becomes a struct ctf_slice of the
 * record's tail, and a variant becomes the number of its option followed by that option.
 */
#pragma once

#include "base/bytes.h"
#include "formats/ctf/schema.h"

/* Before the content of a variant or an optional. */
typedef uint32_t ctf_option;
#define CTF_NO_OPTION UINT32_MAX

struct ctf_slice {
	uint32_t offset; /* from the start of the record */
	uint32_t count;  /* of bytes for text, else of elements */
};

struct ctf_node {
	const struct ctf_type *type;
	const char *declared, *name; /* as paths spell it, and as it is shown */
	struct ctf_node *parent, *children;
	uint32_t child_count;
	uint32_t meanings;
	uint32_t alignment; /* in bits */
	uint32_t offset;    /* in the parent's part of the record */
	uint32_t size;
	/* Of a member: how many from it on are copied as one, and their size. 0 if it is not
	 * copied. */
	uint32_t run_length, run_size;
	uint32_t stride; /* of an array's elements */
	/* Where the decoder keeps the value for the fields that depend on it; 0 if none does. */
	uint32_t slot;
	uint8_t kind;
	bool is_plain;
	bool is_copied; /* plain, and nothing in it concerns the decoder */
	bool is_big_endian;
	bool swap;               /* in the record */
	bool is_open;            /* while its children are being made */
	bool may_lack_source;    /* which lies in an option that need not be chosen */
	struct ctf_node *source; /* gives the length or chooses the option */
	struct ctf_ranges choices;
};

static inline uint64_t ctf_node_number(const struct ctf_node *node, const char *at)
{
	return extend(load_unsigned(at, node->size, node->swap), node->size, node->type->is_signed);
}

static inline double ctf_node_real(const struct ctf_node *node, const char *at)
{
	uint64_t bits = ctf_node_number(node, at);
	uint32_t narrow_bits = (uint32_t)bits;
	float narrow;

	memcpy(&narrow, &narrow_bits, sizeof(narrow));
	return node->type->bits == 64 ? real_of_bits(bits) : narrow;
}

/* The start of a text or an array, and as its size, the count of its bytes or elements. */
static inline struct span ctf_node_content(const struct ctf_node *node, const char *record,
					   const char *at)
{
	struct ctf_slice slice;

	if (node->is_plain)
		return (struct span){ at, (size_t)node->type->length };
	memcpy(&slice, at, sizeof(slice));
	return (struct span){ record + slice.offset, slice.count };
}

static inline ctf_option ctf_node_option(const char *at)
{
	return load_u32(at, false);
}

/* A bit map's range is one of bits, any of which raises the flag. */
static inline bool ctf_has_label(const struct ctf_type *type, const struct ctf_range *range,
				 uint64_t value)
{
	if (type->kind == CTF_BITS)
		return value << (63 - range->high) >> (63 - range->high) >> range->low;
	return ctf_range_holds(range, value);
}

/* A packet's bookkeeping, which is not shown among its fields. */
static inline bool ctf_node_is_hidden(const struct ctf_node *node)
{
	return node->meanings & ~CTF_MEANS(CTF_CPU);
}
