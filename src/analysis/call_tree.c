#include "analysis/call_tree.h"

#include <stdio.h>

#include "base/huge.h"

#define ADDRESS_BITS 15
#define CALLERS_BITS 16
/* A tree gets its nodes in small slabs, until it has many. */
#define SMALL_SLAB (32 * KIB)
#define SMALL_SLABS 16
#define MOST_WAITING 32
#define MOST_INLINED 64
#define LONGEST_TEXT (256 * KIB)

/* A cache, so that memory does not grow with the number of processes. */
struct known_address {
	const void *space;
	uint64_t address;
	struct label *label;
	uint32_t path; /* the index of a node below `inlined`; 0 if `label` is all there is */
	unsigned how;
};

/* Another cache: samples differ in their innermost frame far more often than in the rest. */
struct known_callers {
	uint64_t hash;
	struct call_node *node;
};

/* A stack on its way down the tree, a part at a time. */
struct descent {
	struct call_node *at;
	const struct trace *trace;
	const struct annotation *note;
	struct stack_entry *entries;
	size_t start, end; /* of the next part; nothing is left from `end` on */
	uint64_t hash;     /* of that part and `at` */
};

struct stack_caches {
	struct known_address addresses[(size_t)1 << ADDRESS_BITS];
	struct known_callers callers[(size_t)1 << CALLERS_BITS];
	/* These descend side by side, so that their misses of the processor's cache overlap. */
	struct descent waiting[MOST_WAITING];
	struct annotation notes[MOST_WAITING];
	struct stack_entry entries[4 * MAX_FRAMES];
	size_t waiting_count, entry_count;
};

struct tl_error *call_tree_init(struct call_tree *tree, const struct session *session,
				const struct symbol_options *options)
{
	*tree = (struct call_tree){ .spare_label = { "", SPAN("") },
				    .spare_node.label = &tree->spare_label };
	tree->inlined = call_tree_root(tree, NULL);
	if (!(tree->caches = huge_calloc(1, sizeof(*tree->caches))))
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
	free(tree->caches);
	intern_free(&tree->names);
	map_free(&tree->labels_by_name);
	map_free(&tree->labels_by_text);
	map_free(&tree->children);
	vector_each(slab, &tree->slabs)
		free(*slab);
	vector_free(&tree->slabs);
	arena_free(&tree->arena);
}

/* Flame graph scripts write a task's blanks as underscores. */
static struct span folded_name(struct arena *arena, const char *name, enum label_kind kind)
{
	char *copy = arena_string(arena, span_of(name));

	for (char *c = copy; c && *c; c++) {
		if (*c == ';')
			*c = ':';
		else if ((unsigned char)*c < ' ' || (*c == ' ' && kind == LABEL_TASK))
			*c = '_';
	}
	return copy ? span_of(copy) : (struct span){ 0 };
}

struct label *call_tree_label(struct call_tree *tree, struct span text, enum label_kind kind)
{
	const char *name = intern(&tree->names, span_to_nul(text));
	uint64_t key = (uint64_t)(uintptr_t)name << 2 | kind;
	struct label *label = map_get(&tree->labels_by_name, key);

	if (label)
		return label;
	if (name && (label = arena_new(&tree->arena, struct label))) {
		*label = (struct label){ name, folded_name(&tree->arena, name, kind), kind,
					 (uint32_t)tree->labels.count };
		if (label->folded.data && vector_push(&tree->labels, label) &&
		    map_put(&tree->labels_by_name, key, label))
			return label;
	}
	tree->failed = true;
	return &tree->spare_label;
}

static NO_INLINE bool add_slab(struct call_tree *tree)
{
	size_t size = tree->slabs.count < SMALL_SLABS ? SMALL_SLAB : HUGE_PAGE;
	struct call_node *slab = huge_calloc(1, size);

	if (!slab || !vector_push(&tree->slabs, slab)) {
		free(slab);
		return false;
	}
	tree->unused = slab;
	tree->slab_end = slab + size / sizeof(*slab);
	return true;
}

struct call_node *call_tree_root(struct call_tree *tree, struct label *label)
{
	struct call_node *node =
		tree->unused != tree->slab_end || add_slab(tree) ? tree->unused++ : NULL;

	if (!node || tree->nodes.count == UINT32_MAX || !vector_push(&tree->nodes, node)) {
		tree->failed = true;
		return &tree->spare_node;
	}
	*node = (struct call_node){ .label = label, .index = (uint32_t)tree->nodes.count - 1 };
	return node;
}

struct call_node *call_tree_find_child(struct call_tree *tree, struct call_node *parent,
				       struct label *label)
{
	uint64_t key = (uint64_t)parent->index << 32 | label->index;
	/* Most nodes never have a second child, and those stay out of the map. */
	struct call_node *first = parent->recent;
	const struct label *first_label = parent->recent_label;
	struct call_node *child = first ? map_get(&tree->children, key) : NULL;

	parent->recent_label = label;
	if (child)
		return parent->recent = child;
	child = call_tree_root(tree, label);
	if (tree->failed)
		return parent->recent = &tree->spare_node;
	child->parent = parent;
	child->depth = parent->depth + 1;
	tree->failed =
		first && (!map_put(&tree->children, key, child) ||
			  !map_put(&tree->children,
				   (uint64_t)parent->index << 32 | first_label->index, first));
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

/* The namer's texts last, so their addresses tell which labels they were given before. */
static struct label *recall_label(struct call_tree *tree, const struct stack_frame *frame,
				  bool is_profile)
{
	struct span text = frame->name.size ? frame->name : frame->binary;

	if (!text.size || (!frame->name.size && !is_profile))
		return label_of(tree, frame, is_profile);
	uint64_t key =
		(uint64_t)(uintptr_t)text.data << 2 | !frame->name.size << 1 | frame->in_kernel;
	struct label *label = map_get(&tree->labels_by_text, key);

	if (!label) {
		label = label_of(tree, frame, is_profile);
		tree->failed |= !map_put(&tree->labels_by_text, key, label);
	}
	return label;
}

static NO_INLINE void learn(struct call_tree *tree, struct known_address *known,
			    const struct trace *trace, const struct annotation *note,
			    struct stack_entry entry, bool is_profile)
{
	struct stack_frame frames[MOST_INLINED];
	size_t count = stack_entry_frames(tree->namer, trace, note, entry, frames, MOST_INLINED);
	struct call_node *path = count > 1 ? tree->inlined : NULL;

	while (count--) {
		known->label = recall_label(tree, &frames[count], is_profile);
		path = path ? call_tree_child(tree, path, known->label) : NULL;
	}
	known->path = path ? path->index : 0;
}

static const void *space_of(const struct trace *trace, const struct annotation *note,
			    struct stack_entry entry)
{
	return (const void *)address_space_for(note, entry.kind) ?: trace;
}

static struct known_address *slot_of(const struct call_tree *tree, const void *space,
				     uint64_t address)
{
	return &tree->caches->addresses[hash_integer(address + (uintptr_t)space * 1021) >>
					(64 - ADDRESS_BITS)];
}

static ALWAYS_INLINE const struct known_address *look_up(struct call_tree *tree,
							 const struct trace *trace,
							 const struct annotation *note,
							 struct stack_entry entry, bool is_profile)
{
	const void *space = space_of(trace, note, entry);
	unsigned how = entry.kind << 1 | is_profile;
	struct known_address *known = slot_of(tree, space, entry.address);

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

static struct call_node *descend(struct call_tree *tree, struct call_node *top,
				 const struct trace *trace, const struct annotation *note,
				 const struct stack_entry *entries, size_t count)
{
	for (size_t i = 0; i < count; i++)
		__builtin_prefetch(
			slot_of(tree, space_of(trace, note, entries[i]), entries[i].address));
	while (count--) {
		const struct known_address *known =
			look_up(tree, trace, note, entries[count], trace->has_side_records);

		top = unlikely(known->path) ?
			      follow_path(tree, top, tree->nodes.items[known->path]) :
			      call_tree_child(tree, top, known->label);
	}
	return top;
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
	hash = hash_integer(hash ^ value);
	return hash ^ hash >> 32;
}

/* Fills in the entries, for which there must be room. False if the event has none. */
static bool begin_descent(const struct call_tree *tree, struct descent *descent,
			  const struct event *event)
{
	struct stack_entry *entries = descent->entries;

	descent->trace = event->class->trace;
	descent->end = stack_entries(tree->namer, event, descent->note, entries, MAX_FRAMES);
	if (!descent->end &&
	    !(descent->end = event->class->role == ROLE_SAMPLE && sample_address(event, entries)))
		return false;
	__builtin_prefetch(
		slot_of(tree, space_of(descent->trace, descent->note, *entries), entries->address));
	return true;
}

static struct known_callers *callers_for(const struct call_tree *tree, uint64_t hash)
{
	return &tree->caches->callers[hash >> (64 - CALLERS_BITS)];
}

/* A part has callers of one kind, as the kernel's part of a stack is the same in many processes. */
static void choose_part(const struct call_tree *tree, struct descent *descent)
{
	const struct stack_entry *entries = descent->entries;
	size_t start = descent->end - 1;
	struct stack_entry outermost = entries[start];
	uint64_t hash = mix(mix(outermost.kind, (uintptr_t)descent->at),
			    (uintptr_t)space_of(descent->trace, descent->note, outermost));

	for (; start && entries[start].kind == outermost.kind; start--)
		hash = mix(hash, entries[start].address);
	descent->start = start + 1;
	descent->hash = hash;
	__builtin_prefetch(callers_for(tree, hash));
}

static void descend_part(struct call_tree *tree, struct descent *descent)
{
	struct known_callers *callers = callers_for(tree, descent->hash);

	if (callers->hash != descent->hash || !callers->node)
		*callers = (struct known_callers){
			descent->hash,
			descend(tree, descent->at, descent->trace, descent->note,
				descent->entries + descent->start, descent->end - descent->start)
		};
	descent->at = callers->node;
	descent->end = descent->start;
	__builtin_prefetch(descent->at);
}

static ALWAYS_INLINE void descend_all(struct call_tree *tree, struct descent *descents,
				      size_t count)
{
	for (bool has_callers = true; has_callers;) {
		has_callers = false;
		for (struct descent *descent = descents; descent < descents + count; descent++) {
			if (descent->end > 1)
				choose_part(tree, descent);
		}
		for (struct descent *descent = descents; descent < descents + count; descent++) {
			if (descent->end > 1)
				descend_part(tree, descent);
			has_callers |= descent->end > 1;
		}
	}
	for (struct descent *descent = descents; descent < descents + count; descent++)
		descent->at = descend(tree, descent->at, descent->trace, descent->note,
				      descent->entries, 1);
}

struct call_node *call_tree_stack(struct call_tree *tree, struct call_node *top,
				  const struct event *event, const struct annotation *note)
{
	struct stack_entry entries[MAX_FRAMES];
	struct descent descent = { top, .note = note, .entries = entries };

	if (begin_descent(tree, &descent, event))
		descend_all(tree, &descent, 1);
	return descent.at;
}

bool call_tree_count_stack(struct call_tree *tree, struct call_node *top, const struct event *event,
			   const struct annotation *note)
{
	struct stack_caches *caches = tree->caches;

	if (caches->waiting_count == MOST_WAITING ||
	    caches->entry_count + MAX_FRAMES > ARRAY_SIZE(caches->entries))
		call_tree_settle(tree);
	struct descent *descent = &caches->waiting[caches->waiting_count];

	caches->notes[caches->waiting_count] = *note;
	*descent = (struct descent){ top, .note = &caches->notes[caches->waiting_count],
				     .entries = caches->entries + caches->entry_count };
	if (!begin_descent(tree, descent, event))
		return false;
	caches->waiting_count++;
	caches->entry_count += descent->end;
	return true;
}

void call_tree_settle(struct call_tree *tree)
{
	struct stack_caches *caches = tree->caches;

	descend_all(tree, caches->waiting, caches->waiting_count);
	for (size_t i = 0; i < caches->waiting_count; i++)
		caches->waiting[i].at->weight++;
	caches->waiting_count = caches->entry_count = 0;
}

const char *call_node_folded(const struct call_node *node, struct text *scratch)
{
	size_t size = !node->parent;

	for (const struct call_node *at = node; at->parent; at = at->parent)
		size += at->label->folded.size + 1;
	scratch->size = 0;
	char *start = text_extend(scratch, size);

	if (!start)
		return "";
	start[--size] = '\0';
	for (; node->parent; node = node->parent) {
		size -= node->label->folded.size;
		memcpy(start + size, node->label->folded.data, node->label->folded.size);
		if (size)
			start[--size] = ';';
	}
	return start;
}

/* By the index of a node. 0 ends a list, as the first node is a root. */
struct kin {
	uint32_t child, sibling;
};

static int compare_labels(const void *left, const void *right)
{
	const struct label *a = *(struct label *const *)left, *b = *(struct label *const *)right;

	return strcmp(a->folded.data, b->folded.data) ?: COMPARE(a->kind, b->kind);
}

/* Lists the nodes of each label, and then hands them to their parents from the last name down. */
static bool list_children(const struct call_tree *tree, struct kin *kin)
{
	size_t count = tree->labels.count;
	AUTO_FREE uint32_t *of_label = calloc(count + 1, sizeof(*of_label));
	AUTO_FREE struct label **sorted = calloc(count + 1, sizeof(struct label *));

	if (!of_label || !sorted)
		return false;
	vector_each(node, &tree->nodes) {
		if ((*node)->parent) {
			kin[(*node)->index].sibling = of_label[(*node)->label->index];
			of_label[(*node)->label->index] = (*node)->index;
		}
	}
	for (size_t i = 0; i < count; i++)
		sorted[i] = tree->labels.items[i];
	qsort((void *)sorted, count, sizeof(struct label *), compare_labels);
	while (count--) {
		for (uint32_t at = of_label[sorted[count]->index], next; at; at = next) {
			struct kin *parent = &kin[tree->nodes.items[at]->parent->index];

			next = kin[at].sibling;
			kin[at].sibling = parent->child;
			parent->child = at;
		}
	}
	return true;
}

struct tl_error *call_tree_print(const struct call_tree *tree, const struct call_node *root,
				 struct text *out, const struct sink *sink)
{
	AUTO_FREE struct kin *kin = calloc(tree->nodes.count + 1, sizeof(*kin));
	CLEANUP(text_free) struct text path = { 0 };

	if (!kin || !list_children(tree, kin))
		return error_no_memory();
	for (uint32_t at = kin[root->index].child; at && !path.failed;) {
		const struct call_node *node = tree->nodes.items[at];

		text_span(&path, node->label->folded);
		if (node->weight && path.data) {
			if (sink && out->size > LONGEST_TEXT)
				TRY(sink_flush(sink, out));
			text_span(out, text_since(&path, 0));
			text_char(out, ' ');
			text_unsigned(out, node->weight);
			text_char(out, '\n');
		}
		text_char(&path, ';');
		for (at = kin[at].child; !at && node != root; node = node->parent) {
			text_truncate(&path, path.size - node->label->folded.size - 1);
			at = kin[node->index].sibling;
		}
	}
	return text_error(&path);
}
