#include "formats/ctf/ctf2_types.h"

#define FIXED "!type * !length !byte-order bit-order alignment"
#define INTEGER " preferred-display-base mappings"
#define STATIC "!type * !length"
#define DYNAMIC "!type * !length-field-location"
#define ARRAY " !element-field-class minimum-alignment"

struct field_class {
	const char *name;
	const char *properties;
	enum ctf_kind kind;
	bool is_signed;
};

static const struct field_class field_classes[] = {
	{ "fixed-length-unsigned-integer", FIXED INTEGER " roles", CTF_INTEGER },
	{ "fixed-length-signed-integer", FIXED INTEGER, CTF_INTEGER, true },
	{ "variable-length-unsigned-integer", "!type * roles" INTEGER, CTF_INTEGER },
	{ "variable-length-signed-integer", "!type *" INTEGER, CTF_INTEGER, true },
	{ "fixed-length-bit-array", FIXED, CTF_BITS },
	{ "fixed-length-bit-map", FIXED " !flags", CTF_BITS },
	{ "fixed-length-boolean", FIXED, CTF_BOOLEAN },
	{ "fixed-length-floating-point-number", FIXED, CTF_REAL },
	{ "null-terminated-string", "!type * encoding", CTF_STRING },
	{ "static-length-string", STATIC " encoding", CTF_TEXT },
	{ "dynamic-length-string", DYNAMIC " encoding", CTF_TEXT },
	{ "static-length-blob", STATIC " media-type roles", CTF_ARRAY },
	{ "dynamic-length-blob", DYNAMIC " media-type", CTF_ARRAY },
	{ "static-length-array", STATIC ARRAY, CTF_ARRAY },
	{ "dynamic-length-array", DYNAMIC ARRAY, CTF_ARRAY },
	{ "structure", "!type * member-classes minimum-alignment", CTF_STRUCT },
	{ "variant", "!type * !options !selector-field-location", CTF_VARIANT },
	{ "optional", "!type * !field-class !selector-field-location selector-field-ranges",
	  CTF_OPTIONAL },
};

/* Appends a copy of `model` for each pair in `set`. */
static struct tl_error *read_ranges(struct ctf2_parser *parser, json_object *set, bool is_signed,
				    struct ctf_range model, ctf_range_vector *ranges)
{
	const char *key = model.label ? model.label : "selector-field-ranges";

	if (!json_object_is_type(set, json_type_array) || !json_object_array_length(set))
		return ctf2_wrong(parser, key, "an array of ranges");
	for (size_t i = 0; i < json_object_array_length(set); i++) {
		json_object *pair = json_object_array_get_idx(set, i);
		bool is_pair = json_object_is_type(pair, json_type_array) &&
			       json_object_array_length(pair) == 2;
		json_object *low = is_pair ? json_object_array_get_idx(pair, 0) : NULL;
		json_object *high = is_pair ? json_object_array_get_idx(pair, 1) : NULL;

		if (!json_object_is_type(low, json_type_int) ||
		    !json_object_is_type(high, json_type_int) ||
		    wide_is_less(ctf2_number(high), ctf2_number(low)) ||
		    (!is_signed && wide_is_negative(ctf2_number(low))))
			return ctf2_wrong(parser, key, "rising pairs of values of its field");
		model.low = ctf2_number(low).low;
		model.high = ctf2_number(high).low;
		if (!vector_push(ranges, model))
			return error_no_memory();
	}
	return NULL;
}

static struct tl_error *read_labels(struct ctf2_parser *parser, json_object *object,
				    struct ctf_type *type)
{
	CLEANUP(ctf_ranges_free) ctf_range_vector ranges = { 0 };
	const char *key = type->kind == CTF_BITS ? "flags" : "mappings";
	json_object *labels = NULL;

	TRY(ctf2_get(parser, object, key, json_type_object, &labels));
	if (!labels)
		return NULL;
	ctf2_each_property(entry, labels)
	{
		struct ctf_range model = { 0 };

		TRY(ctf_intern(parser->schema, span_of(lh_entry_k(entry)), &model.label));
		TRY(read_ranges(parser, lh_entry_v(entry), type->is_signed, model, &ranges));
	}
	bool fits = ranges.count;

	vector_each(range, &ranges) {
		if (type->is_signed && (int64_t)range->high < (int64_t)range->low)
			return ctf2_wrong(parser, range->label,
					  "rising pairs of values of its field");
		fits &= range->high < type->bits;
	}
	if (type->kind == CTF_BITS && !fits)
		return ctf2_wrong(parser, key, "ranges of the bits that its field has");
	return ctf_keep_ranges(parser->schema, &ranges, &type->ranges);
}

static struct tl_error *read_roles(struct ctf2_parser *parser, json_object *object,
				   struct ctf_type *type)
{
	json_object *roles = NULL;

	TRY(ctf2_get(parser, object, "roles", json_type_array, &roles));
	for (size_t i = 0; roles && i < json_object_array_length(roles); i++) {
		const char *role = json_object_get_string(json_object_array_get_idx(roles, i));
		uint32_t meanings = 0;

		for (unsigned meaning = 0; role && meaning < CTF_MEANINGS; meaning++) {
			if (ctf_meaning_names[meaning].role &&
			    !strcmp(role, ctf_meaning_names[meaning].role))
				meanings |= CTF_MEANS(meaning);
		}
		bool is_uuid = meanings == CTF_MEANS(CTF_UUID);

		if (!meanings || is_uuid != (type->kind == CTF_ARRAY) ||
		    (is_uuid && (type->length != CTF_UUID_SIZE || !parser->schema->has_uuid)))
			return ctf2_wrong(parser, "roles", "roles that its field can have");
		type->meanings |= meanings;
	}
	return NULL;
}

static struct tl_error *read_alignment(struct ctf2_parser *parser, json_object *object,
				       const char *key, struct ctf_type *type)
{
	uint64_t alignment = type->alignment;

	TRY(ctf2_unsigned(parser, object, key, &alignment));
	if (!is_power_of_two(alignment) || alignment > CTF_MAX_ALIGNMENT)
		return ctf2_wrong(parser, key, "a power of two, at most 2^20");
	type->alignment = (uint32_t)alignment;
	return NULL;
}

static struct tl_error *read_number(struct ctf2_parser *parser, json_object *object,
				    struct ctf_type *type)
{
	static const char *const byte_orders[] = { "little-endian", "big-endian", NULL };
	static const char *const bit_orders[] = { "first-to-last", "last-to-first", NULL };
	bool is_fixed = json_object_object_get(object, "length");
	unsigned byte_order = 0;
	uint64_t base = 10;

	TRY(ctf2_choice(parser, object, "byte-order", byte_orders, &byte_order));
	unsigned bit_order = byte_order;

	TRY(ctf2_choice(parser, object, "bit-order", bit_orders, &bit_order));
	TRY(ctf2_unsigned(parser, object, "preferred-display-base", &base));
	if (base != 2 && base != 8 && base != 10 && base != 16)
		return ctf2_wrong(parser, "preferred-display-base", "2, 8, 10 or 16");
	if (is_fixed && (!type->length || type->length > 64))
		return ctf2_wrong(parser, "length", "1 to 64 bits");
	if (type->kind == CTF_REAL && type->length != 32 && type->length != 64)
		return ctf2_wrong(parser, "length", "32 or 64 bits for a real number");
	type->order = byte_order ? CTF_BIG_ENDIAN : CTF_LITTLE_ENDIAN;
	type->is_reversed = bit_order != byte_order;
	type->base = (uint8_t)base;
	type->bits = (uint8_t)type->length;
	type->alignment = is_fixed ? 1 : 8;
	TRY(read_alignment(parser, object, "alignment", type));
	return read_labels(parser, object, type);
}

static struct tl_error *read_text(struct ctf2_parser *parser, json_object *object,
				  struct ctf_type *type)
{
	static const char *const encodings[] = { "utf-8",    "utf-16be", "utf-16le",
						 "utf-32be", "utf-32le", NULL };
	unsigned encoding = 0;

	TRY(ctf2_choice(parser, object, "encoding", encodings, &encoding));
	type->unit = (uint8_t)(1 << (encoding + 1) / 2);
	type->order = encoding % 2 ? CTF_BIG_ENDIAN : CTF_LITTLE_ENDIAN;
	type->alignment = 8;
	return NULL;
}

const char *const ctf2_scope_names[CTF_SCOPES + 1] = {
	"packet-header",
	"packet-context",
	"event-record-header",
	"event-record-common-context",
	"event-record-specific-context",
	"event-record-payload",
};

static struct tl_error *read_location(struct ctf2_parser *parser, json_object *object,
				      const char *key, struct ctf_type *type)
{
	CLEANUP(ctf_path_free) string_vector path = { 0 };
	json_object *location = NULL, *names = NULL;
	unsigned origin = CTF_SCOPES;

	TRY(ctf2_get(parser, object, key, json_type_object, &location));
	if (!location)
		return NULL;
	TRY(ctf2_check(parser, location, "origin !path"));
	TRY(ctf2_choice(parser, location, "origin", ctf2_scope_names, &origin));
	TRY(ctf2_get(parser, location, "path", json_type_array, &names));
	for (size_t i = 0; i < json_object_array_length(names); i++) {
		json_object *item = json_object_array_get_idx(names, i);
		const char *name = NULL;

		if (item && !json_object_is_type(item, json_type_string))
			return ctf2_wrong(parser, "path", "an array of names and nulls");
		if (item)
			TRY(ctf_intern(parser->schema, span_of(json_object_get_string(item)),
				       &name));
		/* Going into a member and out again leads nowhere. */
		if (!name && path.count && *vector_last(&path))
			path.count--;
		else if (!vector_push(&path, name))
			return error_no_memory();
	}
	if (!path.count || !json_object_array_get_idx(names, json_object_array_length(names) - 1))
		return ctf2_wrong(parser, "path", "an array that ends with a name");
	return ctf_keep_location(parser->schema,
				 (struct ctf_location){ origin, .position = parser->position },
				 &path, &type->location);
}

/* A member of a structure, an option of a variant, or an optional's content. */
static struct tl_error *read_member(struct ctf2_parser *parser, json_object *object,
				    ctf_member_vector *members, ctf_range_vector *ranges)
{
	json_object *set = json_object_object_get(object, "selector-field-ranges");
	struct ctf_range choice = { .option = (uint32_t)members->count };
	struct ctf_member member = { 0 };

	TRY(ctf2_string(parser, object, "name", &member.name));
	TRY(ctf2_type(parser, object, "field-class", &member.type));
	if (set)
		TRY(read_ranges(parser, set, true, choice, ranges));
	return vector_push(members, member) ? NULL : error_no_memory();
}

static struct tl_error *check_names(struct ctf2_parser *parser, const ctf_member_vector *members)
{
	CLEANUP(map_free) struct map seen = { 0 };

	vector_each(member, members) {
		if (member->name && map_get(&seen, (uintptr_t)member->name))
			return ctf2_error(parser, "this fragment declares '%s' twice",
					  member->name);
		if (!map_put(&seen, (uintptr_t)member->name, member))
			return error_no_memory();
	}
	return NULL;
}

static struct tl_error *read_compound(struct ctf2_parser *parser, json_object *object,
				      struct ctf_type *type)
{
	CLEANUP(ctf_members_free) ctf_member_vector members = { 0 };
	CLEANUP(ctf_ranges_free) ctf_range_vector ranges = { 0 };
	bool is_variant = type->kind == CTF_VARIANT;
	json_object *list = NULL;

	if (type->kind == CTF_OPTIONAL)
		TRY(read_member(parser, object, &members, &ranges));
	TRY(ctf2_get(parser, object, is_variant ? "options" : "member-classes", json_type_array,
		     &list));
	for (size_t i = 0; list && i < json_object_array_length(list); i++) {
		json_object *item = json_object_array_get_idx(list, i);

		TRY(ctf2_check(parser, item,
			       is_variant ? "* name !field-class !selector-field-ranges" :
					    "* !name !field-class"));
		TRY(read_member(parser, item, &members, &ranges));
	}
	if (is_variant && !members.count)
		return ctf2_wrong(parser, "options", "an array that is not empty");
	TRY(check_names(parser, &members));
	TRY(ctf_keep_ranges(parser->schema, &ranges, &type->ranges));
	return ctf_keep_members(parser->schema, members.items, members.count, type);
}

static struct tl_error *read_array(struct ctf2_parser *parser, json_object *object,
				   struct ctf_type *type)
{
	struct ctf_member element = { 0 };
	const char *media_type;

	TRY(ctf2_string(parser, object, "media-type", &media_type));
	TRY(ctf2_type(parser, object, "element-field-class", &element.type));
	return element.type ? ctf_keep_members(parser->schema, &element, 1, type) :
			      ctf_make_blob(parser->schema, type);
}

static struct tl_error *read_class(struct ctf2_parser *parser, json_object *object,
				   const struct field_class *class, const struct ctf_type **result)
{
	struct ctf_type type = { class->kind, .alignment = 1, .is_signed = class->is_signed };

	TRY(ctf2_check(parser, object, class->properties));
	TRY(ctf2_unsigned(parser, object, "length", &type.length));
	TRY(read_alignment(parser, object, "minimum-alignment", &type));
	TRY(read_location(parser, object, "length-field-location", &type));
	TRY(read_location(parser, object, "selector-field-location", &type));
	TRY(read_roles(parser, object, &type));
	if (ctf_is_number(type.kind))
		TRY(read_number(parser, object, &type));
	else if (type.kind == CTF_STRING || type.kind == CTF_TEXT)
		TRY(read_text(parser, object, &type));
	else
		TRY((type.kind == CTF_ARRAY ? read_array : read_compound)(parser, object, &type));
	return ctf_keep_type(parser->schema, type, result);
}

struct tl_error *ctf2_type(struct ctf2_parser *parser, json_object *object, const char *key,
			   const struct ctf_type **type)
{
	json_object *class = json_object_object_get(object, key);
	const char *name = "";

	if (json_object_is_type(class, json_type_string)) {
		TRY(ctf2_string(parser, object, key, &name));
		*type = map_get(&parser->aliases, (uintptr_t)name);
		return *type ? NULL : ctf2_error(parser, "the alias '%s' is not declared", name);
	}
	TRY(ctf2_get(parser, object, key, json_type_object, &class));
	if (!class)
		return NULL;
	TRY(ctf2_string(parser, class, "type", &name));
	array_each(known, field_classes) {
		if (!strcmp(name, known->name))
			return read_class(parser, class, known, type);
	}
	return ctf2_error(parser, "this fragment has a field class of the unknown type '%s'", name);
}
