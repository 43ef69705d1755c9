/* A blueprint as the metadata of CTF 1.8. */
#include <inttypes.h>

#include "formats/ctf/blueprint.h"

struct printer {
	struct ctf_blueprint *blueprint;
	struct text *out;
	const struct ctf_node *roots[CTF_SCOPES];
	const struct ctf_clock *clock;
	unsigned depth;
};

static const char *const scope_paths[CTF_SCOPES] = {
	"trace.packet.header",  "stream.packet.context", "stream.event.header",
	"stream.event.context", "event.context",         "event.fields",
};

static struct tl_error *print_declaration(struct printer *printer, const struct ctf_node *node);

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

/* Readers take one underscore off a field's name. Other characters become their codes. */
static void print_identifier(struct printer *printer, const char *name, bool is_field)
{
	if (!ctf_is_identifier(name) || (is_field && name[0] == '_'))
		text_char(printer->out, '_');
	for (; *name; name++) {
		if (is_word(*name)) {
			text_char(printer->out, *name);
			continue;
		}
		text_printf(printer->out, "_%02x", (unsigned char)*name);
		printer->blueprint->compromises |= CTF_RENAMED;
	}
}

static const char *label_of(const struct printer *printer, const struct ctf_node *option)
{
	const struct ctf_node *variant = option->parent;

	if (ctf_needs_own_tag(printer->blueprint, variant))
		return NULL;
	vector_each(choice, &variant->choices) {
		if (option == &variant->children[choice->option] &&
		    printer->blueprint->is_from_ctf2)
			return ctf_option_label(variant, choice);
	}
	return printer->blueprint->is_from_ctf2 ? NULL : option->declared;
}

/* CTF 1.8 gives a field of the packet's context its meaning by its name alone. */
static bool has_reserved_name(const struct printer *printer, const struct ctf_node *node)
{
	array_each(field, ctf_frame) {
		const struct ctf_meaning_name *names = &ctf_meaning_names[field->meaning];

		if (names->scope == CTF_PACKET_CONTEXT &&
		    node->parent == printer->roots[names->scope] &&
		    !strcmp(node->name, names->field))
			return true;
	}
	return false;
}

static void print_name(struct printer *printer, const struct ctf_node *node)
{
	const char *label;

	if (has_reserved_name(printer, node)) {
		text_printf(printer->out, "%s_own", node->name);
		printer->blueprint->compromises |= CTF_SUFFIXED;
	} else if (node->parent->kind == CTF_STRUCT) {
		print_identifier(printer, node->name, true);
	} else if ((label = label_of(printer, node))) {
		text_string(printer->out, label);
	} else {
		text_printf(printer->out, "option_%td", node - node->parent->children);
	}
}

static bool encloses(const struct ctf_node *outer, const struct ctf_node *node)
{
	while (node && node != outer)
		node = node->parent;
	return node != NULL;
}

/* Whether a reader that looks outward from `node` meets the name before it reaches `first`. */
static bool is_shadowed(const struct ctf_node *node, const struct ctf_node *first)
{
	for (; node->parent != first->parent; node = node->parent) {
		for (const struct ctf_node *other = node->parent->children; other <= node;
		     other++) {
			if (other->name && !strcmp(other->name, first->name))
				return true;
		}
	}
	return false;
}

/* The names from below `top` down to `node`, each after a dot but the first. */
static void print_path(struct printer *printer, const struct ctf_node *top,
		       const struct ctf_node *node)
{
	const struct ctf_node *parent = node->parent;

	if (node == top || !parent)
		return;
	print_path(printer, top, parent);
	if (parent->kind == CTF_ARRAY)
		return;
	text_string(printer->out, parent != top ? "." : "");
	if (parent->kind != CTF_STRUCT && ctf_needs_own_tag(printer->blueprint, parent))
		text_string(printer->out, "value.");
	print_name(printer, node);
}

static size_t count_in_slot(const struct ctf_node *node, uint32_t slot)
{
	size_t count = node->slot == slot;

	for (uint32_t i = 0; i < node->child_count; i++)
		count += count_in_slot(&node->children[i], slot);
	return count;
}

static struct tl_error *print_source(struct printer *printer, const struct ctf_node *node)
{
	const struct ctf_node *first = node->source;
	enum ctf_scope scope;

	TRY(ctf_source_scope(printer->roots, node, &scope));
	for (; first->parent->parent && !encloses(first->parent, node); first = first->parent) {
		if (first->parent->kind != CTF_STRUCT &&
		    count_in_slot(first->parent, node->source->slot) > 1)
			return error_failed("a field depends on '%s' in any option of a variant, "
					    "which CTF 1.8 cannot say; write CTF 2",
					    node->source->name);
	}
	if (encloses(first->parent, node) && !is_shadowed(node, first)) {
		print_path(printer, first->parent, node->source);
	} else {
		text_printf(printer->out, "%s.", scope_paths[scope]);
		print_path(printer, printer->roots[scope], node->source);
	}
	return NULL;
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
	if (node->kind != CTF_INTEGER)
		printer->blueprint->compromises |= CTF_AS_INTEGERS;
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

static struct tl_error *print_members(struct printer *printer, const struct ctf_node *node)
{
	for (uint32_t i = 0; node && i < node->child_count; i++) {
		if (!ctf_node_is_hidden(&node->children[i]))
			TRY(print_declaration(printer, &node->children[i]));
	}
	return NULL;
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

static struct tl_error *print_tagged(struct printer *printer, const struct ctf_node *node)
{
	struct text *out = printer->out;

	printer->blueprint->compromises |= CTF_TAGGED;
	open_block(printer, "struct { enum : integer { size = 32; align = 8; } { ");
	for (uint32_t i = 0; i < node->child_count; i++)
		text_printf(out, "option_%" PRIu32 ", ", i);
	text_printf(out, "none = %" PRIu32 " } chosen; variant <chosen> {", CTF_NO_OPTION);
	TRY(print_members(printer, node));
	close_block(printer, "struct { } none; } value; } align(8)");
	return NULL;
}

static struct tl_error *print_type(struct printer *printer, const struct ctf_node *node)
{
	if (node->kind == CTF_ARRAY)
		return print_type(printer, node->children);
	if (node->kind > CTF_STRUCT && ctf_needs_own_tag(printer->blueprint, node))
		return print_tagged(printer, node);
	if (ctf_is_number(node->kind)) {
		print_number(printer, node);
	} else if (node->kind < CTF_ARRAY) {
		text_string(printer->out,
			    ctf_is_written_with_nul(node) ?
				    "string" :
				    "integer { size = 8; align = 8; encoding = UTF8; }");
	} else {
		if (node->kind == CTF_VARIANT) {
			text_string(printer->out, "variant <");
			TRY(print_source(printer, node));
		}
		open_block(printer, node->kind == CTF_STRUCT ? "struct {" : "> {");
		TRY(print_members(printer, node));
		close_block(printer, node->kind == CTF_STRUCT ? "} align(8)" : "}");
	}
	return NULL;
}

static struct tl_error *print_declaration(struct printer *printer, const struct ctf_node *node)
{
	new_line(printer);
	TRY(print_type(printer, node));
	text_char(printer->out, ' ');
	print_name(printer, node);
	for (; node && (node->kind == CTF_ARRAY ||
			(node->kind == CTF_TEXT && !ctf_is_written_with_nul(node)));
	     node = node->children) {
		text_char(printer->out, '[');
		if (node->source)
			TRY(print_source(printer, node));
		else
			text_unsigned(printer->out, node->type->length);
		text_char(printer->out, ']');
	}
	text_char(printer->out, ';');
	return NULL;
}

static void print_frame_field(struct printer *printer, const struct ctf_frame_field *field)
{
	const struct ctf_clock *clock = field->needs_clock ? printer->clock : NULL;

	if (field->needs_clock && !clock)
		return;
	new_line(printer);
	text_printf(printer->out, "integer { size = %d; align = 8; ", 8 * field->size);
	if (clock) {
		text_string(printer->out, "map = clock.");
		print_identifier(printer, clock->id, false);
		text_string(printer->out, ".value; ");
	}
	text_printf(printer->out, "} %s;", ctf_meaning_names[field->meaning].field);
}

static struct tl_error *print_scope(struct printer *printer, enum ctf_scope scope,
				    const struct ctf_node *root)
{
	printer->roots[scope] = root;
	if (!root && scope > CTF_EVENT_HEADER)
		return NULL;
	new_line(printer);
	text_string(printer->out, strchr(scope_paths[scope], '.') + 1);
	open_block(printer, " := struct {");
	array_each(field, ctf_frame) {
		if (ctf_meaning_names[field->meaning].scope == scope)
			print_frame_field(printer, field);
	}
	TRY(print_members(printer, root));
	close_block(printer, "} align(8);");
	return NULL;
}

static void print_environment(struct printer *printer)
{
	struct text *out = printer->out;

	text_string(out, "\n};\n\nenv {");
	vector_each(setting, &printer->blueprint->environment) {
		new_line(printer);
		print_identifier(printer, setting->name, false);
		text_string(out, " = ");
		if (setting->text)
			print_quoted(out, setting->text);
		else
			text_signed(out, setting->number);
		text_char(out, ';');
	}
}

static void print_clock(struct printer *printer, const struct ctf_clock *clock)
{
	text_string(printer->out, "\n};\n\nclock {\n\tname = ");
	print_identifier(printer, clock->id, false);
	if (clock->identity)
		text_printf(printer->out, ";\n\tuuid = \"%s\"", clock->identity);
	text_printf(printer->out,
		    ";\n\tfreq = %" PRIu64 ";\n\toffset_s = %" PRId64 ";\n\toffset = %" PRIu64
		    ";\n\tabsolute = %s;",
		    clock->frequency, clock->offset_seconds, clock->offset_cycles.low,
		    clock->origin ? "TRUE" : "FALSE");
}

static struct tl_error *print_stream(struct printer *printer, const struct ctf_stream_plan *stream)
{
	printer->clock = stream->clock;
	text_printf(printer->out, "\n};\n\nstream {\n\tid = %" PRIu64 ";", stream->id);
	TRY(print_scope(printer, CTF_PACKET_CONTEXT, stream->packet_context));
	TRY(print_scope(printer, CTF_EVENT_HEADER, NULL));
	return print_scope(printer, CTF_COMMON_CONTEXT, stream->common_context);
}

static struct tl_error *print_event(struct printer *printer, const struct ctf_event_plan *event)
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
	TRY(print_scope(printer, CTF_SPECIFIC_CONTEXT, event->context));
	return print_scope(printer, CTF_PAYLOAD, event->payload);
}

/* Each block closes the one before. */
struct tl_error *ctf_print_tsdl(struct ctf_blueprint *blueprint, struct text *out)
{
	struct printer printer = { blueprint, out, .depth = 1 };

	text_printf(out, "/* CTF 1.8 */\n\ntrace {\n\tmajor = 1;\n\tminor = 8;\n\tbyte_order = %s;",
		    HOST_IS_BIG_ENDIAN ? "be" : "le");
	TRY(print_scope(&printer, CTF_PACKET_HEADER, NULL));
	if (blueprint->environment.count)
		print_environment(&printer);
	vector_each(clock, &blueprint->clocks)
		print_clock(&printer, *clock);
	vector_each(stream, &blueprint->streams)
		TRY(print_stream(&printer, *stream));
	vector_each(event, &blueprint->events)
		TRY(print_event(&printer, *event));
	text_string(out, "\n};\n");
	return text_error(out);
}
