/* Gives nodes their places in the record. */
#pragma once

#include "formats/ctf/node.h"

/* Scopes that are decoded into one record. Starts zeroed. */
struct ctf_shape {
	uint32_t size;
	/* The bits of a position that the first scope's alignment clears, and that must be clear.
	 */
	uint32_t padding_mask, strict_mask;
	bool has_scope;
	bool is_built; /* some scope is not copied */
};

/*
 * Lays out `root`, which may be NULL, after the scopes that the shape has. All fields that depend
 * on it must be linked. False if the record would be larger than CTF_MAX_EVENT.
 */
bool ctf_lay_out(struct ctf_shape *shape, struct ctf_node *root);
