#include "analysis/call_tree.h"

#include <stdio.h>

#define KNOWN_BITS 15
#define MOST_INLINED 64

/* A cache, so that memory does not grow with the number of processes. */
struct known_address {
	const void *space;
	uint64_t address;
	struct label *label;
	const struct call_node *path; /* below `inlined`; NULL if `label` is all there is */
	unsigned how;
};

struct tl_error *call_tree_init(struct call_tree *tree, const struct session *session,
				const struct symbol_options *options)
{
	*tree = (struct call_tree){ .spare_label.name = "",
				    .spare_node.label = &tree->spare_label };
	tree->inlined = call_tree_root(tree, NULL);
	if (!(tree->known = calloc((size_t)1 << KNOWN_BITS, sizeof(*tree->known))))
		return error_no_memory();
	return namer_new(session, options ?: &(struct symbol_options){ 0 }, &tree->namer);
}

struct tl_error *call_tree_error(const struct call_tree *tree)
{
	return tree->failed ? error_no_memory() : NULL;
}

void call_tree_free(struct call_tree *tree)
{
	namer_free(tree->namer);
	vector_free(&tree->labels);
	vector_free(&tree->nodes);
	free(tree->known);
	intern_free(&tree->names);
	map_free(&tree->labels_by_name);
	map_free(&tree->children);
	arena_free(&tree->arena);
}

struct label *call_tree_label(struct call_tree *tree, struct span text, enum label_kind kind)
{
	const char *name = intern(&tree->names, span_to_nul(text));
	uint64_t key = (uint64_t)(uintptr_t)name << 2 | kind;
	struct label *label = map_get(&tree->labels_by_name, key);

	if (label)
		return label;
	if (name && (label = arena_new(&tree->arena, struct label))) {
		*label = (struct label){ name, kind, (uint32_t)tree->labels.count };
		if (vector_push(&tree->labels, label) && map_put(&tree->labels_by_name, key, label))
			return label;
	}
	tree->failed = true;
	return &tree->spare_label;
}

struct call_node *call_tree_root(struct call_tree *tree, struct label *label)
{
	struct call_node *node = arena_new(&tree->arena, struct call_node);

	if (!node || tree->nodes.count == UINT32_MAX || !vector_push(&tree->nodes, node)) {
		tree->failed = true;
		return &tree->spare_node;
	}
	*node = (struct call_node){ .label = label, .index = (uint32_t)tree->nodes.count };
	return node;
}

struct call_node *call_tree_find_child(struct call_tree *tree, struct call_node *parent,
				       struct label *label)
{
	uint64_t key = (uint64_t)parent->index << 32 | label->index;
	/* Most nodes never have a second child, and those stay out of the map. */
	struct call_node *first = parent->recent;
	struct call_node *child = first ? map_get(&tree->children, key) : NULL;

	if (child)
		return parent->recent = child;
	child = call_tree_root(tree, label);
	if (tree->failed)
		return &tree->spare_node;
	child->parent = parent;
	child->depth = parent->depth + 1;
	tree->failed =
		first && (!map_put(&tree->children, key, child) ||
			  !map_put(&tree->children,
				   (uint64_t)parent->index << 32 | first->label->index, first));
	return parent->recent = child;
}

/* A profile has too many unknown addresses to keep them apart, so there they go by binary. */
static struct label *label_of(struct call_tree *tree, const struct stack_frame *frame,
			      bool is_profile)
{
	enum label_kind kind = frame->in_kernel ? LABEL_KERNEL : LABEL_USER;
	const char *slash = memrchr(frame->binary.data, '/', frame->binary.size);
	char room[TEXT_ROOM] = "0x";

	if (frame->name.size)
		return call_tree_label(tree, frame->name, kind);
	if (!is_profile)
		*put_hex(room + 2, frame->address, 1) = '\0';
	else if (slash)
		snprintf(room, sizeof(room), "[%.*s]",
			 SPAN_ARGS(span_between(slash + 1, span_end(frame->binary))));
	else
		return call_tree_label(tree, frame->binary.size ? frame->binary : SPAN("[unknown]"),
				       kind);
	return call_tree_label(tree, span_of(room), kind);
}

static NO_INLINE void learn(struct call_tree *tree, struct known_address *known,
			    const struct trace *trace, const struct annotation *note,
			    struct stack_entry entry, bool is_profile)
{
	struct stack_frame frames[MOST_INLINED];
	size_t count = stack_entry_frames(tree->namer, trace, note, entry, frames, MOST_INLINED);
	struct call_node *path = count > 1 ? tree->inlined : NULL;

	while (count--) {
		known->label = label_of(tree, &frames[count], is_profile);
		path = path ? call_tree_child(tree, path, known->label) : NULL;
	}
	known->path = path;
}

static ALWAYS_INLINE const struct known_address *look_up(struct call_tree *tree,
							 const struct trace *trace,
							 const struct annotation *note,
							 struct stack_entry entry, bool is_profile)
{
	const void *space = (const void *)address_space_for(note, entry.kind) ?: trace;
	unsigned how = entry.kind << 1 | is_profile;
	struct known_address *known =
		&tree->known[hash_integer(entry.address + (uintptr_t)space * 1021) >>
			     (64 - KNOWN_BITS)];

	if (unlikely(known->address != entry.address || known->space != space ||
		     known->how != how)) {
		*known = (struct known_address){ space, entry.address, .how = how };
		learn(tree, known, trace, note, entry, is_profile);
	}
	return known;
}

struct label *call_tree_function(struct call_tree *tree, const struct event *event,
				 const struct annotation *note, enum part part)
{
	enum role role = event->class->role;
	bool is_user = role == ROLE_USER_CALL_ENTRY || role == ROLE_USER_CALL_EXIT;
	struct stack_entry entry = { { event_part(event, part) },
				     is_user ? ADDRESS_USER : ADDRESS_KERNEL };

	return look_up(tree, event->class->trace, note, entry, false)->label;
}

static struct call_node *follow_path(struct call_tree *tree, struct call_node *top,
				     const struct call_node *path)
{
	return path->parent ?
		       call_tree_child(tree, follow_path(tree, top, path->parent), path->label) :
		       top;
}

struct call_node *call_tree_stack(struct call_tree *tree, struct call_node *top,
				  const struct event *event, const struct annotation *note)
{
	const struct trace *trace = event->class->trace;
	struct stack_entry entries[MAX_FRAMES];
	size_t count = stack_entries(tree->namer, event, note, entries, MAX_FRAMES);

	if (!count && event->class->role == ROLE_SAMPLE)
		count = sample_address(event, entries);
	while (count--) {
		const struct known_address *known =
			look_up(tree, trace, note, entries[count], trace->has_side_records);

		top = unlikely(known->path) ? follow_path(tree, top, known->path) :
					      call_tree_child(tree, top, known->label);
	}
	return top;
}

/* Flame graph scripts write a task's blanks as underscores. */
static char folded_char(char c, enum label_kind kind)
{
	if (c == ';')
		return ':';
	return (unsigned char)c < ' ' || (c == ' ' && kind == LABEL_TASK) ? '_' : c;
}

const char *call_node_folded(const struct call_node *node, struct text *scratch)
{
	size_t size = !node->parent;

	for (const struct call_node *at = node; at->parent; at = at->parent)
		size += strlen(at->label->name) + 1;
	scratch->size = 0;
	char *start = text_extend(scratch, size);

	if (!start)
		return "";
	start[--size] = '\0';
	for (; node->parent; node = node->parent) {
		for (size_t i = strlen(node->label->name); i--;)
			start[--size] = folded_char(node->label->name[i], node->label->kind);
		if (size)
			start[--size] = ';';
	}
	return start;
}
