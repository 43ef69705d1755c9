/* The field classes of CTF 2. */
#pragma once

#include "formats/ctf/ctf2_json.h"

/* The field class, or the alias, in the property `key`. Leaves `*type` alone if there is none. */
struct tl_error *ctf2_type(struct ctf2_parser *parser, json_object *object, const char *key,
			   const struct ctf_type **type);

/* By enum ctf_scope, and then NULL. */
extern const char *const ctf2_scope_names[CTF_SCOPES + 1];
