#include "analysis/worst.h"

/* Its texts follow its cells. */
struct worst_case {
	uint64_t value, order;
	size_t count;
	struct cell cells[];
};

/* Negative if `left` is the worse. */
static int compare_cases(const void *left, const void *right)
{
	const struct worst_case *a = *(struct worst_case *const *)left;
	const struct worst_case *b = *(struct worst_case *const *)right;

	return a->value != b->value ? COMPARE(b->value, a->value) : COMPARE(a->order, b->order);
}

static struct worst_case *copy_cells(const struct cell *cells, size_t count)
{
	size_t size = sizeof(struct worst_case) + count * sizeof(*cells);

	for (size_t i = 0; i < count; i++)
		size += cells[i].kind == CELL_TEXT ? strlen(cells[i].text) + 1 : 0;
	struct worst_case *copy = malloc(size);

	if (!copy)
		return NULL;
	char *texts = (char *)&copy->cells[count];

	copy->count = count;
	for (size_t i = 0; i < count; i++) {
		copy->cells[i] = cells[i];
		if (cells[i].kind == CELL_TEXT) {
			copy->cells[i].text = texts;
			texts = stpcpy(texts, cells[i].text) + 1;
		}
	}
	return copy;
}

/* The mildest case is at the root. */
static void replace_mildest(struct worst *worst, struct worst_case *added)
{
	struct worst_case **heap = worst->heap.items;
	size_t at = 0;

	free(heap[0]);
	for (size_t child; (child = 2 * at + 1) < worst->heap.count; at = child) {
		child += child + 1 < worst->heap.count &&
			 compare_cases(&heap[child + 1], &heap[child]) > 0;
		if (compare_cases(&heap[child], &added) < 0)
			break;
		heap[at] = heap[child];
	}
	heap[at] = added;
}

static void raise_last(struct worst *worst)
{
	struct worst_case **heap = worst->heap.items, *added = *vector_last(&worst->heap);
	size_t at = worst->heap.count - 1;

	for (; at && compare_cases(&added, &heap[(at - 1) / 2]) > 0; at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = added;
}

void worst_add_cells(struct worst *worst, uint64_t value, const struct cell *cells, size_t count)
{
	struct worst_case *added = copy_cells(cells, count);

	if (!added || !vector_reserve(&worst->heap, worst->heap.count + 1)) {
		free(added);
		worst->failed = true;
		return;
	}
	added->value = value;
	added->order = worst->offered++;
	if (worst->heap.count && worst->heap.count >= worst->limit) {
		replace_mildest(worst, added);
	} else {
		worst->heap.items[worst->heap.count++] = added;
		raise_last(worst);
	}
	worst->bar = worst->heap.items[0]->value;
}

void worst_to_table(struct worst *worst, struct table *table)
{
	table->result->failed |= worst->failed;
	vector_sort(&worst->heap, compare_cases);
	vector_each(kept, &worst->heap)
		table_add_cells(table, (*kept)->cells, (*kept)->count);
}

void worst_free(struct worst *worst)
{
	vector_each(kept, &worst->heap)
		free(*kept);
	vector_free(&worst->heap);
}
