/* Records as text in Babeltrace's layout: compiled once, then a copy and a number for each field.
 */
#pragma once

#include "base/text.h"
#include "formats/ctf/node.h"

struct ctf_program;

/* Set `arena`, and zero the rest. */
struct ctf_program_builder {
	struct arena *arena;
	struct text literal; /* append to it whatever is to be printed next */
	VECTOR(struct ctf_step) steps;
	bool in_packet; /* the scopes that are added are of the packet, not of the event */
	bool failed;
};

/* Adds the value of a scope, with or without the names of its fields. */
void ctf_program_add(struct ctf_program_builder *builder, const struct ctf_node *root,
		     bool with_names);
/* Frees the builder. NULL if there is no memory. */
const struct ctf_program *ctf_program_finish(struct ctf_program_builder *builder);
/* For one scope, which may be NULL, with names. */
const struct ctf_program *ctf_program_of_scope(struct arena *arena, const struct ctf_node *root);

void ctf_print(const struct ctf_program *program, const char *packet, const char *record,
	       struct text *out);
/* In quotes and with C's escapes, up to a NUL. */
void ctf_print_string(struct span text, struct text *out);
