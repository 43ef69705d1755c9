/* What a compiled printer is made of. */
#pragma once

#include "formats/ctf/print.h"

/* A literal is copied with this fixed size. Longer ones are split. */
#define CTF_STEP_LITERAL 48
/* The most that a step writes, unless it is a CTF_STEP_OTHER. */
#define CTF_STEP_ROOM (CTF_STEP_LITERAL + DIGITS_ROOM + 8)

enum ctf_step_kind {
	CTF_STEP_LITERAL_ONLY,
	/* Integers in this machine's byte order. */
	CTF_STEP_DECIMAL,
	CTF_STEP_HEX,
	CTF_STEP_SHORT_TEXT, /* plain, and of at most CTF_SHORT_TEXT bytes */
	CTF_STEP_OTHER,
};

#define CTF_SHORT_TEXT 16

/* A literal, then a value. */
struct ctf_step {
	char literal[CTF_STEP_LITERAL];
	uint8_t literal_size;
	uint8_t kind;
	bool with_names;
	bool in_packet;
	uint32_t offset;
	struct extension extension;
	const struct ctf_node *node;
	/* For an array's element, or for each option. */
	const struct ctf_program **parts;
};

struct ctf_program {
	size_t count;
	struct ctf_step steps[];
};
