#include "output/flame_layout.h"

struct stack {
	const char *rest; /* the frames that are not visited yet; NULL after the last */
	double weight, before;
};

struct layout {
	double least_share;
	flame_visit *visit;
	void *context;
	struct flame_frame root;
	VECTOR(struct stack) stacks;
};

/* Frame by frame, so that the stacks through one frame lie together. */
static int compare_stacks(const void *left, const void *right)
{
	const unsigned char *a = (const void *)((const struct stack *)left)->rest;
	const unsigned char *b = (const void *)((const struct stack *)right)->rest;

	for (; *a && *a == *b; a++, b++)
		;
	return COMPARE(*a == ';' ? 1 : 2 * *a, *b == ';' ? 1 : 2 * *b);
}

static struct span next_frame(const struct stack *stack)
{
	return span_between(stack->rest, strchrnul(stack->rest, ';'));
}

/* Visits what the stacks have left, from `start` on. */
static void visit_above(struct layout *layout, struct stack *stack, const struct stack *end,
			double start, unsigned depth)
{
	for (; stack < end && !stack->rest; stack++)
		start += stack->weight;
	while (stack < end) {
		struct stack *first = stack;
		struct span name = next_frame(first);
		struct flame_frame sum = { name, depth, start };

		for (; stack < end && span_equal(next_frame(stack), name); stack++) {
			stack->rest = stack->rest[name.size] ? stack->rest + name.size + 1 : NULL;
			sum.weight += stack->weight;
			sum.before += stack->before;
		}
		if (sum.weight > 0 && sum.weight >= layout->least_share * layout->root.weight) {
			layout->visit(layout->context, &sum);
			visit_above(layout, first, stack, start, depth + 1);
		}
		start += sum.weight;
	}
}

static struct tl_error *add_stacks(struct layout *layout, const struct table *table, bool is_before)
{
	vector_each(row, &table->rows) {
		struct stack stack = { (*row)[0].text };

		*(is_before ? &stack.before : &stack.weight) = cell_number((*row)[1]);
		layout->root.weight += stack.weight;
		layout->root.before += stack.before;
		if (!vector_push(&layout->stacks, stack))
			return error_no_memory();
	}
	return NULL;
}

static void layout_free(struct layout *layout)
{
	vector_free(&layout->stacks);
}

struct tl_error *flame_lay_out(const struct table *stacks, const struct table *before,
			       double least_share, flame_visit *visit, void *context)
{
	CLEANUP(layout_free)
	struct layout layout = { least_share, visit, context, { SPAN("all") } };

	TRY(add_stacks(&layout, stacks, false));
	if (before)
		TRY(add_stacks(&layout, before, true));
	vector_sort(&layout.stacks, compare_stacks);
	visit(context, &layout.root);
	if (layout.stacks.count)
		visit_above(&layout, layout.stacks.items, vector_last(&layout.stacks) + 1, 0, 1);
	return NULL;
}
