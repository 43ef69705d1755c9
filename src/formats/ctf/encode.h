/* From a record to the bytes that a blueprint declares. */
#pragma once

#include "formats/ctf/blueprint.h"

struct ctf_encoder {
	const struct ctf_blueprint *blueprint;
	struct text *out;
	const char *record;
	unsigned spare_bits; /* of the last byte, after the last field */
};

/* Appends a scope, which may be NULL. */
void ctf_encode(struct ctf_encoder *encoder, const struct ctf_node *root);
