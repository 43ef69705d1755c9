#include "formats/ctf/tsdl_types.h"

#include "formats/ctf/tsdl_scalars.h"

#define LONGEST_TYPE_NAME 256

/* Added to an interned name, whose low bits are zero. */
enum namespace {
	NAMES_ALIAS,
	NAMES_STRUCT,
	NAMES_VARIANT,
	NAMES_ENUM,
	NAMES_MEMBER,
	NAMES_OPTION
};

/* The first are C's, and may be part of an alias such as "unsigned long". */
static const char *const keywords[] = {
	"char",     "const",    "double", "float", "int",       "long",           "short",
	"signed",   "unsigned", "void",   "_Bool", "_Complex",  "_Imaginary",     "align",
	"callsite", "clock",    "enum",   "env",   "event",     "floating_point", "integer",
	"stream",   "string",   "struct", "trace", "typealias", "typedef",        "variant",
};

#define C_KEYWORDS 13

static const struct {
	const char *prefix;
	enum ctf_scope scope;
} origins[] = {
	{ "trace.packet.header.", CTF_PACKET_HEADER },
	{ "stream.packet.context.", CTF_PACKET_CONTEXT },
	{ "stream.event.header.", CTF_EVENT_HEADER },
	{ "stream.event.context.", CTF_COMMON_CONTEXT },
	{ "event.context.", CTF_SPECIFIC_CONTEXT },
	{ "event.fields.", CTF_PAYLOAD },
};

static struct tl_error *parse_specifier(struct tsdl_parser *parser, bool name_follows,
					const struct ctf_type **type);

static bool is_keyword(struct span word, size_t first)
{
	for (size_t i = first; i < ARRAY_SIZE(keywords); i++) {
		if (word.data[0] == keywords[i][0] && span_is(word, keywords[i]))
			return true;
	}
	return false;
}

bool tsdl_is_identifier(const char *name)
{
	const char *end = name;

	while (is_word(*end))
		end++;
	return *name && !*end && !is_digit(*name) && !is_keyword(span_of(name), 0);
}

static const struct ctf_type *look_up(const struct tsdl_parser *parser, enum namespace space,
				      const char *name)
{
	const struct ctf_type *type = NULL;

	for (const struct tsdl_scope *scope = parser->scope; scope && !type; scope = scope->outer)
		type = map_get(&scope->names, (uintptr_t)name + space);
	return type;
}

static struct tl_error *find_type(const struct tsdl_parser *parser, enum namespace space,
				  const char *name, const struct ctf_type **type)
{
	*type = look_up(parser, space, name);
	return *type ? NULL : tsdl_error(parser, "the type '%s' is not declared", name);
}

static struct tl_error *declare(struct tsdl_parser *parser, enum namespace space, const char *name,
				const struct ctf_type *type)
{
	struct map *names = &parser->scope->names;

	if (map_get(names, (uintptr_t)name + space))
		return tsdl_error(parser, "'%s' is declared twice", name);
	return map_put(names, (uintptr_t)name + space, type) ? NULL : error_no_memory();
}

static struct tl_error *parse_identifier(struct tsdl_parser *parser, const char **name)
{
	if (parser->lexer.kind != TOKEN_NAME || is_keyword(parser->lexer.token, 0))
		return tsdl_expected(parser, "a name that is no keyword");
	return ctf_intern(parser->schema, lexer_take(&parser->lexer), name);
}

static bool at_tagged(const struct lexer *lexer)
{
	return lexer_at(lexer, "struct") || lexer_at(lexer, "variant") || lexer_at(lexer, "enum");
}

/* As "struct page *", which can only be an alias. */
static bool at_tagged_pointer(struct lexer lexer)
{
	if (!at_tagged(&lexer))
		return false;
	lexer_take(&lexer);
	if (lexer.kind != TOKEN_NAME)
		return false;
	lexer_take(&lexer);
	return lexer_at(&lexer, "*");
}

/* One word or several, such as "unsigned long". With `name_follows`, the last word is left. */
static struct tl_error *parse_alias(struct tsdl_parser *parser, bool name_follows,
				    const char **alias)
{
	char words[LONGEST_TYPE_NAME];
	size_t size = 0;

	while (parser->lexer.kind == TOKEN_NAME || (size && lexer_at(&parser->lexer, "*"))) {
		struct lexer next = parser->lexer;
		struct span word = lexer_take(&next);

		if (size && name_follows && next.kind != TOKEN_NAME && !lexer_at(&next, "*"))
			break;
		if ((is_keyword(word, C_KEYWORDS) && !at_tagged_pointer(parser->lexer)) ||
		    word.size >= sizeof(words) - size)
			return tsdl_expected(parser, "the name of a type");
		memcpy(words + size, word.data, word.size);
		size += word.size;
		words[size++] = ' ';
		parser->lexer = next;
	}
	if (!size)
		return tsdl_expected(parser, "a type");
	return ctf_intern(parser->schema, (struct span){ words, size - 1 }, alias);
}

/* Checks now what can be known now, as a type that is never used is never compiled. */
static struct tl_error *make_location(struct tsdl_parser *parser,
				      const struct tsdl_attribute *value, struct ctf_type *type)
{
	CLEANUP(ctf_path_free) string_vector path = { 0 };
	struct ctf_location location = { CTF_SCOPES,
					 .position = tsdl_position_of(parser, value->name) };
	struct span words = value->text;

	array_each(origin, origins) {
		if (location.origin == CTF_SCOPES && span_skip(&words, origin->prefix))
			location.origin = origin->scope;
	}
	do {
		if (!vector_push(&path, NULL))
			return error_no_memory();
		TRY(ctf_intern(parser->schema, span_trim(span_split(&words, '.')),
			       vector_last(&path)));
	} while (words.size);
	if (location.origin == CTF_SCOPES) {
		const struct ctf_type *seen = look_up(parser, NAMES_MEMBER, path.items[0]);

		if (!seen && !parser->in_block)
			return tsdl_wrong(parser, value, "a field that is declared before");
		if (seen && path.count == 1 && seen->kind != CTF_INTEGER &&
		    seen->kind != CTF_VARIANT)
			return tsdl_wrong(parser, value, "an integer or an enumeration");
		location.seen = seen;
	}
	return ctf_keep_location(parser->schema, location, &path, &type->location);
}

static struct tl_error *parse_length(struct tsdl_parser *parser, struct ctf_type *array)
{
	struct tsdl_attribute value = { parser->lexer.token };
	const char *name;

	TRY(tsdl_value(parser, &value));
	if (value.kind != TSDL_WORDS)
		return tsdl_unsigned(parser, &value, &array->length);
	if (!span_skip(&value.text, "env."))
		return make_location(parser, &value, array);
	TRY(ctf_intern(parser->schema, value.text, &name));
	const struct ctf_setting *setting = ctf_setting(parser->schema, name);

	if (!setting || setting->text || setting->number < 0)
		return tsdl_error(parser, "the environment has no length '%s'", name);
	array->length = (uint64_t)setting->number;
	return NULL;
}

/* Wraps `*type` in an array for each "[...]" that comes next. The first is the outermost. */
static struct tl_error *parse_dimensions(struct tsdl_parser *parser, unsigned depth,
					 const struct ctf_type **type)
{
	struct ctf_type array = { CTF_ARRAY, .alignment = 1 };

	if (!lexer_accept(&parser->lexer, "["))
		return NULL;
	if (depth > CTF_MAX_NESTING)
		return tsdl_error(parser, "types nest more than %d deep", CTF_MAX_NESTING);
	TRY(parse_length(parser, &array));
	TRY(tsdl_expect(parser, "]"));
	TRY(parse_dimensions(parser, depth + 1, type));
	const struct ctf_type *element = *type;

	if (element && element->kind == CTF_INTEGER && element->unit && element->bits == 8 &&
	    element->alignment == 8) {
		array.kind = CTF_TEXT;
		array.alignment = 8;
		array.unit = 1;
	} else {
		TRY(ctf_keep_members(parser->schema, &(struct ctf_member){ NULL, element }, 1,
				     &array));
	}
	return ctf_keep_type(parser->schema, array, type);
}

static struct tl_error *parse_members(struct tsdl_parser *parser, struct ctf_type *type)
{
	CLEANUP(ctf_members_free) ctf_member_vector members = { 0 };
	struct tsdl_scope scope;
	struct tl_error *error = tsdl_enter(parser, &scope);

	scope.is_variant = type->kind == CTF_VARIANT;
	while (!error && !lexer_accept(&parser->lexer, "}"))
		error = tsdl_declaration(parser, &members);
	tsdl_leave(parser);
	return error ? error : ctf_keep_members(parser->schema, members.items, members.count, type);
}

/* Raises the structure's alignment, if "align(...)" comes next. */
static struct tl_error *parse_align(struct tsdl_parser *parser, struct ctf_type *type)
{
	struct tsdl_attribute value = { parser->lexer.token };
	uint32_t alignment;

	if (!lexer_accept(&parser->lexer, "align"))
		return NULL;
	TRY(tsdl_expect(parser, "("));
	TRY(tsdl_value(parser, &value));
	TRY(tsdl_alignment(parser, &value, &alignment));
	type->alignment = MAX(type->alignment, alignment);
	return tsdl_expect(parser, ")");
}

static struct tl_error *parse_struct(struct tsdl_parser *parser, struct ctf_type *type)
{
	*type = (struct ctf_type){ CTF_STRUCT, .alignment = 1 };
	TRY(parse_members(parser, type));
	for (size_t i = 0; i < type->member_count; i++)
		type->alignment = MAX(type->alignment, type->members[i].type->container_bits);
	return parse_align(parser, type);
}

/* The use of a structure or an enumeration that was declared before. */
static struct tl_error *parse_reference(struct tsdl_parser *parser, enum namespace space,
					const char *name, const struct ctf_type **type)
{
	TRY(find_type(parser, space, name, type));
	if (!*type || space != NAMES_STRUCT || !lexer_at(&parser->lexer, "align"))
		return NULL;
	struct ctf_type aligned = **type;

	TRY(parse_align(parser, &aligned));
	return ctf_keep_type(parser->schema, aligned, type);
}

static bool labels_an_option(const struct ctf_type *tag, const struct ctf_type *variant)
{
	/* A longer search is left to the compiler, which limits its work. */
	if (tag->kind == CTF_VARIANT || tag->ranges.count * variant->member_count > CTF_MAX_NESTING)
		return true;
	vector_each(range, &tag->ranges) {
		for (size_t i = 0; i < variant->member_count; i++) {
			if (ctf_label_names(range->label, variant->members[i].name))
				return true;
		}
	}
	return false;
}

static struct tl_error *check_variant(struct tsdl_parser *parser, struct ctf_member member)
{
	const struct ctf_location *tag = member.type->location;

	if (!tag)
		return tsdl_error(parser, "the variant '%s' has no tag", member.name);
	if (tag->seen && tag->length == 1 && !labels_an_option(tag->seen, member.type))
		return ctf_error_at(parser->schema, tag->position,
				    "the tag must be an enumeration whose labels name the options");
	return NULL;
}

/* Sets `*defines` if a body follows; else `name` is that of an earlier variant. */
static struct tl_error *parse_variant(struct tsdl_parser *parser, const char *name,
				      struct ctf_type *type, bool *defines)
{
	const struct ctf_type *earlier;

	*type = (struct ctf_type){ CTF_VARIANT, .alignment = 1 };
	bool has_tag = lexer_accept(&parser->lexer, "<");
	struct tsdl_attribute tag = { parser->lexer.token };

	if (has_tag) {
		if (parser->lexer.kind != TOKEN_NAME)
			return tsdl_expected(parser, "the name of a field");
		TRY(tsdl_value(parser, &tag));
		TRY(make_location(parser, &tag, type));
		TRY(tsdl_expect(parser, ">"));
	}
	if ((*defines = !name || lexer_at(&parser->lexer, "{"))) {
		TRY(parse_members(parser, type));
	} else {
		TRY(find_type(parser, NAMES_VARIANT, name, &earlier));
		type->members = earlier->members;
		type->member_count = earlier->member_count;
		type->location = has_tag ? type->location : earlier->location;
	}
	return NULL;
}

static struct tl_error *parse_enum(struct tsdl_parser *parser, struct ctf_type *type)
{
	const struct ctf_type *integer = NULL;
	const char *name;

	if (lexer_accept(&parser->lexer, ":")) {
		TRY(parse_specifier(parser, false, &integer));
	} else {
		TRY(ctf_intern(parser->schema, SPAN("int"), &name));
		TRY(find_type(parser, NAMES_ALIAS, name, &integer));
	}
	if (!integer || integer->kind != CTF_INTEGER || integer->ranges.count)
		return tsdl_error(parser, "an enumeration needs an integer type");
	*type = *integer;
	type->unit = 0;
	return tsdl_labels(parser, type);
}

/* What follows "struct", "variant" or "enum". */
static struct tl_error *parse_tagged(struct tsdl_parser *parser, enum namespace space,
				     const struct ctf_type **type)
{
	const char *name = NULL;
	struct ctf_type model = { 0 };
	bool defines = true;

	if (parser->lexer.kind == TOKEN_NAME)
		TRY(parse_identifier(parser, &name));
	if (space == NAMES_VARIANT)
		TRY(parse_variant(parser, name, &model, &defines));
	else if (name && !lexer_at(&parser->lexer, "{") &&
		 (!lexer_at(&parser->lexer, ":") || span_starts(parser->lexer.rest, "=")))
		return parse_reference(parser, space, name, type);
	else
		TRY(space == NAMES_ENUM ? parse_enum(parser, &model) :
					  parse_struct(parser, &model));
	TRY(ctf_keep_type(parser->schema, model, type));
	return name && defines ? declare(parser, space, name, *type) : NULL;
}

/* A leading "const" means nothing, unless an alias has it in its name. */
static struct tl_error *parse_aliased(struct tsdl_parser *parser, bool name_follows,
				      const struct ctf_type **type)
{
	struct lexer start = parser->lexer;
	const char *alias = NULL;
	struct tl_error *error = parse_alias(parser, name_follows, &alias);

	if (!lexer_accept(&start, "const") || (!error && look_up(parser, NAMES_ALIAS, alias)))
		return error ? error : find_type(parser, NAMES_ALIAS, alias, type);
	error_free(error);
	parser->lexer = start;
	return parse_specifier(parser, name_follows, type);
}

static struct tl_error *parse_any_specifier(struct tsdl_parser *parser, bool name_follows,
					    const struct ctf_type **type)
{
	struct lexer *lexer = &parser->lexer;
	struct ctf_type model;

	if (at_tagged_pointer(*lexer))
		return parse_aliased(parser, name_follows, type);
	if (lexer_accept(lexer, "struct"))
		return parse_tagged(parser, NAMES_STRUCT, type);
	if (lexer_accept(lexer, "variant"))
		return parse_tagged(parser, NAMES_VARIANT, type);
	if (lexer_accept(lexer, "enum"))
		return parse_tagged(parser, NAMES_ENUM, type);
	if (lexer_accept(lexer, "integer")) {
		TRY(tsdl_integer(parser, &model));
	} else if (lexer_accept(lexer, "floating_point")) {
		TRY(tsdl_real(parser, &model));
	} else if (lexer_accept(lexer, "string")) {
		TRY(tsdl_text(parser, &model));
	} else {
		return parse_aliased(parser, name_follows, type);
	}
	return ctf_keep_type(parser->schema, model, type);
}

static struct tl_error *parse_specifier(struct tsdl_parser *parser, bool name_follows,
					const struct ctf_type **type)
{
	if (++parser->nesting > CTF_MAX_NESTING)
		return tsdl_error(parser, "types nest more than %d deep", CTF_MAX_NESTING);
	TRY(parse_any_specifier(parser, name_follows, type));
	parser->nesting--;
	return NULL;
}

struct tl_error *tsdl_type(struct tsdl_parser *parser, const struct ctf_type **type)
{
	TRY(parse_specifier(parser, false, type));
	return parse_dimensions(parser, 1, type);
}

static struct tl_error *parse_typealias(struct tsdl_parser *parser)
{
	const struct ctf_type *type = NULL;
	const char *alias = NULL;

	TRY(tsdl_type(parser, &type));
	TRY(tsdl_expect(parser, ":"));
	TRY(tsdl_expect(parser, "="));
	TRY(parse_alias(parser, false, &alias));
	TRY(declare(parser, NAMES_ALIAS, alias, type));
	return tsdl_expect(parser, ";");
}

/* Makes `*type` a bit field of C's. */
static struct tl_error *parse_width(struct tsdl_parser *parser, const struct ctf_type **type)
{
	struct tsdl_attribute value = { parser->lexer.token };
	struct ctf_type field = **type;
	uint64_t width;

	TRY(tsdl_value(parser, &value));
	TRY(tsdl_unsigned(parser, &value, &width));
	if (field.kind != CTF_INTEGER || field.alignment != field.bits || !width ||
	    width > field.bits)
		return tsdl_wrong(parser, &value,
				  "a count of the bits of an integer that is aligned on its size");
	field.container_bits = field.bits;
	field.bits = (uint8_t)width;
	field.alignment = 1;
	return ctf_keep_type(parser->schema, field, type);
}

/* The names after a type: new members, or without `members`, aliases. */
static struct tl_error *parse_declarators(struct tsdl_parser *parser, const struct ctf_type *type,
					  ctf_member_vector *members)
{
	enum namespace space = !members                  ? NAMES_ALIAS :
			       parser->scope->is_variant ? NAMES_OPTION :
							   NAMES_MEMBER;

	do {
		struct ctf_member member = { NULL, type };

		TRY(parse_identifier(parser, &member.name));
		TRY(parse_dimensions(parser, 1, &member.type));
		if (space == NAMES_MEMBER && lexer_accept(&parser->lexer, ":"))
			TRY(parse_width(parser, &member.type));
		TRY(declare(parser, space, member.name, member.type));
		if (members && member.type->kind == CTF_VARIANT)
			TRY(check_variant(parser, member));
		if (members && !vector_push(members, member))
			return error_no_memory();
	} while (lexer_accept(&parser->lexer, ","));
	return tsdl_expect(parser, ";");
}

bool tsdl_at_declaration(const struct tsdl_parser *parser)
{
	return lexer_at(&parser->lexer, "typealias") || lexer_at(&parser->lexer, "typedef") ||
	       at_tagged(&parser->lexer);
}

struct tl_error *tsdl_declaration(struct tsdl_parser *parser, ctf_member_vector *members)
{
	const struct ctf_type *type = NULL;

	if (lexer_accept(&parser->lexer, "typealias"))
		return parse_typealias(parser);
	bool is_typedef = lexer_accept(&parser->lexer, "typedef");
	bool may_stand_alone = !is_typedef && at_tagged(&parser->lexer);

	TRY(parse_specifier(parser, true, &type));
	if (is_typedef)
		return parse_declarators(parser, type, NULL);
	/* The grammar lets several types share one semicolon. */
	if (may_stand_alone && (lexer_accept(&parser->lexer, ";") || at_tagged(&parser->lexer)))
		return NULL;
	return members ? parse_declarators(parser, type, members) : tsdl_missing(parser, ";");
}
