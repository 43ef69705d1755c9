#include "formats/ctf/adapt.h"

#include "formats/ctf/tsdl_types.h"

struct adapter {
	struct ctf_blueprint *blueprint;
	struct arena *arena;
	enum ctf_scope scope;         /* CTF_SCOPES for names that are not those of fields */
	const struct ctf_node *guest; /* a scope that becomes the root's first member; or NULL */
};

/* Names that must differ from each other. */
struct siblings {
	VECTOR(const char **) names;
	struct intern_table taken;
};

static void siblings_free(struct siblings *siblings)
{
	vector_free(&siblings->names);
	intern_free(&siblings->taken);
}

/* CTF 1.8 gives a field its meaning by its name alone. In CTF 2, the frame may need the role's. */
static bool is_reserved(const struct adapter *adapter, const char *name)
{
	for (size_t i = 0; adapter->scope == CTF_PACKET_CONTEXT && i < CTF_FRAME_FIELDS; i++) {
		const struct ctf_meaning_name *known = &ctf_meaning_names[ctf_frame[i].meaning];

		if (known->scope == CTF_PACKET_CONTEXT &&
		    !strcmp(name, adapter->blueprint->is_ctf2 ? known->role : known->field))
			return true;
	}
	return false;
}

/* The name that readers will show; the same pointer if that is `name`. NULL without memory. */
static const char *spell(const struct adapter *adapter, const char *name)
{
	struct ctf_blueprint *blueprint = adapter->blueprint;
	bool is_field = adapter->scope != CTF_SCOPES;

	if (is_reserved(adapter, name)) {
		blueprint->compromises |= CTF_SUFFIXED;
		return arena_printf(adapter->arena, "%s_own", name);
	}
	/* Babeltrace cannot read an empty key in JSON. */
	if (blueprint->is_ctf2 ? is_field || *name : tsdl_is_identifier(name))
		return name;
	char *spelled = arena_array(adapter->arena, char, 3 * strlen(name) + DIGITS_ROOM);
	char *at = spelled;

	if (at && !is_field)
		*at++ = '_';
	for (const char *next = name; at && *next; next++) {
		*at++ = is_word(*next) ? *next : '_';
		if (!is_word(*next)) {
			at = put_hex(at, (unsigned char)*next, 2);
			blueprint->compromises |= CTF_RENAMED;
		}
	}
	if (at)
		*at = '\0';
	return !at || strcmp(spelled, name) != 0 ? spelled : name;
}

/* Names that need no change go first, so that they stay. */
static struct tl_error *settle(const struct adapter *adapter, struct siblings *siblings)
{
	struct ctf_blueprint *blueprint = adapter->blueprint;

	vector_each(place, &siblings->names) {
		const char *name = **place;

		if (spell(adapter, name) != name || intern_find(&siblings->taken, span_of(name)))
			continue;
		if (!intern(&siblings->taken, span_of(name)))
			return error_no_memory();
		*place = NULL;
	}
	vector_each(place, &siblings->names) {
		if (!*place)
			continue;
		const char *wish = spell(adapter, **place), *name = wish;

		while (name && intern_find(&siblings->taken, span_of(name))) {
			blueprint->compromises |= CTF_NUMBERED;
			name = arena_printf(adapter->arena, "%s_dupl_%u", wish,
					    ++blueprint->repeats);
		}
		if (!name || !intern(&siblings->taken, span_of(name)))
			return error_no_memory();
		**place = name;
	}
	return NULL;
}

static struct tl_error *name_children(const struct adapter *adapter, struct ctf_node *node)
{
	CLEANUP(siblings_free) struct siblings siblings = { 0 };
	struct ctf_node *end = node->children + node->child_count;

	for (struct ctf_node *child = node->children; child < end; child++) {
		if (child->name && !vector_push(&siblings.names, &child->name))
			return error_no_memory();
	}
	TRY(settle(adapter, &siblings));
	for (struct ctf_node *child = node->children; child < end; child++) {
		child->declared = child->name;
		/* Readers of CTF 1.8 take one underscore off. */
		if (adapter->blueprint->is_ctf2 || !child->name ||
		    (tsdl_is_identifier(child->name) && child->name[0] != '_'))
			continue;
		if (!(child->declared = arena_printf(adapter->arena, "_%s", child->name)))
			return error_no_memory();
	}
	return NULL;
}

/* Added to the values of a field, it puts them in the order of unsigned numbers. */
static uint64_t bias_of(const struct ctf_type *type, unsigned bits)
{
	return (uint64_t)type->is_signed << (bits - 1);
}

/* Babeltrace 2.1 shows an integer of 61 to 63 bits as 0x0, whatever it holds. */
static struct tl_error *widen_hexadecimal(const struct adapter *adapter, struct ctf_node *node)
{
	bool is_hex =
		node->kind == CTF_BITS ? !adapter->blueprint->is_ctf2 : node->type->base == 16;

	if (!is_hex || node->type->bits <= 60 || node->type->bits == 64)
		return NULL;
	struct ctf_type *type = arena_new(adapter->arena, struct ctf_type);

	if (!type)
		return error_no_memory();
	*type = *node->type;
	type->bits = 64;
	node->type = type;
	return NULL;
}

/* Babeltrace reads no empty key, and keys must differ as UTF-8. NULL without memory. */
static const char *label_for_json(const struct adapter *adapter, const char *label)
{
	char *spelled = arena_array(adapter->arena, char, 3 * strlen(label) + DIGITS_ROOM);
	char *at = spelled;

	if (!at)
		return NULL;
	for (struct span rest = span_of(*label ? label : "(empty)"); rest.size;) {
		size_t size = utf8_size(rest);

		at = size ? mempcpy(at, rest.data, size) :
			    put_hex(stpcpy(at, "_"), (unsigned char)rest.data[0], 2);
		rest = span_from(rest, MAX(size, 1));
	}
	*at = '\0';
	if (strcmp(spelled, label) != 0)
		adapter->blueprint->compromises |= CTF_LABELLED;
	return spelled;
}

/* TSDL has no labels for values that the field cannot hold. */
static struct tl_error *fit_labels(const struct adapter *adapter, struct ctf_node *node)
{
	struct ctf_type *type = arena_new(adapter->arena, struct ctf_type);
	struct ctf_range *kept =
		arena_array(adapter->arena, struct ctf_range, node->type->ranges.count);
	unsigned bits = adapter->blueprint->is_ctf2 ? 64 : ctf_written_bits(node);
	uint64_t bias = bias_of(node->type, 64), least = bias - bias_of(node->type, bits);
	uint64_t most = least + (UINT64_MAX >> (64 - bits));
	const char *label = NULL;

	if (!type || !kept)
		return error_no_memory();
	*type = *node->type;
	type->ranges = (struct ctf_ranges){ kept };
	vector_each(range, &node->type->ranges) {
		uint64_t low = MAX(range->low + bias, least), high = MIN(range->high + bias, most);

		if (range == node->type->ranges.items || range->label != range[-1].label)
			label = adapter->blueprint->is_ctf2 ?
					label_for_json(adapter, range->label) :
					range->label;
		if (!label)
			return error_no_memory();
		if (low <= high)
			kept[type->ranges.count++] =
				(struct ctf_range){ low - bias, high - bias, label };
	}
	node->type = type;
	return NULL;
}

static int compare_ranges(const void *left, const void *right)
{
	return COMPARE(((const struct ctf_range *)left)->low,
		       ((const struct ctf_range *)right)->low);
}

/* Also true if there is no memory to tell. */
static bool choices_overlap(const struct ctf_node *node)
{
	CLEANUP(ctf_ranges_free) ctf_range_vector sorted = { 0 };
	uint64_t bias = bias_of(node->source->type, 64);

	vector_each(choice, &node->choices) {
		struct ctf_range range = { choice->low + bias, choice->high + bias };

		if (!vector_push(&sorted, range))
			return true;
	}
	vector_sort(&sorted, compare_ranges);
	for (size_t i = 1; i < sorted.count; i++) {
		if (sorted.items[i].low <= sorted.items[i - 1].high)
			return true;
	}
	return false;
}

/* The label that chooses this option and no other, and that TSDL can use as its name; or NULL. */
static const char *label_of(const struct adapter *adapter, const struct ctf_node *variant,
			    uint32_t option)
{
	const char *name = variant->children[option].name, *label = NULL;
	size_t unmatched = 0;

	vector_each(choice, &variant->choices)
		unmatched += choice->option == option;
	vector_each(range, &variant->source->type->ranges) {
		if (!label && name && !strcmp(range->label + (range->label[0] == '_'), name))
			label = range->label;
		if (range->label != label)
			continue;
		size_t before = unmatched;

		vector_each(choice, &variant->choices)
			unmatched -= choice->option == option && choice->low == range->low &&
				     choice->high == range->high;
		if (unmatched == before)
			return NULL;
	}
	return label && !unmatched && tsdl_is_identifier(label) && !is_reserved(adapter, name) ?
		       label :
		       NULL;
}

static bool holds_slot(const struct ctf_node *node, uint32_t slot)
{
	for (uint32_t i = 0; i < node->child_count; i++) {
		if (holds_slot(&node->children[i], slot))
			return true;
	}
	return node->slot == slot;
}

/* Only CTF 2 has paths into a variant from outside, and only to what all its options hold. */
static bool can_reach_source(const struct adapter *adapter, const struct ctf_node *node)
{
	for (const struct ctf_node *outer = node->source->parent;
	     outer && !ctf_node_encloses(outer, node); outer = outer->parent) {
		for (uint32_t i = 0; outer->kind != CTF_STRUCT && i < outer->child_count; i++) {
			if (!adapter->blueprint->is_ctf2 || outer->kind != CTF_VARIANT ||
			    !holds_slot(&outer->children[i], node->source->slot))
				return false;
		}
	}
	return true;
}

static bool can_keep_source(const struct adapter *adapter, const struct ctf_node *node)
{
	if (!node->source || !can_reach_source(adapter, node) || choices_overlap(node))
		return false;
	if (adapter->blueprint->is_ctf2 || node->kind < CTF_STRUCT)
		return true;
	/* Babeltrace takes only a single name for a tag. */
	if (node->kind == CTF_OPTIONAL || !ctf_node_encloses(node->source->parent, node) ||
	    ctf_is_shadowed(node, node->source))
		return false;
	for (uint32_t i = 0; i < node->child_count; i++) {
		if (ctf_has_child_written(node, i) && !label_of(adapter, node, i))
			return false;
	}
	return true;
}

static const struct ctf_type structure = { CTF_STRUCT };

/* Lets `tag` hold the number of the option. In CTF 1.8, an optional gains the option "none". */
static struct tl_error *number_options(const struct adapter *adapter, struct ctf_node *node,
				       struct ctf_type *tag)
{
	bool has_labels = !adapter->blueprint->is_ctf2;
	struct ctf_range *choices =
		arena_array(adapter->arena, struct ctf_range, node->child_count + 1);

	if (!choices)
		return error_no_memory();
	for (uint32_t i = 0; i < node->child_count; i++) {
		choices[i] = (struct ctf_range){ i, i, .option = i };
		if (has_labels && !(choices[i].label = node->children[i].name =
					    arena_printf(adapter->arena, "option_%u", i)))
			return error_no_memory();
	}
	if (has_labels && node->kind == CTF_OPTIONAL) {
		node->kind = CTF_VARIANT;
		choices[1] = (struct ctf_range){ CTF_NO_OPTION, CTF_NO_OPTION, "none", 1 };
		node->children[node->child_count++] =
			(struct ctf_node){ &structure, .name = "none", .kind = CTF_STRUCT };
	}
	node->choices = (struct ctf_ranges){ choices, node->child_count };
	if (has_labels)
		tag->ranges = node->choices;
	return NULL;
}

/*
 * Turns `*node` into a structure of the length or the option, which its part of the record holds,
 * and of itself. Then `*node` is that second member.
 */
static struct tl_error *give_own_source(const struct adapter *adapter, struct ctf_node **node)
{
	struct ctf_node *outer = *node, *members = arena_array(adapter->arena, struct ctf_node, 2);
	struct ctf_type *number = arena_new(adapter->arena, struct ctf_type);
	bool has_options = outer->kind > CTF_STRUCT;
	const char *name = has_options ? "chosen" : "length";

	if (!members || !number)
		return error_no_memory();
	adapter->blueprint->compromises |= CTF_TAGGED;
	*number = (struct ctf_type){ CTF_INTEGER, .bits = 32 };
	members[0] =
		(struct ctf_node){ number,
				   name,
				   name,
				   outer,
				   .offset = has_options ? 0 : offsetof(struct ctf_slice, count),
				   .size = sizeof(uint32_t),
				   .is_plain = true,
				   .is_big_endian = HOST_IS_BIG_ENDIAN };
	*(*node = &members[1]) = *outer;
	members[1].declared = members[1].name = "value";
	members[1].parent = outer;
	members[1].offset = 0;
	members[1].source = members;
	*outer = (struct ctf_node){
		&structure, outer->declared,         outer->name,       outer->parent, members,
		2,          .offset = outer->offset, .kind = CTF_STRUCT
	};
	return has_options ? number_options(adapter, *node, number) : NULL;
}

/* Leaves out a packet's bookkeeping, which is written anew, and has room for one more. */
static struct tl_error *copy_children(const struct adapter *adapter, struct ctf_node *node)
{
	const struct ctf_node *originals = node->children;
	uint32_t count = node->child_count, shift = 0;

	if (!(node->children = arena_array(adapter->arena, struct ctf_node, count + 1)))
		return error_no_memory();
	node->child_count = 0;
	if (adapter->guest && !node->parent) {
		node->children[node->child_count] = *adapter->guest;
		node->children[node->child_count++].name = "event_context";
		shift = node->offset;
		node->offset = 0;
	}
	for (uint32_t i = 0; i < count; i++) {
		const struct ctf_node *from = &originals[i];

		if (node->kind == CTF_STRUCT && ctf_node_is_hidden(from))
			continue;
		struct ctf_node *copy = &node->children[node->child_count++];

		*copy = *from;
		copy->offset += shift;
		if (from->slot && !map_put(&adapter->blueprint->sources, (uintptr_t)from, copy))
			return error_no_memory();
	}
	return NULL;
}

/* `node` is a copy whose children and source are still the original's. */
static struct tl_error *adapt(const struct adapter *adapter, struct ctf_node *node)
{
	struct ctf_blueprint *blueprint = adapter->blueprint;

	if (!blueprint->is_ctf2 &&
	    (node->kind == CTF_BITS || node->kind == CTF_BOOLEAN || node->type->is_blob))
		blueprint->compromises |= CTF_AS_INTEGERS;
	if (ctf_is_number(node->kind)) {
		TRY(widen_hexadecimal(adapter, node));
		return node->type->ranges.count ? fit_labels(adapter, node) : NULL;
	}
	/* Records hold all text as UTF-8, so the length of any other no longer fits. */
	if (node->kind == CTF_TEXT && node->type->unit != 1) {
		node->kind = CTF_STRING;
		node->source = NULL;
	}
	if (node->kind >= CTF_ARRAY)
		TRY(copy_children(adapter, node));
	if (node->source) {
		node->source = map_get(&blueprint->sources, (uintptr_t)node->source);
		if (!can_keep_source(adapter, node))
			TRY(give_own_source(adapter, &node));
	}
	if (node->child_count &&
	    (node->kind == CTF_STRUCT || (node->kind == CTF_VARIANT && blueprint->is_ctf2)))
		TRY(name_children(adapter, node));
	for (uint32_t i = 0; i < node->child_count; i++) {
		node->children[i].parent = node;
		if (node->kind == CTF_VARIANT && !blueprint->is_ctf2)
			node->children[i].declared = label_of(adapter, node, i);
	}
	for (uint32_t i = 0; i < node->child_count; i++) {
		if (ctf_has_child_written(node, i))
			TRY(adapt(adapter, &node->children[i]));
	}
	return NULL;
}

/* Scopes come in the order in which they are decoded. */
static struct tl_error *adapt_scope(struct adapter adapter, const struct ctf_node **root)
{
	if (!*root && !adapter.guest)
		return NULL;
	struct ctf_node *copy = arena_new(adapter.arena, struct ctf_node);

	if (!copy)
		return error_no_memory();
	*copy = *root ? **root : (struct ctf_node){ &structure, .kind = CTF_STRUCT };
	*root = copy;
	return adapt(&adapter, copy);
}

struct tl_error *ctf_adapt_stream(struct ctf_blueprint *blueprint, struct arena *arena,
				  struct ctf_stream_plan *stream)
{
	TRY(adapt_scope((struct adapter){ blueprint, arena, CTF_PACKET_CONTEXT },
			&stream->packet_context));
	return adapt_scope((struct adapter){ blueprint, arena, CTF_COMMON_CONTEXT },
			   &stream->common_context);
}

static bool depends_on_fields(const struct ctf_node *node)
{
	for (uint32_t i = 0; i < node->child_count; i++) {
		if (depends_on_fields(&node->children[i]))
			return true;
	}
	return node->source != NULL;
}

struct tl_error *ctf_adapt_event(struct ctf_blueprint *blueprint, struct arena *arena,
				 struct ctf_event_plan *event)
{
	struct adapter payload = { blueprint, arena, CTF_PAYLOAD };

	/* Babeltrace 2.1 crashes on a sequence or a variant in an event's own context in TSDL. */
	if (!blueprint->is_ctf2 && event->context && depends_on_fields(event->context)) {
		blueprint->compromises |= CTF_MOVED;
		payload.guest = event->context;
		event->context = NULL;
	}
	TRY(adapt_scope((struct adapter){ blueprint, arena, CTF_SPECIFIC_CONTEXT },
			&event->context));
	return adapt_scope(payload, &event->payload);
}

struct tl_error *ctf_adapt_globals(struct ctf_blueprint *blueprint, struct arena *arena)
{
	CLEANUP(siblings_free) struct siblings settings = { 0 };
	CLEANUP(siblings_free) struct siblings clocks = { 0 };
	struct adapter adapter = { blueprint, arena, CTF_SCOPES };

	vector_each(setting, &blueprint->environment) {
		if (!vector_push(&settings.names, &setting->name))
			return error_no_memory();
	}
	vector_each(clock, &blueprint->clocks) {
		if (!vector_push(&clocks.names, &(*clock)->id))
			return error_no_memory();
	}
	TRY(settle(&adapter, &settings));
	return settle(&adapter, &clocks);
}
