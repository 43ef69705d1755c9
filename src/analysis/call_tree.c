#include "analysis/call_tree.h"

#include <stdio.h>

#include "base/huge.h"

#define KNOWN_PATH_BITS 16
#define NEW_LABELS 8
/* A tree gets its nodes in small slabs, until it has many. */
#define SMALL_SLAB (32 * KIB)
#define SMALL_SLABS 16
#define MOST_INLINED 64
#define LONGEST_TEXT (256 * KIB)

/* A stack that is named, but not in the tree yet. Its labels follow it, the outermost first. */
struct path {
	uint64_t hash;
	size_t count;
};

struct stack_caches {
	struct label_cache labels;
	struct known_path {
		uint64_t hash; /* of the labels, and of the node that they start from */
		struct call_node *end;
	} paths[1 << KNOWN_PATH_BITS];
	struct text path;
};

struct tl_error *call_tree_init(struct call_tree *tree, const struct session *session,
				const struct symbol_options *options)
{
	*tree = (struct call_tree){ .lock = PTHREAD_MUTEX_INITIALIZER,
				    .spare_label = { "", SPAN("") },
				    .spare_node.label = &tree->spare_label };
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
	if (tree->caches)
		text_free(&tree->caches->path);
	free(tree->caches);
	intern_free(&tree->names);
	map_free(&tree->labels_by_name);
	arena_free(&tree->label_arena);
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

static struct label *find_label(struct call_tree *tree, struct span text, enum label_kind kind)
{
	const char *name = intern(&tree->names, span_to_nul(text));
	uint64_t key = (uint64_t)(uintptr_t)name << 2 | kind;
	struct label *label = map_get(&tree->labels_by_name, key);

	if (label)
		return label;
	if (name && (label = arena_new(&tree->label_arena, struct label))) {
		*label = (struct label){ name, folded_name(&tree->label_arena, name, kind), kind,
					 (uint32_t)tree->labels.count };
		if (label->folded.data && vector_push(&tree->labels, label) &&
		    map_put(&tree->labels_by_name, key, label))
			return label;
	}
	tree->failed = true;
	return &tree->spare_label;
}

struct label *call_tree_label(struct call_tree *tree, struct span text, enum label_kind kind)
{
	pthread_mutex_lock(&tree->lock);
	struct label *label = find_label(tree, text, kind);

	pthread_mutex_unlock(&tree->lock);
	return label;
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
	if (first &&
	    (!map_put(&tree->children, key, child) ||
	     !map_put(&tree->children, (uint64_t)parent->index << 32 | first_label->index, first)))
		tree->failed = true;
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

static uint64_t mix(uint64_t hash, const void *pointer)
{
	hash = hash_integer(hash ^ (uintptr_t)pointer);
	return hash ^ hash >> 32;
}

/* Its label is NULL until the caller sets it. */
static ALWAYS_INLINE struct known_label *claim(struct known_label *slot, uint64_t hash)
{
	if (unlikely(slot->hash != hash))
		*slot = (struct known_label){ hash };
	return slot;
}

/* Texts last as long as the run, so their addresses tell which labels they were given before. */
static struct known_label *slot_for_text(struct label_cache *cache, const char *text, unsigned how)
{
	uint64_t hash = hash_integer((uint64_t)(uintptr_t)text << 3 | how);

	return claim(&cache->texts[hash >> (64 - KNOWN_TEXT_BITS)], hash);
}

static struct label *recall_task(struct call_tree *tree, struct label_cache *cache,
				 const struct annotation *note)
{
	const char *name = note->name ?: "[unknown]";
	struct known_label *known = slot_for_text(cache, name, LABEL_TASK);

	return known->label ?: (known->label = call_tree_label(tree, span_of(name), LABEL_TASK));
}

struct label *call_tree_task(struct call_tree *tree, const struct annotation *note)
{
	return recall_task(tree, &tree->caches->labels, note);
}

static struct label *recall_frame(struct call_tree *tree, struct label_cache *cache,
				  const struct stack_frame *frame, bool is_profile)
{
	struct span text = frame->name.size ? frame->name : frame->binary;

	if (!frame->name.size && !is_profile)
		return label_of(tree, frame, is_profile);
	struct known_label *known = slot_for_text(cache, text.data,
						  (frame->in_kernel ? LABEL_KERNEL : LABEL_USER) |
							  !frame->name.size << 2);

	return known->label ?: (known->label = label_of(tree, frame, is_profile));
}

/* What the addresses of one event are named with. */
struct naming {
	struct call_tree *tree;
	struct label_cache *cache;
	const struct trace *trace;
	const struct annotation *note;
	bool is_profile;
};

static ALWAYS_INLINE uint64_t hash_of_kind(const struct naming *naming, enum address_kind kind)
{
	const void *place = (const void *)address_space_for(naming->note, kind) ?: naming->trace;

	return mix(hash_integer(kind << 1 | naming->is_profile), place);
}

static ALWAYS_INLINE struct known_label *slot_for_address(struct label_cache *cache, uint64_t hash)
{
	return &cache->addresses[hash >> (64 - KNOWN_ADDRESS_BITS)];
}

/* Stores a label for each function that the address stands for, the innermost first. */
static NO_INLINE size_t learn(const struct naming *naming, struct stack_entry entry,
			      struct label *labels[MOST_INLINED])
{
	struct stack_frame frames[MOST_INLINED];
	size_t count = stack_entry_frames(naming->tree->namer, naming->trace, naming->note, entry,
					  frames, MOST_INLINED);

	for (size_t i = 0; i < count; i++)
		labels[i] =
			recall_frame(naming->tree, naming->cache, &frames[i], naming->is_profile);
	return count;
}

struct label *call_tree_function(struct call_tree *tree, const struct event *event,
				 const struct annotation *note, enum part part)
{
	enum role role = event->class->role;
	bool is_user = role == ROLE_USER_CALL_ENTRY || role == ROLE_USER_CALL_EXIT;
	struct stack_entry entry = { { event_part(event, part) },
				     is_user ? ADDRESS_USER : ADDRESS_KERNEL };
	struct naming naming = { tree, &tree->caches->labels, event->class->trace, note };
	uint64_t hash = hash_integer(hash_of_kind(&naming, entry.kind) ^ entry.address);
	struct known_label *known = claim(slot_for_address(naming.cache, hash), hash);
	struct label *labels[MOST_INLINED];

	if (unlikely(!known->label) && learn(&naming, entry, labels))
		known->label = *labels;
	return known->label;
}

static ALWAYS_INLINE void add_label(struct path *path, struct label *label, struct text *out)
{
	char *at = text_room(out);

	memcpy(at, (const void *)&label, sizeof(void *));
	text_commit(out, at + sizeof(void *));
	path->hash = mix(path->hash, label);
	path->count++;
}

static void add_stack(struct path *path, struct call_tree *tree, struct label_cache *cache,
		      const struct event *event, const struct annotation *note, struct text *out)
{
	const struct trace *trace = event->class->trace;
	const struct naming naming = { tree, cache, trace, note, trace->has_side_records };
	struct stack_entry entries[MAX_FRAMES];
	struct label *labels[MOST_INLINED];
	uint64_t hashes[MAX_FRAMES], of_kind = 0;
	struct path longer = *path;
	size_t left = stack_entries(tree->namer, event, note, entries, MAX_FRAMES) ?:
			      event->class->role == ROLE_SAMPLE && sample_address(event, entries);

	for (size_t i = 0; i < left; i++) {
		if (!i || entries[i].kind != entries[i - 1].kind)
			of_kind = hash_of_kind(&naming, entries[i].kind);
		hashes[i] = hash_integer(of_kind ^ entries[i].address);
		__builtin_prefetch(slot_for_address(cache, hashes[i]));
	}
	while (left--) {
		struct known_label *known =
			claim(slot_for_address(cache, hashes[left]), hashes[left]);

		if (likely(known->label)) {
			add_label(&longer, known->label, out);
			continue;
		}
		size_t count = learn(&naming, entries[left], labels);

		known->label = count == 1 ? *labels : NULL;
		while (count--)
			add_label(&longer, labels[count], out);
	}
	*path = longer;
}

static struct known_path *slot_for_path(const struct call_tree *tree, uint64_t hash)
{
	return &tree->caches->paths[hash >> (64 - KNOWN_PATH_BITS)];
}

static struct label *label_at(const char *labels, size_t index)
{
	struct label *label;

	memcpy((void *)&label, labels + index * sizeof(void *), sizeof(void *));
	return label;
}

/* A new path mostly differs from a known one only in its last few labels. */
static NO_INLINE struct call_node *follow_new_path(struct call_tree *tree, struct call_node *top,
						   const char *labels, size_t count)
{
	uint64_t hashes[NEW_LABELS], hash = 0; /* of the last beginnings of the path */
	struct call_node *node = top;
	size_t depth = 0;

	for (size_t i = 0; i < count; i++) {
		hash = mix(hash, label_at(labels, i));
		hashes[i % NEW_LABELS] = mix(hash, top);
	}
	for (size_t i = count - MIN(count, NEW_LABELS); i < count; i++) {
		const struct known_path *known = slot_for_path(tree, hashes[i % NEW_LABELS]);

		if (known->hash == hashes[i % NEW_LABELS] && known->end) {
			node = known->end;
			depth = i + 1;
		}
	}
	for (; depth < count; depth++) {
		node = call_tree_child(tree, node, label_at(labels, depth));
		hash = hashes[depth % NEW_LABELS];
		if (depth + NEW_LABELS >= count)
			*slot_for_path(tree, hash) = (struct known_path){ hash, node };
	}
	return node;
}

static struct call_node *follow_path(struct call_tree *tree, struct call_node *top,
				     struct path path, const char *labels)
{
	uint64_t hash = mix(path.hash, top);
	const struct known_path *known = slot_for_path(tree, hash);

	return known->hash == hash && known->end ? known->end :
						   follow_new_path(tree, top, labels, path.count);
}

struct call_node *call_tree_stack(struct call_tree *tree, struct call_node *top,
				  const struct event *event, const struct annotation *note)
{
	struct text *labels = &tree->caches->path;
	struct path path = { 0 };

	labels->size = 0;
	add_stack(&path, tree, &tree->caches->labels, event, note, labels);
	if (labels->failed)
		tree->failed = true;
	return path.count && !labels->failed ? follow_path(tree, top, path, labels->data) : top;
}

void call_tree_name_stack(struct call_tree *tree, struct label_cache *cache,
			  const struct event *event, const struct annotation *note,
			  struct text *paths)
{
	struct path path = { 0 };
	size_t mark = paths->size;

	text_commit(paths, text_room(paths) + sizeof(path));
	add_label(&path, recall_task(tree, cache, note), paths);
	add_stack(&path, tree, cache, event, note, paths);
	if (path.count == 1)
		add_label(&path, call_tree_label(tree, span_of(event->class->name), LABEL_EVENT),
			  paths);
	if (!paths->failed)
		memcpy(paths->data + mark, &path, sizeof(path));
}

struct call_node *call_tree_take_path(struct call_tree *tree, struct call_node *top,
				      struct span *paths)
{
	const char *labels = paths->data + sizeof(struct path);
	struct path path;

	memcpy(&path, paths->data, sizeof(path));
	*paths = span_from(*paths, sizeof(path) + path.count * sizeof(void *));
	if (paths->size) /* the next one starts with its hash */
		__builtin_prefetch(slot_for_path(tree, mix(load_u64(paths->data, false), top)));
	return follow_path(tree, top, path, labels);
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

	return strcmp(a->folded.data, b->folded.data) ?:
		       COMPARE(a->kind, b->kind)      ?:
							strcmp(a->name, b->name);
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
