#include "formats/ctf/ctf2_json.h"

struct tl_error *ctf2_wrong(const struct ctf2_parser *parser, const char *key, const char *wanted)
{
	return ctf2_error(parser, "in this fragment, '%s' must be %s", key, wanted);
}

static bool is_listed(const char *properties, const char *key)
{
	for (struct span rest = span_of(properties); rest.size;) {
		struct span word = span_split(&rest, ' ');

		span_skip(&word, "!");
		if (span_is(word, "*") ? !strcmp(key, "attributes") || !strcmp(key, "extensions") :
					 span_is(word, key))
			return true;
	}
	return false;
}

struct tl_error *ctf2_check(const struct ctf2_parser *parser, json_object *object,
			    const char *properties)
{
	json_object *attributes = NULL, *extensions = NULL;
	const char *key;

	if (!json_object_is_type(object, json_type_object))
		return ctf2_error(parser,
				  "this fragment has another value where an object belongs");
	ctf2_each_property(entry, object)
	{
		if (!is_listed(properties, lh_entry_k(entry)))
			return ctf2_error(parser, "this fragment has the unknown property '%s'",
					  (const char *)lh_entry_k(entry));
	}
	for (struct span rest = span_of(properties); rest.size;) {
		struct span word = span_split(&rest, ' ');

		if (!span_skip(&word, "!"))
			continue;
		TRY(ctf_intern(parser->schema, word, &key));
		if (!json_object_object_get(object, key))
			return ctf2_error(parser, "this fragment lacks the property '%s'", key);
	}
	TRY(ctf2_get(parser, object, "attributes", json_type_object, &attributes));
	TRY(ctf2_get(parser, object, "extensions", json_type_object, &extensions));
	if (extensions && json_object_object_length(extensions))
		return ctf2_error(parser,
				  "this fragment needs an extension, and none is supported");
	return NULL;
}

struct tl_error *ctf2_get(const struct ctf2_parser *parser, json_object *object, const char *key,
			  json_type type, json_object **value)
{
	json_object *found;

	if (!json_object_object_get_ex(object, key, &found))
		return NULL;
	*value = found;
	if (json_object_is_type(found, type))
		return NULL;
	return ctf2_wrong(parser, key,
			  type == json_type_object ? "an object" :
			  type == json_type_array  ? "an array" :
			  type == json_type_string ? "a string" :
						     "a whole number");
}

struct tl_error *ctf2_string(const struct ctf2_parser *parser, json_object *object, const char *key,
			     const char **value)
{
	json_object *found = NULL;

	TRY(ctf2_get(parser, object, key, json_type_string, &found));
	return found ? ctf_intern(parser->schema, span_of(json_object_get_string(found)), value) :
		       NULL;
}

struct tl_error *ctf2_unsigned(const struct ctf2_parser *parser, json_object *object,
			       const char *key, uint64_t *value)
{
	json_object *found = NULL;

	TRY(ctf2_get(parser, object, key, json_type_int, &found));
	if (found && wide_is_negative(ctf2_number(found)))
		return ctf2_wrong(parser, key, "0 or more");
	*value = found ? json_object_get_uint64(found) : *value;
	return NULL;
}

struct tl_error *ctf2_choice(const struct ctf2_parser *parser, json_object *object, const char *key,
			     const char *const *words, unsigned *index)
{
	const char *word = NULL;

	TRY(ctf2_string(parser, object, key, &word));
	if (!word)
		return NULL;
	for (*index = 0; words[*index]; ++*index) {
		if (!strcmp(word, words[*index]))
			return NULL;
	}
	return ctf2_error(parser, "in this fragment, '%s' cannot be '%s'", key, word);
}

struct wide ctf2_number(json_object *number)
{
	int64_t value = json_object_get_int64(number);

	return value < 0 ? wide_signed(value) : wide_unsigned(json_object_get_uint64(number));
}
