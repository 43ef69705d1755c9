/* The top level: the blocks trace, env, clock, stream and event. */
#include "formats/ctf/tsdl.h"

#include "formats/ctf/tsdl_types.h"
#include "model/clock.h"

#define UUID_TEXT_SIZE 36
#define NEXT_EVENT "\nevent {"

struct version {
	uint64_t major, minor;
};

static struct tl_error *take_uuid(struct tsdl_parser *parser,
				  const struct tsdl_attribute *attribute, uint8_t *uuid)
{
	struct span text = attribute->text;
	bool valid = attribute->kind == TSDL_STRING && text.size == UUID_TEXT_SIZE;

	for (unsigned i = 0; valid && i < CTF_UUID_SIZE; i++) {
		valid = !ctf_uuid_has_dash_before(i) || span_skip(&text, "-");
		unsigned high = digit_value(text.data[0]), low = digit_value(text.data[1]);

		valid &= high < 16 && low < 16;
		uuid[i] = (uint8_t)(high << 4 | low);
		text = span_from(text, 2);
	}
	return valid ? NULL : tsdl_wrong(parser, attribute, "a UUID in quotes");
}

static struct tl_error *take_struct(struct tsdl_parser *parser,
				    const struct tsdl_attribute *attribute,
				    const struct ctf_type **type)
{
	*type = attribute->type;
	if (attribute->kind != TSDL_TYPE || attribute->type->kind != CTF_STRUCT)
		return tsdl_wrong(parser, attribute, "given a structure with ':='");
	return NULL;
}

static struct tl_error *take_trace(struct tsdl_parser *parser,
				   const struct tsdl_attribute *attribute, void *target)
{
	struct ctf_schema *schema = parser->schema;
	struct version *version = target;
	uint8_t uuid[CTF_UUID_SIZE];

	if (span_is(attribute->name, "major"))
		return tsdl_unsigned(parser, attribute, &version->major);
	if (span_is(attribute->name, "minor"))
		return tsdl_unsigned(parser, attribute, &version->minor);
	if (span_is(attribute->name, "byte_order"))
		return tsdl_byte_order(parser, attribute, &schema->order);
	if (span_is(attribute->name, "packet.header"))
		return take_struct(parser, attribute, &schema->packet_header);
	if (!span_is(attribute->name, "uuid"))
		return tsdl_unknown(parser, attribute);
	TRY(take_uuid(parser, attribute, uuid));
	return ctf_set_uuid(schema, uuid);
}

static struct tl_error *parse_trace(struct tsdl_parser *parser, size_t position)
{
	struct ctf_schema *schema = parser->schema;
	struct version version = { UINT64_MAX, UINT64_MAX };

	if (parser->has_trace)
		return ctf_error_at(schema, position, "there is a second trace block");
	parser->has_trace = true;
	TRY(tsdl_block(parser, take_trace, &version));
	if (!schema->order || version.major == UINT64_MAX || version.minor == UINT64_MAX)
		return ctf_error_at(
			schema, position,
			"the trace needs a major, a minor and a byte_order of le or be");
	if (version.major == 1 && version.minor == 8)
		return NULL;
	if (version.major)
		return ctf_error_at(schema, position, "only CTF 1.8 and CTF 2 can be read");
	/* Tracers that came before the specification put their own version here. */
	return ctf_note_slip(
		schema,
		ctf_error_at(schema, position, "the trace's version is not 1.8, but is read so"));
}

static struct tl_error *take_setting(struct tsdl_parser *parser,
				     const struct tsdl_attribute *attribute, void *target)
{
	struct ctf_setting setting = { 0 };
	const char *name;

	(void)target;
	TRY(ctf_intern(parser->schema, attribute->name, &name));
	if (ctf_setting(parser->schema, name))
		return tsdl_wrong(parser, attribute, "given only once");
	TRY(attribute->kind == TSDL_NUMBER ? tsdl_signed(parser, attribute, &setting.number) :
					     tsdl_name(parser, attribute, &setting.text));
	return ctf_add_setting(parser->schema, name, setting);
}

static struct tl_error *take_clock(struct tsdl_parser *parser,
				   const struct tsdl_attribute *attribute, void *target)
{
	struct ctf_clock *clock = target;
	uint8_t uuid[CTF_UUID_SIZE];
	const char *description;
	uint64_t precision;
	bool absolute;

	if (span_is(attribute->name, "name"))
		return tsdl_name(parser, attribute, &clock->id);
	if (span_is(attribute->name, "description"))
		return tsdl_string(parser, attribute, &description);
	if (span_is(attribute->name, "freq"))
		return tsdl_unsigned(parser, attribute, &clock->frequency);
	if (span_is(attribute->name, "precision"))
		return tsdl_unsigned(parser, attribute, &precision);
	if (span_is(attribute->name, "offset_s"))
		return tsdl_signed(parser, attribute, &clock->offset_seconds);
	if (span_is(attribute->name, "offset")) {
		clock->offset_cycles = tsdl_wide_number(attribute);
		return attribute->kind == TSDL_NUMBER ? NULL :
							tsdl_wrong(parser, attribute, "a number");
	}
	if (span_is(attribute->name, "uuid")) {
		TRY(take_uuid(parser, attribute, uuid));
		return tsdl_string(parser, attribute, &clock->identity);
	}
	if (!span_is(attribute->name, "absolute"))
		return tsdl_unknown(parser, attribute);
	TRY(tsdl_boolean(parser, attribute, &absolute));
	clock->origin = absolute ? CTF_EPOCH : NULL;
	return NULL;
}

static struct tl_error *parse_clock(struct tsdl_parser *parser, size_t position)
{
	struct ctf_clock clock = { .frequency = NS_PER_SECOND };

	TRY(tsdl_block(parser, take_clock, &clock));
	if (!(clock.name = clock.id))
		return ctf_error_at(parser->schema, position, "the clock has no name");
	return ctf_add_clock(parser->schema, clock, position);
}

static struct tl_error *take_stream(struct tsdl_parser *parser,
				    const struct tsdl_attribute *attribute, void *target)
{
	struct ctf_stream_type *stream = target;

	if (span_is(attribute->name, "packet.context"))
		return take_struct(parser, attribute, &stream->packet_context);
	if (span_is(attribute->name, "event.header"))
		return take_struct(parser, attribute, &stream->event_header);
	if (span_is(attribute->name, "event.context"))
		return take_struct(parser, attribute, &stream->common_context);
	if (!span_is(attribute->name, "id"))
		return tsdl_unknown(parser, attribute);
	stream->has_id = true;
	return tsdl_unsigned(parser, attribute, &stream->id);
}

static struct tl_error *parse_stream(struct tsdl_parser *parser, size_t position)
{
	struct ctf_stream_type stream = { .position = position };

	TRY(tsdl_block(parser, take_stream, &stream));
	return vector_push(&parser->schema->streams, stream) ? NULL : error_no_memory();
}

static struct tl_error *take_event(struct tsdl_parser *parser,
				   const struct tsdl_attribute *attribute, void *target)
{
	struct ctf_event_type *event = target;
	int64_t level;

	if (span_is(attribute->name, "name"))
		return tsdl_name(parser, attribute, &event->name);
	if (span_is(attribute->name, "id"))
		return tsdl_unsigned(parser, attribute, &event->id);
	if (span_is(attribute->name, "fields"))
		return take_struct(parser, attribute, &event->payload);
	if (span_is(attribute->name, "context"))
		return take_struct(parser, attribute, &event->context);
	if (span_is(attribute->name, "model.emf.uri"))
		return tsdl_string(parser, attribute, &event->emf_uri);
	if (span_is(attribute->name, "stream_id")) {
		event->has_stream_id = true;
		return tsdl_unsigned(parser, attribute, &event->stream_id);
	}
	if (!span_is(attribute->name, "loglevel"))
		return tsdl_unknown(parser, attribute);
	TRY(tsdl_signed(parser, attribute, &level));
	event->log_level = level >= 0 && level < CTF_LOG_LEVELS ? (int)level : CTF_NO_LOG_LEVEL;
	return NULL;
}

static struct tl_error *parse_event(struct tsdl_parser *parser, size_t position)
{
	struct ctf_event_type event = { .log_level = CTF_NO_LOG_LEVEL, .position = position };

	TRY(tsdl_block(parser, take_event, &event));
	return vector_push(&parser->schema->events, event) ? NULL : error_no_memory();
}

static struct tl_error *take_nothing(struct tsdl_parser *parser,
				     const struct tsdl_attribute *attribute, void *target)
{
	(void)parser;
	(void)attribute;
	(void)target;
	return NULL;
}

static struct tl_error *parse_block(struct tsdl_parser *parser)
{
	size_t position = tsdl_position(parser);
	struct lexer *lexer = &parser->lexer;

	if (lexer_accept(lexer, "event"))
		return parse_event(parser, position);
	if (lexer_accept(lexer, "stream"))
		return parse_stream(parser, position);
	if (lexer_accept(lexer, "trace"))
		return parse_trace(parser, position);
	if (lexer_accept(lexer, "clock"))
		return parse_clock(parser, position);
	if (lexer_accept(lexer, "env"))
		return tsdl_block(parser, take_setting, NULL);
	if (lexer_accept(lexer, "callsite"))
		return tsdl_block(parser, take_nothing, NULL);
	return tsdl_expected(parser, "a block or a declaration");
}

static struct tl_error *parse_item(struct tsdl_parser *parser)
{
	parser->nesting = 0;
	parser->in_block = !tsdl_at_declaration(parser);
	if (!parser->in_block)
		return tsdl_declaration(parser, NULL);
	TRY(parse_block(parser));
	return tsdl_expect(parser, ";");
}

static struct tl_error *parse_all(struct tsdl_parser *parser)
{
	struct ctf_schema *schema = parser->schema;

	while (parser->lexer.kind != TOKEN_END) {
		struct span rest = parser->lexer.rest;
		size_t event_count = schema->events.count;
		struct tl_error *error = parse_item(parser);

		if (!error)
			continue;
		schema->events.count = event_count;
		TRY(ctf_tolerate(schema, error));
		const char *next = memmem(rest.data, rest.size, NEXT_EVENT, strlen(NEXT_EVENT));

		parser->lexer =
			lexer_over(span_between(next ? next : span_end(rest), span_end(rest)));
	}
	if (!parser->has_trace)
		return tsdl_error(parser, "there is no trace block");
	if (!schema->streams.count && !vector_push(&schema->streams, (struct ctf_stream_type){ 0 }))
		return error_no_memory();
	return NULL;
}

/* The lexer skips C's block comments, but knows no others. */
static void blank_line_comments(char *text, size_t size)
{
	if (!span_contains((struct span){ text, size }, "//"))
		return;
	for (struct lexer lexer = lexer_over((struct span){ text, size }); lexer.kind != TOKEN_END;
	     lexer_take(&lexer)) {
		if (lexer_at(&lexer, "/") && span_starts(lexer.rest, "/"))
			memset(text + (lexer.token.data - text), ' ',
			       1 + span_split(&lexer.rest, '\n').size);
	}
}

static struct tl_error *check_signature(struct ctf_schema *schema)
{
	struct span text = schema->source;

	if (span_skip(&text, "/* CTF ") &&
	    (!span_skip(&text, "1.8") || (text.size && is_digit(text.data[0]))))
		return ctf_error_at(schema, 0, "only CTF 1.8 and CTF 2 can be read");
	return NULL;
}

struct tl_error *tsdl_parse(struct ctf_schema *schema, char *text)
{
	struct tsdl_scope root = { 0 };
	struct tsdl_parser parser = { schema, .scope = &root };
	size_t size = span_to_nul(schema->source).size;

	TRY(check_signature(schema));
	for (size_t i = size; i < schema->source.size; i++) {
		if (text[i] && !is_space(text[i]))
			return ctf_error_at(schema, size, "the text holds a NUL");
	}
	if (size < schema->source.size)
		TRY(ctf_note_slip(schema, ctf_error_at(schema, size, "NULs follow the text")));
	blank_line_comments(text, size);
	parser.lexer = lexer_over((struct span){ text, size });
	struct tl_error *error = parse_all(&parser);

	tsdl_leave(&parser);
	return error;
}
