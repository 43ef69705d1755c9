#include "formats/ctf/ctf2.h"

#include <json_tokener.h>

#include "formats/ctf/ctf2_types.h"
#include "formats/ctf/metadata.h"

#define NAMED "!type * namespace name uid"
/* A structure takes an object, an array and an object for each level. */
#define MAX_JSON_DEPTH (3 * CTF_MAX_NESTING + 8)

static struct tl_error *read_scope(struct ctf2_parser *parser, json_object *fragment,
				   const char *key, const struct ctf_type **type)
{
	TRY(ctf2_type(parser, fragment, key, type));
	return *type && (*type)->kind != CTF_STRUCT ? ctf2_wrong(parser, key, "a structure") : NULL;
}

/* Namespace, name and uid as one string, if the object has the last two. */
static struct tl_error *read_identity(struct ctf2_parser *parser, json_object *object,
				      const char **identity)
{
	const char *space = "", *name = NULL, *uid = NULL;

	TRY(ctf2_string(parser, object, "namespace", &space));
	TRY(ctf2_string(parser, object, "name", &name));
	TRY(ctf2_string(parser, object, "uid", &uid));
	if (!name || !uid)
		return NULL;
	*identity = arena_printf(&parser->schema->arena, "%s\n%s\n%s", space, name, uid);
	return *identity ? NULL : error_no_memory();
}

static struct tl_error *read_preamble(struct ctf2_parser *parser, json_object *fragment)
{
	uint8_t uuid[CTF_UUID_SIZE];
	json_object *bytes = NULL;
	uint64_t version = 0;

	TRY(ctf2_unsigned(parser, fragment, "version", &version));
	if (version != 2)
		return ctf2_wrong(parser, "version", "2");
	TRY(ctf2_get(parser, fragment, "uuid", json_type_array, &bytes));
	if (!bytes)
		return NULL;
	for (size_t i = 0; i < CTF_UUID_SIZE; i++) {
		json_object *byte = json_object_array_get_idx(bytes, i);

		if (json_object_array_length(bytes) != CTF_UUID_SIZE ||
		    !json_object_is_type(byte, json_type_int) || ctf2_number(byte).high ||
		    ctf2_number(byte).low > 255)
			return ctf2_wrong(parser, "uuid", "an array of 16 bytes");
		uuid[i] = (uint8_t)ctf2_number(byte).low;
	}
	return ctf_set_uuid(parser->schema, uuid);
}

static struct tl_error *read_alias(struct ctf2_parser *parser, json_object *fragment)
{
	const struct ctf_type *type = NULL;
	const char *name = "";

	TRY(ctf2_string(parser, fragment, "name", &name));
	TRY(ctf2_type(parser, fragment, "field-class", &type));
	if (map_get(&parser->aliases, (uintptr_t)name))
		return ctf2_error(parser, "the alias '%s' is declared twice", name);
	return map_put(&parser->aliases, (uintptr_t)name, type) ? NULL : error_no_memory();
}

static struct tl_error *read_environment(struct ctf2_parser *parser, json_object *environment)
{
	ctf2_each_property(entry, environment)
	{
		struct ctf_setting setting = { 0 };
		const char *name;

		TRY(ctf_intern(parser->schema, span_of(lh_entry_k(entry)), &name));
		if (json_object_is_type(lh_entry_v(entry), json_type_int))
			setting.number = json_object_get_int64(lh_entry_v(entry));
		else
			TRY(ctf2_string(parser, environment, name, &setting.text));
		TRY(ctf_add_setting(parser->schema, name, setting));
	}
	return NULL;
}

static struct tl_error *read_trace(struct ctf2_parser *parser, json_object *fragment)
{
	struct ctf_schema *schema = parser->schema;
	json_object *environment = NULL;

	if (parser->has_trace)
		return ctf2_error(parser, "there is a second trace class");
	parser->has_trace = true;
	TRY(read_identity(parser, fragment, &schema->identity));
	TRY(ctf2_string(parser, fragment, "uid", &schema->uid));
	TRY(ctf2_get(parser, fragment, "environment", json_type_object, &environment));
	if (environment)
		TRY(read_environment(parser, environment));
	return read_scope(parser, fragment, "packet-header-field-class", &schema->packet_header);
}

static struct tl_error *read_origin(struct ctf2_parser *parser, json_object *fragment,
				    struct ctf_clock *clock)
{
	json_object *origin = json_object_object_get(fragment, "origin");
	json_object *offset = NULL, *seconds = NULL;
	uint64_t cycles = 0;

	if (json_object_is_type(origin, json_type_object)) {
		TRY(ctf2_check(parser, origin, "namespace !name !uid"));
		TRY(read_identity(parser, origin, &clock->origin));
	} else {
		TRY(ctf2_string(parser, fragment, "origin", &clock->origin));
		if (clock->origin && strcmp(clock->origin, CTF_EPOCH) != 0)
			return ctf2_wrong(parser, "origin", "'" CTF_EPOCH "' or an object");
	}
	TRY(ctf2_get(parser, fragment, "offset-from-origin", json_type_object, &offset));
	if (!offset)
		return NULL;
	TRY(ctf2_check(parser, offset, "seconds cycles"));
	TRY(ctf2_get(parser, offset, "seconds", json_type_int, &seconds));
	TRY(ctf2_unsigned(parser, offset, "cycles", &cycles));
	clock->offset_seconds = json_object_get_int64(seconds);
	clock->offset_cycles = wide_unsigned(cycles);
	return NULL;
}

static struct tl_error *read_clock(struct ctf2_parser *parser, json_object *fragment)
{
	struct ctf_clock clock = { 0 };
	const char *description;
	uint64_t cycles = 0;

	TRY(ctf2_string(parser, fragment, "id", &clock.id));
	clock.name = clock.id;
	TRY(ctf2_string(parser, fragment, "name", &clock.name));
	TRY(ctf2_string(parser, fragment, "description", &description));
	TRY(read_identity(parser, fragment, &clock.identity));
	TRY(ctf2_unsigned(parser, fragment, "frequency", &clock.frequency));
	TRY(ctf2_unsigned(parser, fragment, "precision", &cycles));
	TRY(ctf2_unsigned(parser, fragment, "accuracy", &cycles));
	TRY(read_origin(parser, fragment, &clock));
	return ctf_add_clock(parser->schema, clock, parser->position);
}

static struct tl_error *read_stream(struct ctf2_parser *parser, json_object *fragment)
{
	struct ctf_stream_type stream = { .has_id = true, .position = parser->position };
	const char *identity;

	TRY(read_identity(parser, fragment, &identity));
	TRY(ctf2_unsigned(parser, fragment, "id", &stream.id));
	TRY(ctf2_string(parser, fragment, "default-clock-class-id", &stream.clock));
	TRY(read_scope(parser, fragment, "packet-context-field-class", &stream.packet_context));
	TRY(read_scope(parser, fragment, "event-record-header-field-class", &stream.event_header));
	TRY(read_scope(parser, fragment, "event-record-common-context-field-class",
		       &stream.common_context));
	return vector_push(&parser->schema->streams, stream) ? NULL : error_no_memory();
}

/* Attributes are free-form, so whatever is not as Babeltrace and LTTng write it is ignored. */
static struct tl_error *read_event_attributes(struct ctf2_parser *parser, json_object *fragment,
					      struct ctf_event_type *event)
{
	static const char *const spaces[] = { "lttng.org,2009", "babeltrace.org,2020" };

	array_each(space, spaces) {
		json_object *attributes = json_object_object_get(
			json_object_object_get(fragment, "attributes"), *space);
		const char *level =
			json_object_get_string(json_object_object_get(attributes, "log-level"));
		const char *uri =
			json_object_get_string(json_object_object_get(attributes, "emf-uri"));

		for (int i = 0; level && i < CTF_LOG_LEVELS; i++)
			event->log_level =
				strcmp(level, ctf_log_level_names[i]) ? event->log_level : i;
		if (uri)
			TRY(ctf_intern(parser->schema, span_of(uri), &event->emf_uri));
	}
	return NULL;
}

static struct tl_error *read_event(struct ctf2_parser *parser, json_object *fragment)
{
	struct ctf_event_type event = { .has_stream_id = true,
					.log_level = CTF_NO_LOG_LEVEL,
					.position = parser->position };
	const char *identity;

	TRY(read_identity(parser, fragment, &identity));
	TRY(ctf2_string(parser, fragment, "name", &event.name));
	TRY(ctf2_unsigned(parser, fragment, "id", &event.id));
	TRY(ctf2_unsigned(parser, fragment, "data-stream-class-id", &event.stream_id));
	TRY(read_scope(parser, fragment, "specific-context-field-class", &event.context));
	TRY(read_scope(parser, fragment, "payload-field-class", &event.payload));
	TRY(read_event_attributes(parser, fragment, &event));
	return vector_push(&parser->schema->events, event) ? NULL : error_no_memory();
}

static const struct {
	const char *name;
	const char *properties;
	struct tl_error *(*read)(struct ctf2_parser *parser, json_object *fragment);
} fragments[] = {
	{ "preamble", "!type * !version uuid", read_preamble },
	{ "field-class-alias", "!type * !name !field-class", read_alias },
	{ "trace-class", NAMED " environment packet-header-field-class", read_trace },
	{ "clock-class",
	  NAMED " !id !frequency origin offset-from-origin precision accuracy description",
	  read_clock },
	{ "data-stream-class",
	  NAMED " id default-clock-class-id packet-context-field-class "
		"event-record-header-field-class event-record-common-context-field-class",
	  read_stream },
	{ "event-record-class",
	  NAMED " id data-stream-class-id specific-context-field-class payload-field-class",
	  read_event },
};

static struct tl_error *read_fragment(struct ctf2_parser *parser, json_object *fragment)
{
	const char *name = "";

	TRY(ctf2_string(parser, fragment, "type", &name));
	array_each(known, fragments) {
		if (strcmp(name, known->name) != 0)
			continue;
		if ((known->read == read_preamble) == parser->has_preamble)
			return ctf2_error(parser,
					  "the first fragment, and no other, is the preamble");
		parser->has_preamble = true;
		TRY(ctf2_check(parser, fragment, known->properties));
		return known->read(parser, fragment);
	}
	return ctf2_error(parser, "this fragment is of the unknown type '%s'", name);
}

static struct tl_error *parse_fragment(struct ctf2_parser *parser, json_tokener *tokener,
				       struct span text)
{
	parser->position = (size_t)(text.data - parser->schema->source.data);
	json_tokener_reset(tokener);
	json_object *fragment = json_tokener_parse_ex(tokener, text.data, (int)text.size);
	enum json_tokener_error status = json_tokener_get_error(tokener);
	struct tl_error *error;

	if (status == json_tokener_success)
		error = read_fragment(parser, fragment);
	else
		error = ctf_error_at(parser->schema,
				     parser->position + json_tokener_get_parse_end(tokener), "%s",
				     status == json_tokener_continue ?
					     "the fragment is cut short" :
					     json_tokener_error_desc(status));
	json_object_put(fragment);
	return error;
}

struct tl_error *ctf2_parse(struct ctf_schema *schema)
{
	struct ctf2_parser parser = { schema };
	json_tokener *tokener = json_tokener_new_ex(MAX_JSON_DEPTH);
	struct tl_error *error = NULL;

	if (!tokener)
		return error_no_memory();
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
	for (struct span rest = schema->source; rest.size && !error;) {
		struct span text = span_trim(span_split(&rest, CTF_RECORD_SEPARATOR));

		error = text.size ? ctf_tolerate(schema, parse_fragment(&parser, tokener, text)) :
				    NULL;
	}
	json_tokener_free(tokener);
	map_free(&parser.aliases);
	if (!error && !schema->streams.count)
		return ctf_error_at(schema, schema->source.size, "there is no data stream class");
	return error;
}
