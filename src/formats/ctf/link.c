#include "formats/ctf/link.h"

/* Keeps the searches through members and labels from taking quadratic time. */
#define MAX_STEPS 50000000

struct search {
	struct ctf_expander *expander;
	const struct ctf_node *dependent;
	const struct ctf_location *location;
	/* Several, where a path leads through the options of a variant. */
	VECTOR(struct ctf_node *) found;
	bool failed, out_of_memory;
};

static void search_free(struct search *search)
{
	vector_free(&search->found);
}

static struct ctf_node *child_named(struct search *search, const struct ctf_node *node,
				    const char *name)
{
	for (uint32_t i = node->child_count; i--; search->expander->steps++) {
		if (node->children[i].declared == name)
			return &node->children[i];
	}
	return NULL;
}

/* Follows the path from its name number `next` on. */
static void descend(struct search *search, struct ctf_node *node, size_t next)
{
	const char *name = next < search->location->length ? search->location->path[next] : NULL;
	bool is_wrapper = node && node->kind >= CTF_ARRAY && node->kind != CTF_STRUCT;
	bool names_options = !search->expander->schema->is_ctf2;
	struct ctf_node *option;

	search->expander->steps++;
	if (!node || node == search->dependent || (node->kind == CTF_ARRAY && !node->is_open)) {
		search->failed = true;
	} else if (!is_wrapper && name) {
		descend(search, child_named(search, node, name), next + 1);
	} else if (!is_wrapper) {
		search->out_of_memory |= !vector_push(&search->found, node);
	} else if (names_options && name && (option = child_named(search, node, name))) {
		descend(search, option, next + 1);
	} else {
		/* From inside an option or an element, a path can only mean that one. */
		for (uint32_t i = node->is_open ? node->child_count - 1 : 0; i < node->child_count;
		     i++)
			descend(search, &node->children[i], next);
	}
}

static bool try_from(struct search *search, struct ctf_node *start, size_t next)
{
	search->failed = false;
	search->found.count = 0;
	descend(search, start, next);
	return !search->failed && search->found.count;
}

static struct ctf_node *enclosing_struct(const struct ctf_node *node)
{
	struct ctf_node *outer = node ? node->parent : NULL;

	while (outer && outer->kind != CTF_STRUCT)
		outer = outer->parent;
	return outer;
}

/* CTF 1.8 looks outward for the first name, and then in the scopes before. */
static bool search_outward(struct search *search, const struct ctf_type *seen)
{
	const struct ctf_expander *expander = search->expander;

	for (struct ctf_node *outer = enclosing_struct(search->dependent); outer;
	     outer = enclosing_struct(outer)) {
		struct ctf_node *first = child_named(search, outer, search->location->path[0]);

		if (first && (!seen || first->type == seen) && try_from(search, first, 1))
			return true;
	}
	for (unsigned scope = expander->scope; scope--;) {
		if (try_from(search, expander->roots[scope], 0))
			return true;
	}
	return false;
}

static bool find(struct search *search)
{
	const struct ctf_location *location = search->location;
	const struct ctf_expander *expander = search->expander;
	struct ctf_node *start = enclosing_struct(search->dependent);
	size_t next = 0;

	if (location->origin != CTF_SCOPES)
		return location->origin <= expander->scope && location->path[0] &&
		       try_from(search, expander->roots[location->origin], 0);
	if (!expander->schema->is_ctf2)
		return search_outward(search, location->seen);
	for (; !location->path[next]; next++)
		start = enclosing_struct(start);
	return try_from(search, start, next);
}

/* What the source has to be, if it is not. */
static const char *objection(const struct ctf_node *node, const struct ctf_type *source,
			     const struct ctf_type *first)
{
	if (node->kind == CTF_OPTIONAL && !node->type->ranges.count)
		return source->kind == CTF_BOOLEAN ? NULL : "a boolean";
	if (source->kind != CTF_INTEGER || source->is_signed != first->is_signed)
		return "an integer";
	return node->kind <= CTF_ARRAY && source->is_signed ? "unsigned" : NULL;
}

/* CTF 1.8 chooses the option that has the name of the tag's label. */
static struct tl_error *match_labels(struct ctf_expander *expander, struct ctf_node *node)
{
	CLEANUP(ctf_ranges_free) ctf_range_vector choices = { 0 };
	const struct ctf_type *type = node->type;

	vector_each(range, &node->source->type->ranges) {
		struct ctf_range choice = { range->low, range->high, .option = CTF_NO_OPTION };

		for (uint32_t i = 0; i < type->member_count && ++expander->steps < MAX_STEPS; i++) {
			const char *name = type->members[i].name;

			if (ctf_label_names(range->label, name) &&
			    (choice.option == CTF_NO_OPTION || range->label == name))
				choice.option = i;
		}
		if (choice.option != CTF_NO_OPTION && !vector_push(&choices, choice))
			return error_no_memory();
	}
	if (!choices.count)
		return ctf_error_at(expander->schema, type->location->position,
				    "the tag must be an enumeration whose labels name the options");
	return ctf_keep_ranges(expander->schema, &choices, &node->choices);
}

struct tl_error *ctf_link(struct ctf_expander *expander, struct ctf_node *node)
{
	const struct ctf_location *location = node->type->location;
	CLEANUP(search_free) struct search search = { expander, node, location };

	if (expander->steps > MAX_STEPS)
		return ctf_expander_error(expander, "the types are too intricate");
	if (!location)
		return node->kind == CTF_VARIANT ?
			       ctf_expander_error(expander, "a variant has no tag") :
			       NULL;
	const char *name = location->path[location->length - 1];

	if (!find(&search))
		return search.out_of_memory ? error_no_memory() :
					      ctf_error_at(expander->schema, location->position,
							   "no field '%s' is decoded before", name);
	node->source = search.found.items[0];
	for (const struct ctf_node *outer = node->source->parent; outer && !outer->is_open;
	     outer = outer->parent)
		node->may_lack_source |= outer->kind > CTF_STRUCT && search.found.count == 1;
	if (!node->source->slot)
		node->source->slot = ++expander->slot_count;
	vector_each(source, &search.found) {
		const char *wanted = objection(node, (*source)->type, node->source->type);

		if (wanted)
			return ctf_error_at(expander->schema, location->position,
					    "the field '%s' must be %s", name, wanted);
		(*source)->slot = node->source->slot;
	}
	vector_each(range, &node->type->ranges) {
		if (node->source->type->is_signed ? (int64_t)range->high < (int64_t)range->low :
						    range->high < range->low)
			return ctf_error_at(expander->schema, location->position,
					    "a range does not fit the sign of the field '%s'",
					    name);
	}
	node->choices = node->type->ranges;
	return node->kind == CTF_VARIANT && !expander->schema->is_ctf2 ?
		       match_labels(expander, node) :
		       NULL;
}
