/*
 * The properties of CTF 2's JSON objects. A getter leaves its result alone if the property is
 * absent, and fails if it is of the wrong sort.
 */
#pragma once

#include <json_object.h>
#include <linkhash.h>

#include "formats/ctf/schema.h"

struct ctf2_parser {
	struct ctf_schema *schema;
	size_t position; /* of the fragment */
	struct map aliases;
	bool has_preamble, has_trace;
};

#define ctf2_error(parser, ...) ctf_error_at((parser)->schema, (parser)->position, __VA_ARGS__)

#define ctf2_each_property(entry, object)                                                   \
	for (struct lh_entry *entry = lh_table_head(json_object_get_object(object)); entry; \
	     entry = lh_entry_next(entry))

NEW_ERROR struct tl_error *ctf2_wrong(const struct ctf2_parser *parser, const char *key,
				      const char *wanted);

/*
 * Checks that `object` is one, and has only the properties that are listed, with blanks between
 * them. Those that start with "!" must be there. "*" stands for attributes and extensions.
 */
struct tl_error *ctf2_check(const struct ctf2_parser *parser, json_object *object,
			    const char *properties);

struct tl_error *ctf2_get(const struct ctf2_parser *parser, json_object *object, const char *key,
			  json_type type, json_object **value);
struct tl_error *ctf2_string(const struct ctf2_parser *parser, json_object *object, const char *key,
			     const char **value);
struct tl_error *ctf2_unsigned(const struct ctf2_parser *parser, json_object *object,
			       const char *key, uint64_t *value);
/* The index of the property's value in `words`, which ends with NULL. */
struct tl_error *ctf2_choice(const struct ctf2_parser *parser, json_object *object, const char *key,
			     const char *const *words, unsigned *index);

/* `number` is of json_type_int. */
struct wide ctf2_number(json_object *number);
