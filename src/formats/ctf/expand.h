/* Turns types into nodes. */
#pragma once

#include "formats/ctf/node.h"

struct ctf_expander {
	struct ctf_schema *schema;
	/* Of the stream and the event at hand; NULL where they have no such scope. */
	struct ctf_node *roots[CTF_SCOPES];
	enum ctf_scope scope;
	size_t position;   /* of their declaration */
	const char *clock; /* CTF 1.8: the one that the stream's times are mapped to; or NULL */
	uint32_t slot_count;
	uint64_t node_count, steps;
};

/* Sets the scope's root, which needs those of the scopes before it. `type` may be NULL. */
struct tl_error *ctf_expand(struct ctf_expander *expander, enum ctf_scope scope,
			    const struct ctf_type *type);

#define ctf_expander_error(expander, ...) \
	ctf_error_at((expander)->schema, (expander)->position, __VA_ARGS__)
