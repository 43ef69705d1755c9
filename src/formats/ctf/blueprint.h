/*
 * The metadata of a trace that is being written. Its fields are trees of nodes, as a reader's are,
 * but every field starts on a byte, so an event's bytes do not depend on where they lie.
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

/* What CTF 1.8 has no words for. */
enum ctf_compromise {
	CTF_RENAMED = 1 << 0,
	CTF_AS_INTEGERS = 1 << 1,
	CTF_TAGGED = 1 << 2,
	CTF_SUFFIXED = 1 << 3,
};

struct ctf_blueprint {
	bool is_ctf2;
	bool is_from_ctf2; /* the nodes are */
	VECTOR(struct ctf_setting) environment;
	/* Their `identity` is a UUID or NULL, and their `offset_cycles` less than a second. */
	VECTOR(const struct ctf_clock *) clocks;
	VECTOR(struct ctf_stream_plan *) streams;
	VECTOR(const struct ctf_event_plan *) events;
	unsigned compromises; /* set when it is printed */
};

void ctf_blueprint_free(struct ctf_blueprint *blueprint);

struct tl_error *ctf_print_tsdl(struct ctf_blueprint *blueprint, struct text *out);
struct tl_error *ctf_print_json(const struct ctf_blueprint *blueprint, struct text *out);

/* Whether a variant or an optional is written as a structure of a u32 tag and a variant. */
bool ctf_needs_own_tag(const struct ctf_blueprint *blueprint, const struct ctf_node *node);
/* The label by which a CTF 1.8 reader would choose the option, or NULL. */
const char *ctf_option_label(const struct ctf_node *variant, const struct ctf_range *choice);
/* Whether the name can stand in TSDL as it is. */
bool ctf_is_identifier(const char *name);
/* The scope of the field that a node depends on. Fails if that field is not written. */
struct tl_error *ctf_source_scope(const struct ctf_node *const roots[CTF_SCOPES],
				  const struct ctf_node *node, enum ctf_scope *scope);

static inline unsigned ctf_written_bits(const struct ctf_node *number)
{
	return number->type->bits ? number->type->bits : 64;
}

static inline bool ctf_is_written_big_endian(const struct ctf_node *number)
{
	return number->is_plain && number->is_big_endian;
}

/* Records hold all text as UTF-8, so the length of any other no longer fits. */
static inline bool ctf_is_written_with_nul(const struct ctf_node *node)
{
	return node->kind == CTF_STRING || (node->kind == CTF_TEXT && node->type->unit != 1);
}

static inline void ctf_text_value(struct text *out, const struct ctf_node *number, uint64_t value)
{
	if (number->type->is_signed)
		text_signed(out, (int64_t)value);
	else
		text_unsigned(out, value);
}
