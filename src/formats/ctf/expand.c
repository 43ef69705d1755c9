#include "formats/ctf/expand.h"

#include "formats/ctf/link.h"

/* A field with a long dotted name counts as several. */
#define PATH_BYTES_PER_FIELD 256

static bool can_mean(const struct ctf_type *type, enum ctf_meaning meaning)
{
	if (meaning == CTF_UUID)
		return type->kind == CTF_ARRAY && !type->location &&
		       type->length == CTF_UUID_SIZE && type->members->type->bits == 8 &&
		       type->members->type->alignment == 8;
	return type->kind == CTF_INTEGER && (!type->is_signed || meaning == CTF_CPU) &&
	       (meaning != CTF_MAGIC || type->bits == 32);
}

static bool is_in_array(const struct ctf_node *node)
{
	while (node && node->kind != CTF_ARRAY)
		node = node->parent;
	return node != NULL;
}

/* The linker limits the steps, before the next field. */
static bool has_sibling(struct ctf_expander *expander, const struct ctf_node *node,
			const char *name)
{
	const struct ctf_type *parent = node->parent->type;

	for (size_t i = 0; i < parent->member_count; i++, expander->steps++) {
		const char *other = parent->members[i].name;

		if (!strcmp(other + (other[0] == '_'), name))
			return true;
	}
	return false;
}

/* Where the usual name is missing, a packet's time may have any that ends as that does. */
static bool has_name_for(struct ctf_expander *expander, const struct ctf_node *node,
			 enum ctf_meaning meaning)
{
	const char *usual = ctf_meaning_names[meaning].field;

	if (!node->name || !strcmp(node->name, usual))
		return node->name != NULL;
	return (meaning == CTF_BEGIN_TIME || meaning == CTF_END_TIME) && node->type->clock &&
	       span_ends(span_of(node->name), strchr(usual, '_')) &&
	       !has_sibling(expander, node, usual);
}

static uint32_t meanings_of(struct ctf_expander *expander, const struct ctf_node *node)
{
	bool by_name = !expander->schema->is_ctf2;
	const struct ctf_type *type = node->type;
	uint32_t meanings = 0;

	if (expander->scope > CTF_EVENT_HEADER || is_in_array(node->parent))
		return 0;
	for (enum ctf_meaning meaning = 0; meaning < CTF_MEANINGS; meaning++) {
		const struct ctf_meaning_name *known = &ctf_meaning_names[meaning];
		bool is_named = (by_name || !known->role) && has_name_for(expander, node, meaning);

		if (known->scope == expander->scope && can_mean(type, meaning) &&
		    (is_named || type->meanings & CTF_MEANS(meaning) ||
		     (meaning == CTF_EVENT_TIME && type->clock)))
			meanings |= CTF_MEANS(meaning);
	}
	return meanings;
}

static struct tl_error *note_clock(struct ctf_expander *expander, const struct ctf_node *node)
{
	const char *clock = node->type->clock;

	if (!clock)
		return NULL;
	if (!map_get(&expander->schema->clocks, (uintptr_t)clock))
		return ctf_expander_error(expander, "the clock '%s' is not declared", clock);
	if (expander->scope > CTF_EVENT_HEADER || expander->scope == CTF_PACKET_HEADER)
		return NULL;
	if (expander->clock && expander->clock != clock)
		return ctf_expander_error(expander, "the stream has times of two clocks");
	expander->clock = clock;
	return NULL;
}

/* CTF 1.8 escapes a name with one underscore. It stays where it tells two members apart. */
static const char *shown_name(struct ctf_expander *expander, const struct ctf_type *parent,
			      const char *name)
{
	if (expander->schema->is_ctf2 || !name || name[0] != '_')
		return name;
	const char *bare = intern_find(&expander->schema->names, span_of(name + 1));

	expander->steps += bare ? parent->member_count : 0;
	for (size_t i = 0; bare && bare[0] != '_' && i < parent->member_count; i++) {
		if (parent->members[i].name == bare)
			return name;
	}
	return name + 1;
}

static struct tl_error *expand(struct ctf_expander *expander, struct ctf_node *node, unsigned depth,
			       size_t path_size)
{
	const struct ctf_type *type = node->type;

	path_size += node->name ? strlen(node->name) : 0;
	expander->node_count += type->member_count + path_size / PATH_BYTES_PER_FIELD;
	if (depth > CTF_MAX_NESTING)
		return ctf_expander_error(expander, "types nest more than %d deep",
					  CTF_MAX_NESTING);
	if (expander->node_count > CTF_MAX_FIELDS)
		return ctf_expander_error(expander, "there are more than %d fields in all",
					  CTF_MAX_FIELDS);
	node->kind = type->kind;
	node->is_big_endian =
		(type->order ? type->order : expander->schema->order) == CTF_BIG_ENDIAN;
	node->meanings = meanings_of(expander, node);
	TRY(note_clock(expander, node));
	TRY(ctf_link(expander, node));
	if (type->member_count &&
	    !(node->children =
		      arena_array(&expander->schema->arena, struct ctf_node, type->member_count)))
		return error_no_memory();
	node->is_open = true;
	for (const struct ctf_member *member = type->members;
	     node->child_count < type->member_count; member++) {
		struct ctf_node *child = &node->children[node->child_count++];

		*child = (struct ctf_node){ member->type, member->name,
					    shown_name(expander, type, member->name), node };
		TRY(expand(expander, child, depth + 1, path_size));
	}
	node->is_open = false;
	return NULL;
}

struct tl_error *ctf_expand(struct ctf_expander *expander, enum ctf_scope scope,
			    const struct ctf_type *type)
{
	struct ctf_node *root = type ? arena_new(&expander->schema->arena, struct ctf_node) : NULL;

	expander->scope = scope;
	expander->roots[scope] = root;
	if (!root)
		return type ? error_no_memory() : NULL;
	root->type = type;
	return expand(expander, root, 0, 0);
}
