/*
 * The metadata of a trace that is being written. Its fields are trees of nodes, as a reader's are,
 * but every field starts on a byte, so an event's bytes do not depend on where they lie. They
 * have been through adapt.h.
 */
#pragma once

#include "base/text.h"
#include "formats/ctf/node.h"

/* What every packet and event starts with, in this machine's byte order. */
struct ctf_frame_field {
	enum ctf_meaning meaning;
	uint8_t size;
	bool needs_clock;
};

#define CTF_FRAME_FIELDS 11
extern const struct ctf_frame_field ctf_frame[CTF_FRAME_FIELDS];

struct ctf_stream_plan {
	uint64_t id;
	const struct ctf_clock *clock; /* or NULL */
	/* The members of the first follow those of the frame. Either may be NULL. */
	const struct ctf_node *packet_context, *common_context;
	uint32_t event_count;
};

struct ctf_event_plan {
	const char *name; /* or NULL */
	uint32_t id;
	const struct ctf_stream_plan *stream;
	int log_level;
	const char *emf_uri;                      /* or NULL */
	const struct ctf_node *context, *payload; /* or NULL */
};

/* What the version of CTF has no words for. */
enum ctf_compromise {
	CTF_RENAMED = 1 << 0,
	CTF_AS_INTEGERS = 1 << 1,
	CTF_TAGGED = 1 << 2,
	CTF_SUFFIXED = 1 << 3,
	CTF_NUMBERED = 1 << 4,
	CTF_LABELLED = 1 << 5,
	CTF_MOVED = 1 << 6,
};

struct ctf_blueprint {
	bool is_ctf2;
	VECTOR(struct ctf_setting) environment;
	/* Their `identity` is a UUID or NULL, and their `offset_cycles` less than a second. */
	VECTOR(struct ctf_clock *) clocks;
	VECTOR(struct ctf_stream_plan *) streams;
	VECTOR(const struct ctf_event_plan *) events;
	struct map sources; /* from a field that others depend on to its adapted copy */
	unsigned compromises;
	unsigned repeats; /* of names, so far */
};

void ctf_blueprint_free(struct ctf_blueprint *blueprint);

void ctf_print_tsdl(const struct ctf_blueprint *blueprint, struct text *out);
void ctf_print_json(const struct ctf_blueprint *blueprint, struct text *out);

/* The scope of the field that a node depends on. */
enum ctf_scope ctf_source_scope(const struct ctf_node *const roots[CTF_SCOPES],
				const struct ctf_node *node);
/* Whether a reader of TSDL that looks outward from `node` meets the name of `first` before it. */
bool ctf_is_shadowed(const struct ctf_node *node, const struct ctf_node *first);
/* False for an option that nothing chooses, which readers refuse. */
bool ctf_has_child_written(const struct ctf_node *node, uint32_t index);

static inline bool ctf_node_encloses(const struct ctf_node *outer, const struct ctf_node *node)
{
	while (node && node != outer)
		node = node->parent;
	return node != NULL;
}

static inline unsigned ctf_written_bits(const struct ctf_node *number)
{
	return number->type->bits ? number->type->bits : 64;
}

static inline bool ctf_is_written_big_endian(const struct ctf_node *number)
{
	return number->is_plain && number->is_big_endian;
}

static inline void ctf_text_value(struct text *out, const struct ctf_node *number, uint64_t value)
{
	if (number->type->is_signed)
		text_signed(out, (int64_t)value);
	else
		text_unsigned(out, value);
}
