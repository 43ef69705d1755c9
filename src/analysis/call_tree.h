/*
 * Stacks by the names of their functions, each kept once as a path from a root. Any thread may make
 * labels, but only one at a time may use nodes.
 */
#pragma once

#include <stdatomic.h>

#include "base/intern.h"
#include "engine/stacks.h"

enum label_kind {
	LABEL_KERNEL,
	LABEL_USER,
	LABEL_EVENT,
	LABEL_TASK,
};

/* There is one for each name and kind. */
struct label {
	const char *name;
	struct span folded; /* with nothing that would break a line of folded stacks */
	enum label_kind kind;
	uint32_t index;
	void *own; /* the analysis's */
};

struct call_node {
	struct call_node *parent; /* NULL for a root */
	struct label *label;
	struct call_node *recent;         /* the child that was last asked for */
	const struct label *recent_label; /* saves a miss of the cache */
	uint64_t weight;                  /* the analysis's */
	uint32_t index, depth;
};

#define KNOWN_ADDRESS_BITS 15
#define KNOWN_TEXT_BITS 12

/* Labels that one thread has looked up. Of a fixed size, whatever the number of processes. */
struct label_cache {
	struct known_label {
		uint64_t hash; /* of an address and its space, or of a text's address */
		struct label *label;
	} addresses[1 << KNOWN_ADDRESS_BITS], texts[1 << KNOWN_TEXT_BITS];
};

/* Nothing here fails: without memory it gives stand-ins, and call_tree_error() says so. */
struct call_tree {
	struct namer *namer;
	VECTOR(struct label *) labels;
	VECTOR(struct call_node *) nodes; /* parents come before their children */

	pthread_mutex_t lock; /* for `labels` and the next three */
	struct intern_table names;
	struct map labels_by_name;
	struct arena label_arena;

	struct stack_caches *caches;
	struct map children;
	VECTOR(struct call_node *) slabs;
	struct call_node *unused, *slab_end;
	struct arena arena; /* the analysis's */
	atomic_bool failed;
	struct label spare_label;
	struct call_node spare_node;
};

/* Call call_tree_free() whatever this returns. `options` may be NULL. */
struct tl_error *call_tree_init(struct call_tree *tree, const struct session *session,
				const struct symbol_options *options);
struct tl_error *call_tree_error(const struct call_tree *tree);
void call_tree_free(struct call_tree *tree);

struct label *call_tree_label(struct call_tree *tree, struct span name, enum label_kind kind);
struct label *call_tree_task(struct call_tree *tree, const struct annotation *note);
/* The function at the address that a part of the event holds; the address itself if unknown. */
struct label *call_tree_function(struct call_tree *tree, const struct event *event,
				 const struct annotation *note, enum part part);

/* Always a new one. */
struct call_node *call_tree_root(struct call_tree *tree, struct label *label);
struct call_node *call_tree_find_child(struct call_tree *tree, struct call_node *parent,
				       struct label *label);

static inline struct call_node *call_tree_child(struct call_tree *tree, struct call_node *parent,
						struct label *label)
{
	return parent->recent_label == label ? parent->recent :
					       call_tree_find_child(tree, parent, label);
}

/* Follows the event's stack down from `top`, which it returns if there is none. */
struct call_node *call_tree_stack(struct call_tree *tree, struct call_node *top,
				  const struct event *event, const struct annotation *note);

/*
 * The same in two steps, of which the first may run on many threads, each with a zeroed cache. It
 * appends the stack below the name of its task, or the name of an event that has none, to `paths`.
 */
void call_tree_name_stack(struct call_tree *tree, struct label_cache *cache,
			  const struct event *event, const struct annotation *note,
			  struct text *paths);
/* Takes the first of `paths`, and follows it down from `top`. */
struct call_node *call_tree_take_path(struct call_tree *tree, struct call_node *top,
				      struct span *paths);

static inline const struct call_node *call_node_root(const struct call_node *node)
{
	while (node->parent)
		node = node->parent;
	return node;
}

/* "outer;inner", without the root. It replaces what `scratch` held. */
const char *call_node_folded(const struct call_node *node, struct text *scratch);
/*
 * Appends a line "outer;inner weight" for each node below `root` that has a weight, in the order of
 * the names. Unless `sink` is NULL, it takes the text whenever that gets long.
 */
struct tl_error *call_tree_print(const struct call_tree *tree, const struct call_node *root,
				 struct text *out, const struct sink *sink);
