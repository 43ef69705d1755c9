/* Gives nodes their places in the record. */
#pragma once

#include "formats/ctf/node.h"

/* Scopes that are decoded into one record. Starts zeroed. */
struct ctf_shape {
	uint32_t size;
	uint32_t first_alignment, alignment; /* of the first scope, and the strictest; 0 for none */
	bool is_built;                       /* some scope is not copied */
};

/*
 * Lays out `root`, which may be NULL, after the scopes that the shape has. All fields that depend
 * on it must be linked. False if the record would be larger than CTF_MAX_EVENT.
 */
bool ctf_lay_out(struct ctf_shape *shape, struct ctf_node *root);
