#include "formats/ctf/fields.h"

#include "formats/ctf/print.h"
#include "formats/ctf/roles.h"

struct flattener {
	struct arena *arena;
	VECTOR(struct field) fields;
	bool in_packet, is_common;
	bool failed;
};

/* A computed field's `detail`. */
struct place {
	const struct ctf_node *node;
	bool in_packet;
};

static const char *record_of(const struct field *field, const struct event *event)
{
	const struct place *place = field->detail;

	return place->in_packet ? ctf_packet_record(event) : event->payload;
}

static const struct ctf_node *node_of(const struct field *field)
{
	return ((const struct place *)field->detail)->node;
}

/* Whether every variant around the node holds the option that leads to it. */
static bool is_chosen(const struct ctf_node *node, const char *at)
{
	const struct ctf_node *parent = node->parent;

	at -= node->offset;
	return !parent || (is_chosen(parent, at) &&
			   (parent->kind == CTF_STRUCT ||
			    ctf_node_option(at) == (ctf_option)(node - parent->children)));
}

static bool is_present(const struct field *field, const struct event *event)
{
	return is_chosen(node_of(field), record_of(field, event) + field->offset);
}

static uint64_t read_number(const struct field *field, const struct event *event)
{
	const char *at = record_of(field, event) + field->offset;

	if (!field_is_present(field, event))
		return 0;
	if (field->kind == FIELD_REAL)
		return bits_of_real(ctf_node_real(node_of(field), at));
	uint64_t value = ctf_node_number(node_of(field), at);

	return node_of(field)->kind == CTF_BOOLEAN ? value != 0 : value;
}

static struct span locate(const struct field *field, const struct event *event)
{
	const char *record = record_of(field, event);

	if (!field_is_present(field, event))
		return SPAN("");
	struct span content = ctf_node_content(node_of(field), record, record + field->offset);

	content.size *= field->element_size;
	return content;
}

static const char *type_name(struct arena *arena, const struct ctf_node *node)
{
	const struct ctf_type *type = node->type;
	const char *element;

	if (node->kind == CTF_ARRAY)
		return (element = type_name(arena, node->children)) ?
			       arena_printf(arena, "%s[]", element) :
			       NULL;
	if (node->kind == CTF_BOOLEAN)
		return "bool";
	if (node->kind == CTF_REAL)
		return type->bits == 64 ? "double" : "float";
	if (!ctf_is_number(node->kind))
		return "string";
	return arena_printf(arena, "%c%u", type->is_signed ? 's' : 'u',
			    type->bits ? type->bits : 64);
}

static void add_leaf(struct flattener *flat, const struct ctf_node *node, struct field field)
{
	const struct ctf_node *number = node->kind == CTF_ARRAY ? node->children : node;
	struct place *place = arena_new(flat->arena, struct place);
	bool is_fixed = !flat->in_packet && !field.is_present && node->kind != CTF_REAL &&
			node->kind != CTF_BOOLEAN && (node->is_plain || ctf_is_number(node->kind));

	field.type = type_name(flat->arena, node);
	field.kind = node->kind == CTF_REAL  ? FIELD_REAL :
		     node->kind == CTF_ARRAY ? FIELD_ARRAY :
					       FIELD_STRING;
	field.place = is_fixed ? PLACE_FIXED : PLACE_COMPUTED;
	field.size = node->size;
	field.element_size = ctf_is_number(number->kind) ? (uint8_t)number->size : 1;
	field.is_signed = number->type->is_signed;
	field.swap = number->swap;
	field.is_common = flat->is_common;
	field.read = read_number;
	field.locate = ctf_is_number(node->kind) ? NULL : locate;
	field.detail = place;
	if (node->kind < CTF_REAL)
		field_make_integer(&field);
	if (place)
		*place = (struct place){ node, flat->in_packet };
	flat->failed |= !place || !field.type || !vector_push(&flat->fields, field);
}

/* The model's arrays hold integers, side by side. */
static bool is_leaf(const struct ctf_node *node)
{
	if (node->kind != CTF_ARRAY)
		return node->kind < CTF_ARRAY;
	return node->children->kind < CTF_REAL && node->stride == node->children->size;
}

/* `field` has the name, the offset and the presence of the node's parent. */
static void flatten(struct flattener *flat, const struct ctf_node *node, struct field field)
{
	if (!node || ctf_node_is_hidden(node) || flat->failed)
		return;
	field.offset += node->offset;
	if (node->name)
		field.name = *field.name ?
				     arena_printf(flat->arena, "%s.%s", field.name, node->name) :
				     node->name;
	flat->failed = !field.name;
	if (is_leaf(node))
		add_leaf(flat, node, field);
	if (node->kind > CTF_STRUCT)
		field.is_present = is_present;
	for (uint32_t i = 0; node->kind >= CTF_STRUCT && i < node->child_count; i++)
		flatten(flat, &node->children[i], field);
}

static void prepare(struct event_class *class)
{
	struct ctf_event_class *event = ctf_class_of(class);
	struct flattener flat = { &class->trace->arena };

	flatten(&flat, event->payload, (struct field){ "" });
	flat.is_common = true;
	flatten(&flat, event->context, (struct field){ "context" });
	flatten(&flat, event->stream->common_context, (struct field){ "context" });
	flat.in_packet = true;
	flatten(&flat, event->stream->packet_context, (struct field){ "packet" });
	struct field *fields = arena_array(flat.arena, struct field, flat.fields.count);

	for (size_t i = 0; fields && i < flat.fields.count; i++)
		fields[class->field_count++] = flat.fields.items[i];
	vector_free(&flat.fields);
	class->fields = fields;
	class->least_size = event->shape.size;
	ctf_cast_parts(event);
	event->payload_text = ctf_program_of_scope(flat.arena, event->payload);
	if (flat.failed || !fields || !event->payload_text)
		findings_fail(&class->trace->findings, error_no_memory());
}

struct tl_error *ctf_name_class(struct ctf_event_class *event)
{
	struct event_class *class = &event->class;
	const char *name = event->type->name ? event->type->name : "<unknown>";
	const char *colon = strchr(name, ':');

	class->system = colon ? arena_string(&class->trace->arena, span_between(name, colon)) : "";
	class->name = colon ? colon + 1 : name;
	class->prepare = prepare;
	ctf_cast_role(event);
	return class->system ? NULL : error_no_memory();
}

struct tl_error *ctf_add_loss_class(struct ctf_trace *trace)
{
	struct field *count = arena_new(&trace->trace.arena, struct field);

	if (!count)
		return error_no_memory();
	*count = (struct field){ "count", "u64", .offset = offsetof(struct ctf_loss, events),
				 .size = sizeof(uint64_t) };
	field_make_integer(count);
	trace->loss = (struct event_class){ "",
					    "lost_events",
					    .role = ROLE_LOSS,
					    .prepared = true,
					    .field_count = 1,
					    .fields = count,
					    .parts[PART_COUNT] = count };
	return trace_add_class(&trace->trace, &trace->loss);
}
