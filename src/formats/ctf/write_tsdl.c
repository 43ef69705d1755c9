/* A blueprint as the metadata of CTF 1.8. */
#include <inttypes.h>

#include "formats/ctf/blueprint.h"

struct printer {
	struct text *out;
	const struct ctf_node *roots[CTF_SCOPES];
	const struct ctf_clock *clock;
	unsigned depth;
};

static const char *const scope_paths[CTF_SCOPES] = {
	"trace.packet.header",  "stream.packet.context", "stream.event.header",
	"stream.event.context", "event.context",         "event.fields",
};

static void print_declaration(struct printer *printer, const struct ctf_node *node);

static void new_line(struct printer *printer)
{
	text_char(printer->out, '\n');
	text_fill(printer->out, '\t', printer->depth);
}

static void print_quoted(struct text *out, const char *text)
{
	text_char(out, '"');
	for (; *text; text++) {
		if ((unsigned char)*text < ' ')
			text_printf(out, "\\%03o", *text);
		else
			text_printf(out, "%s%c", *text == '"' || *text == '\\' ? "\\" : "", *text);
	}
	text_char(out, '"');
}

/* The names from below `top` down to `node`, each after a dot but the first. */
static void print_path(struct text *out, const struct ctf_node *top, const struct ctf_node *node)
{
	if (node == top || !node->parent)
		return;
	print_path(out, top, node->parent);
	if (node->parent->kind != CTF_ARRAY)
		text_printf(out, "%s%s", node->parent != top ? "." : "", node->declared);
}

static void print_source(struct printer *printer, const struct ctf_node *node)
{
	enum ctf_scope scope = ctf_source_scope(printer->roots, node);
	const struct ctf_node *first = node->source;

	while (first->parent && !ctf_node_encloses(first->parent, node))
		first = first->parent;
	if (first->parent && !ctf_is_shadowed(node, first)) {
		print_path(printer->out, first->parent, node->source);
	} else {
		text_printf(printer->out, "%s.", scope_paths[scope]);
		print_path(printer->out, printer->roots[scope], node->source);
	}
}

static void print_labels(struct text *out, const struct ctf_node *node)
{
	vector_each(range, &node->type->ranges) {
		text_string(out, range == node->type->ranges.items ? " { " : ", ");
		print_quoted(out, range->label);
		text_string(out, " = ");
		ctf_text_value(out, node, range->low);
		if (range->high != range->low) {
			text_string(out, " ... ");
			ctf_text_value(out, node, range->high);
		}
	}
	text_string(out, " }");
}

static void print_number(struct printer *printer, const struct ctf_node *node)
{
	const char *order = ctf_is_written_big_endian(node) ? "be" : "le";
	const struct ctf_type *type = node->type;
	bool is_enum = node->kind == CTF_INTEGER && type->ranges.count;
	struct text *out = printer->out;

	if (node->kind == CTF_REAL) {
		text_printf(out,
			    "floating_point { exp_dig = %d; mant_dig = %d; align = 8; byte_order = "
			    "%s; }",
			    type->bits == 64 ? 11 : 8, type->bits == 64 ? 53 : 24, order);
		return;
	}
	text_printf(out,
		    "%sinteger { size = %u; align = 8; signed = %s; base = %d; byte_order = %s; }",
		    is_enum ? "enum : " : "", ctf_written_bits(node),
		    type->is_signed ? "true" : "false",
		    node->kind == CTF_BITS ? 16 :
		    type->base             ? type->base :
					     10,
		    order);
	if (is_enum)
		print_labels(out, node);
}

static void print_members(struct printer *printer, const struct ctf_node *node)
{
	for (uint32_t i = 0; node && i < node->child_count; i++) {
		if (ctf_has_child_written(node, i))
			print_declaration(printer, &node->children[i]);
	}
}

static void open_block(struct printer *printer, const char *text)
{
	text_string(printer->out, text);
	printer->depth++;
}

static void close_block(struct printer *printer, const char *text)
{
	printer->depth--;
	new_line(printer);
	text_string(printer->out, text);
}

static void print_type(struct printer *printer, const struct ctf_node *node)
{
	while (node->kind == CTF_ARRAY)
		node = node->children;
	if (ctf_is_number(node->kind)) {
		print_number(printer, node);
	} else if (node->kind < CTF_ARRAY) {
		text_string(printer->out,
			    node->kind == CTF_STRING ?
				    "string" :
				    "integer { size = 8; align = 8; encoding = UTF8; }");
	} else {
		if (node->kind == CTF_VARIANT) {
			text_string(printer->out, "variant <");
			print_source(printer, node);
		}
		open_block(printer, node->kind == CTF_STRUCT ? "struct {" : "> {");
		print_members(printer, node);
		close_block(printer, node->kind == CTF_STRUCT ? "} align(8)" : "}");
	}
}

static void print_declaration(struct printer *printer, const struct ctf_node *node)
{
	new_line(printer);
	print_type(printer, node);
	text_printf(printer->out, " %s", node->declared);
	for (; node && (node->kind == CTF_ARRAY || node->kind == CTF_TEXT); node = node->children) {
		text_char(printer->out, '[');
		if (node->source)
			print_source(printer, node);
		else
			text_unsigned(printer->out, node->type->length);
		text_char(printer->out, ']');
	}
	text_char(printer->out, ';');
}

static void print_frame_field(struct printer *printer, const struct ctf_frame_field *field)
{
	const struct ctf_clock *clock = field->needs_clock ? printer->clock : NULL;

	if (field->needs_clock && !clock)
		return;
	new_line(printer);
	text_printf(printer->out, "integer { size = %d; align = 8; ", 8 * field->size);
	if (clock)
		text_printf(printer->out, "map = clock.%s.value; ", clock->id);
	text_printf(printer->out, "} %s;", ctf_meaning_names[field->meaning].field);
}

static void print_scope(struct printer *printer, enum ctf_scope scope, const struct ctf_node *root)
{
	printer->roots[scope] = root;
	if (!root && scope > CTF_EVENT_HEADER)
		return;
	new_line(printer);
	text_string(printer->out, strchr(scope_paths[scope], '.') + 1);
	open_block(printer, " := struct {");
	array_each(field, ctf_frame) {
		if (ctf_meaning_names[field->meaning].scope == scope)
			print_frame_field(printer, field);
	}
	print_members(printer, root);
	close_block(printer, "} align(8);");
}

static void print_environment(struct printer *printer, const struct ctf_blueprint *blueprint)
{
	struct text *out = printer->out;

	text_string(out, "\n};\n\nenv {");
	vector_each(setting, &blueprint->environment) {
		new_line(printer);
		text_printf(out, "%s = ", setting->name);
		if (setting->text)
			print_quoted(out, setting->text);
		else
			text_signed(out, setting->number);
		text_char(out, ';');
	}
}

static void print_clock(struct printer *printer, const struct ctf_clock *clock)
{
	text_printf(printer->out, "\n};\n\nclock {\n\tname = %s", clock->id);
	if (clock->identity)
		text_printf(printer->out, ";\n\tuuid = \"%s\"", clock->identity);
	text_printf(printer->out,
		    ";\n\tfreq = %" PRIu64 ";\n\toffset_s = %" PRId64 ";\n\toffset = %" PRIu64
		    ";\n\tabsolute = %s;",
		    clock->frequency, clock->offset_seconds, clock->offset_cycles.low,
		    clock->origin ? "TRUE" : "FALSE");
}

static void print_stream(struct printer *printer, const struct ctf_stream_plan *stream)
{
	printer->clock = stream->clock;
	text_printf(printer->out, "\n};\n\nstream {\n\tid = %" PRIu64 ";", stream->id);
	print_scope(printer, CTF_PACKET_CONTEXT, stream->packet_context);
	print_scope(printer, CTF_EVENT_HEADER, NULL);
	print_scope(printer, CTF_COMMON_CONTEXT, stream->common_context);
}

static void print_event(struct printer *printer, const struct ctf_event_plan *event)
{
	struct text *out = printer->out;

	printer->roots[CTF_PACKET_CONTEXT] = event->stream->packet_context;
	printer->roots[CTF_COMMON_CONTEXT] = event->stream->common_context;
	text_printf(out, "\n};\n\nevent {\n\tid = %" PRIu32 ";\n\tname = ", event->id);
	print_quoted(out, event->name ? event->name : "<unknown>");
	text_printf(out, ";\n\tstream_id = %" PRIu64 ";", event->stream->id);
	if (event->log_level != CTF_NO_LOG_LEVEL)
		text_printf(out, "\n\tloglevel = %d;", event->log_level);
	if (event->emf_uri) {
		text_string(out, "\n\tmodel.emf.uri = ");
		print_quoted(out, event->emf_uri);
		text_char(out, ';');
	}
	print_scope(printer, CTF_SPECIFIC_CONTEXT, event->context);
	print_scope(printer, CTF_PAYLOAD, event->payload);
}

/* Each block closes the one before. */
void ctf_print_tsdl(const struct ctf_blueprint *blueprint, struct text *out)
{
	struct printer printer = { out, .depth = 1 };

	text_printf(out, "/* CTF 1.8 */\n\ntrace {\n\tmajor = 1;\n\tminor = 8;\n\tbyte_order = %s;",
		    HOST_IS_BIG_ENDIAN ? "be" : "le");
	print_scope(&printer, CTF_PACKET_HEADER, NULL);
	if (blueprint->environment.count)
		print_environment(&printer, blueprint);
	vector_each(clock, &blueprint->clocks)
		print_clock(&printer, *clock);
	vector_each(stream, &blueprint->streams)
		print_stream(&printer, *stream);
	vector_each(event, &blueprint->events)
		print_event(&printer, *event);
	text_string(out, "\n};\n");
}
