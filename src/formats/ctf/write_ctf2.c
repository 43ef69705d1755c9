/* A blueprint as the metadata of CTF 2. */
#include <inttypes.h>

#include "formats/ctf/blueprint.h"
#include "formats/ctf/ctf2_types.h"
#include "formats/ctf/metadata.h"

struct printer {
	struct text *out;
	const struct ctf_node *roots[CTF_SCOPES];
	bool has_clock;
};

static void print_class(struct printer *printer, const struct ctf_node *node);

/* Starts an item of an array or an object. */
static void separate(struct text *out)
{
	if (out->size && !strchr("[{", out->data[out->size - 1]))
		text_string(out, ", ");
}

static void print_key(struct text *out, const char *key)
{
	separate(out);
	text_json_string(out, span_of(key));
	text_string(out, ": ");
}

/* Nothing if the value is NULL. */
static void print_property(struct text *out, const char *key, const char *value)
{
	if (!value)
		return;
	print_key(out, key);
	text_json_string(out, span_of(value));
}

static void print_range(struct text *out, const struct ctf_node *number,
			const struct ctf_range *range)
{
	separate(out);
	text_char(out, '[');
	ctf_text_value(out, number, range->low);
	text_string(out, ", ");
	ctf_text_value(out, number, range->high);
	text_char(out, ']');
}

/* Ranges with one label are neighbours. */
static void print_labels(struct text *out, const struct ctf_node *node)
{
	const char *label = NULL;

	print_key(out, node->kind == CTF_BITS ? "flags" : "mappings");
	text_char(out, '{');
	vector_each(range, &node->type->ranges) {
		if (range->label != label) {
			text_string(out, label ? "]" : "");
			print_key(out, label = range->label);
			text_char(out, '[');
		}
		print_range(out, node, range);
	}
	text_string(out, "]}");
}

static void print_fixed(struct text *out, const char *type, unsigned bits, bool is_big_endian)
{
	text_printf(out,
		    "\"type\": \"fixed-length-%s\", \"length\": %u, \"alignment\": 8, "
		    "\"byte-order\": \"%s-endian\"",
		    type, bits, is_big_endian ? "big" : "little");
}

static void print_number(struct text *out, const struct ctf_node *node)
{
	const struct ctf_type *type = node->type;
	const char *const names[] = {
		[CTF_INTEGER] = type->is_signed ? "signed-integer" : "unsigned-integer",
		[CTF_BITS] = type->ranges.count ? "bit-map" : "bit-array",
		[CTF_BOOLEAN] = "boolean",
		[CTF_REAL] = "floating-point-number",
	};

	print_fixed(out, names[node->kind], ctf_written_bits(node),
		    ctf_is_written_big_endian(node));
	if (node->kind == CTF_INTEGER && type->base && type->base != 10)
		text_printf(out, ", \"preferred-display-base\": %d", type->base);
	if (type->ranges.count)
		print_labels(out, node);
}

static void print_path(struct text *out, const struct ctf_node *node)
{
	if (!node->parent)
		return;
	print_path(out, node->parent);
	if (node->parent->kind == CTF_STRUCT) {
		separate(out);
		text_json_string(out, span_of(node->name));
	}
}

static void print_source(struct printer *printer, const struct ctf_node *node)
{
	enum ctf_scope scope = ctf_source_scope(printer->roots, node);

	text_printf(printer->out, ", \"%s-field-location\": {\"origin\": \"%s\", \"path\": [",
		    node->kind > CTF_STRUCT ? "selector" : "length", ctf2_scope_names[scope]);
	print_path(printer->out, node->source);
	text_string(printer->out, "]}");
}

static void print_run(struct printer *printer, const struct ctf_node *node)
{
	bool has_elements = node->kind == CTF_ARRAY && !node->type->is_blob;

	text_printf(printer->out, "\"type\": \"%s-length-%s\"", node->source ? "dynamic" : "static",
		    has_elements           ? "array" :
		    node->kind == CTF_TEXT ? "string" :
					     "blob");
	if (!node->source)
		text_printf(printer->out, ", \"length\": %" PRIu64, node->type->length);
	if (!has_elements)
		return;
	text_string(printer->out, ", \"minimum-alignment\": 8, \"element-field-class\": ");
	print_class(printer, node->children);
}

/* The properties of a member, an option or an optional's content. */
static void print_child(struct printer *printer, const struct ctf_node *node, uint32_t index)
{
	struct text *out = printer->out;

	if (node->kind != CTF_OPTIONAL)
		print_property(out, "name", node->children[index].name);
	if (node->choices.count) {
		print_key(out, "selector-field-ranges");
		text_char(out, '[');
		vector_each(choice, &node->choices) {
			if (choice->option == index)
				print_range(out, node->source, choice);
		}
		text_char(out, ']');
	}
	print_key(out, "field-class");
	print_class(printer, &node->children[index]);
}

/* Ends the array that holds them. */
static void print_children(struct printer *printer, const struct ctf_node *node)
{
	for (uint32_t i = 0; node && i < node->child_count; i++) {
		if (!ctf_has_child_written(node, i))
			continue;
		separate(printer->out);
		text_string(printer->out, "\n\t{");
		print_child(printer, node, i);
		text_char(printer->out, '}');
	}
	text_char(printer->out, ']');
}

#define STRUCTURE "\"type\": \"structure\", \"minimum-alignment\": 8, \"member-classes\": ["

static void print_class(struct printer *printer, const struct ctf_node *node)
{
	struct text *out = printer->out;

	text_char(out, '{');
	if (ctf_is_number(node->kind)) {
		print_number(out, node);
	} else if (node->kind == CTF_STRING) {
		print_property(out, "type", "null-terminated-string");
	} else if (node->kind <= CTF_ARRAY) {
		print_run(printer, node);
	} else if (node->kind == CTF_OPTIONAL) {
		print_property(out, "type", "optional");
		print_child(printer, node, 0);
	} else {
		text_string(out, node->kind == CTF_STRUCT ?
					 STRUCTURE :
					 "\"type\": \"variant\", \"options\": [");
		print_children(printer, node);
	}
	if (node->source)
		print_source(printer, node);
	text_char(out, '}');
}

static bool has_member(const struct ctf_node *root, const char *name)
{
	for (uint32_t i = 0; root && i < root->child_count; i++) {
		if (!strcmp(root->children[i].name, name))
			return true;
	}
	return false;
}

static void print_scope(struct printer *printer, enum ctf_scope scope, const struct ctf_node *root)
{
	struct text *out = printer->out;

	printer->roots[scope] = root;
	if (!root && scope > CTF_EVENT_HEADER)
		return;
	text_printf(out, ", \"%s-field-class\": {" STRUCTURE,
		    ctf2_scope_names[scope] +
			    (scope > CTF_COMMON_CONTEXT ? strlen("event-record-") : 0));
	array_each(field, ctf_frame) {
		const struct ctf_meaning_name *names = &ctf_meaning_names[field->meaning];

		if (names->scope != scope || (field->needs_clock && !printer->has_clock))
			continue;
		separate(out);
		/* Only the role counts, so the usual name gives way to a field that has it. */
		text_printf(out, "\n\t{\"name\": \"%s\", \"field-class\": {",
			    has_member(root, names->field) ? names->role : names->field);
		print_fixed(out, "unsigned-integer", 8 * field->size, HOST_IS_BIG_ENDIAN);
		text_printf(out, ", \"roles\": [\"%s\"]}}", names->role);
	}
	print_children(printer, root);
	text_char(out, '}');
}

/* Ends the one before. */
static void begin_fragment(struct text *out, const char *type)
{
	text_printf(out, "}\n%c{\"type\": \"%s\"", CTF_RECORD_SEPARATOR, type);
}

static void print_clock(struct text *out, const struct ctf_clock *clock)
{
	begin_fragment(out, "clock-class");
	print_property(out, "id", clock->id);
	print_property(out, "name", clock->name);
	print_property(out, "uid", clock->identity);
	print_property(out, "origin", clock->origin);
	text_printf(out,
		    ", \"frequency\": %" PRIu64 ", \"offset-from-origin\": {\"seconds\": %" PRId64
		    ", \"cycles\": %" PRIu64 "}",
		    clock->frequency, clock->offset_seconds, clock->offset_cycles.low);
}

static void print_stream(struct printer *printer, const struct ctf_stream_plan *stream)
{
	printer->has_clock = stream->clock;
	begin_fragment(printer->out, "data-stream-class");
	text_printf(printer->out, ", \"id\": %" PRIu64, stream->id);
	if (stream->clock)
		print_property(printer->out, "default-clock-class-id", stream->clock->id);
	print_scope(printer, CTF_PACKET_CONTEXT, stream->packet_context);
	print_scope(printer, CTF_EVENT_HEADER, NULL);
	print_scope(printer, CTF_COMMON_CONTEXT, stream->common_context);
}

static void print_event(struct printer *printer, const struct ctf_event_plan *event)
{
	bool has_level = event->log_level >= 0 && event->log_level < CTF_LOG_LEVELS;
	struct text *out = printer->out;

	printer->roots[CTF_PACKET_CONTEXT] = event->stream->packet_context;
	printer->roots[CTF_COMMON_CONTEXT] = event->stream->common_context;
	begin_fragment(out, "event-record-class");
	print_property(out, "name", event->name);
	text_printf(out, ", \"id\": %" PRIu32 ", \"data-stream-class-id\": %" PRIu64, event->id,
		    event->stream->id);
	if (has_level || event->emf_uri) {
		text_string(out, ", \"attributes\": {\"babeltrace.org,2020\": {");
		print_property(out, "log-level",
			       has_level ? ctf_log_level_names[event->log_level] : NULL);
		print_property(out, "emf-uri", event->emf_uri);
		text_string(out, "}}");
	}
	print_scope(printer, CTF_SPECIFIC_CONTEXT, event->context);
	print_scope(printer, CTF_PAYLOAD, event->payload);
}

void ctf_print_json(const struct ctf_blueprint *blueprint, struct text *out)
{
	struct printer printer = { out };

	text_printf(out, "%c{\"type\": \"preamble\", \"version\": 2", CTF_RECORD_SEPARATOR);
	begin_fragment(out, "trace-class");
	text_string(out, ", \"environment\": {");
	vector_each(setting, &blueprint->environment) {
		print_key(out, setting->name);
		if (setting->text)
			text_json_string(out, span_of(setting->text));
		else
			text_signed(out, setting->number);
	}
	text_char(out, '}');
	print_scope(&printer, CTF_PACKET_HEADER, NULL);
	vector_each(clock, &blueprint->clocks)
		print_clock(out, *clock);
	vector_each(stream, &blueprint->streams)
		print_stream(&printer, *stream);
	vector_each(event, &blueprint->events)
		print_event(&printer, *event);
	text_string(out, "}\n");
}
