/* One table for classes that share a name but not their columns, as two kernels or tracers have. */
#include <strings.h>

#include "base/intern.h"
#include "output/rows/layout.h"

static void enrol(struct row_layouts *layouts, struct namesakes *same,
		  const struct event_class *class)
{
	if (*class->system) {
		same->system = same->system ?: class->system;
		same->is_ambiguous |= strcmp(same->system, class->system) != 0;
	}
	if (same->last)
		layouts->by_class[same->last->number].next_namesake = class;
	same->first = same->first ?: class;
	same->last = class;
	layouts->by_class[class->number].namesakes = same;
}

struct tl_error *row_layouts_group(struct row_layouts *layouts, bool unites)
{
	CLEANUP(intern_free) struct intern_table names = { 0 };
	CLEANUP(map_free) struct map by_name = { 0 };

	layouts->unites = unites;
	vector_each(trace, &layouts->session->traces) {
		vector_each(class, &(*trace)->classes) {
			uintptr_t name = (uintptr_t)intern(&names, span_of((*class)->name));
			struct namesakes *same =
				map_get(&by_name, name) ?:
					arena_new(&layouts->arena, struct namesakes);

			if (!name || !same || !map_put(&by_name, name, same))
				return error_no_memory();
			enrol(layouts, same, *class);
		}
	}
	return NULL;
}

/* Of namesakes. LTTng's kernel events have no system, and join the only one that has the name. */
static bool is_kin(const struct row_layouts *layouts, const struct event_class *a,
		   const struct event_class *b)
{
	return a == b || (!row_class_is_spare(a) && !row_class_is_spare(b) &&
			  (!row_namesakes(layouts, a)->is_ambiguous || !class_compare(a, b)));
}

/* The first of its kin after `other`, or of all if that is NULL. NULL after the last. */
static const struct event_class *next_kin(const struct row_layouts *layouts,
					  const struct event_class *class,
					  const struct event_class *other)
{
	do
		other = other ? layouts->by_class[other->number].next_namesake :
				row_namesakes(layouts, class)->first;
	while (other && !is_kin(layouts, class, other));
	return other;
}

/* In bytes, of the integer that holds the values of both. */
static unsigned size_for(const struct row_column *a, const struct row_column *b)
{
	return MAX(a->size * (b->is_signed && !a->is_signed ? 2U : 1U),
		   b->size * (a->is_signed && !b->is_signed ? 2U : 1U));
}

static bool can_share(const struct row_column *a, const struct row_column *b)
{
	if (a->type != b->type || strcmp(a->name, b->name) != 0)
		return false;
	return a->type == ROW_INTEGER ? size_for(a, b) <= sizeof(uint64_t) :
					a->type != ROW_LIST || can_share(a->children, b->children);
}

static struct row_column *children_of(const struct row_column *column)
{
	return (struct row_column *)column->children;
}

/* The first child of `united` that can take the values of `own`; or NULL. */
static struct row_column *place_for(const struct row_column *united, const struct row_column *own)
{
	each_child(column, united)
	{
		if (can_share(column, own))
			return (struct row_column *)column;
	}
	return NULL;
}

/* Gives `united` room for the children of `own`. These functions return false for no memory. */
static bool widen(struct arena *arena, struct row_column *united, const struct row_column *own)
{
	struct row_column *children =
		arena_array(arena, struct row_column, united->child_count + own->child_count + 1);

	if (!children)
		return false;
	for (size_t i = 0; i < united->child_count; i++)
		children[i] = united->children[i];
	united->children = children;
	each_child(column, own)
	{
		struct row_column *place = place_for(united, column);

		if (!place) {
			place = &children[united->child_count++];
			*place = (struct row_column){ column->name,
						      column->type,
						      FROM_ORIGIN,
						      column->size,
						      column->is_signed,
						      .is_optional =
							      own->type == ROW_STRUCT &&
							      column->source != FROM_TIME &&
							      column->source != FROM_CHILDREN };
		}
		if (place->type == ROW_INTEGER) {
			place->size = (uint8_t)size_for(place, column);
			place->is_signed |= column->is_signed;
		}
		if (column->child_count && !widen(arena, place, column))
			return false;
	}
	return true;
}

/* Makes `united` read from `own`. */
static void connect_to(struct row_column *united, const struct row_column *own)
{
	united->origin = own;
	each_child(column, own) connect_to(place_for(united, column), column);
}

static bool has_name(const struct row_column *parent, size_t count, const char *name)
{
	while (count--) {
		if (!strcasecmp(parent->children[count].name, name))
			return true;
	}
	return false;
}

/* Columns that could not share one place still share a name. */
static bool number_namesakes(struct arena *arena, struct row_column *united)
{
	for (size_t i = 0; i < united->child_count; i++) {
		struct row_column *column = &children_of(united)[i];
		const char *stem = column->name;

		for (unsigned number = 2; has_name(united, i, column->name); number++) {
			if (!(column->name = arena_printf(arena, "%s_%u", stem, number)))
				return false;
		}
		if (!number_namesakes(arena, column))
			return false;
	}
	return true;
}

/* The layouts of its kin are made already. */
static bool unite(struct row_layouts *layouts, const struct event_class *class)
{
	struct row_layout *layout = &layouts->by_class[class->number];
	struct row_column united = { "", ROW_STRUCT, FROM_CHILDREN };
	bool all_match = true;

	layout->leader = next_kin(layouts, class, NULL);
	layout->united = layout->flat;
	for (const struct event_class *other = NULL; (other = next_kin(layouts, class, other));) {
		const struct row_column *flat = &layouts->by_class[other->number].flat;

		all_match &= row_columns_match(flat, &layout->flat);
		if (!widen(&layouts->arena, &united, flat))
			return false;
	}
	if (all_match)
		return true;
	connect_to(&united, &layout->flat);
	if (!number_namesakes(&layouts->arena, &united))
		return false;
	layout->united = united;
	return true;
}

const struct row_column *row_table_columns(struct row_layouts *layouts,
					   const struct event_class *class)
{
	struct row_layout *layout = &layouts->by_class[class->number];

	if (!layouts->unites)
		return &row_layout_of(layouts, class)->flat;
	if (once_done(&layout->is_united))
		return &layout->united;
	for (const struct event_class *other = NULL; (other = next_kin(layouts, class, other));)
		row_layout_of(layouts, other);
	if (once_begin(&layout->is_united, &layouts->lock)) {
		if (!unite(layouts, class))
			findings_fail(&class->trace->findings, error_no_memory());
		once_end(&layout->is_united, &layouts->lock);
	}
	return &layout->united;
}
