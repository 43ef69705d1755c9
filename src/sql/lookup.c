#include "sql/lookup.h"

/* Exact, although no type of real holds every integer on all machines. */
static int compare_mixed(int64_t integer, double real)
{
	if ((double)integer != real)
		return COMPARE((double)integer, real);
	return real >= 0x1p63 ? -1 : COMPARE(integer, (int64_t)real);
}

static int compare_values(const struct sql_value *a, const struct sql_value *b)
{
	if (a->type == SQL_INTEGER && b->type == SQL_INTEGER)
		return COMPARE(a->integer, b->integer);
	if (a->type == SQL_TEXT && b->type == SQL_TEXT) {
		int order = memcmp(a->text.data, b->text.data, MIN(a->text.size, b->text.size));

		return order ? order : COMPARE(a->text.size, b->text.size);
	}
	if (a->type == SQL_NULL || b->type == SQL_NULL || a->type == SQL_TEXT ||
	    b->type == SQL_TEXT)
		return COMPARE(a->type, b->type);
	if (a->type == b->type)
		return COMPARE(a->real, b->real);
	return a->type == SQL_INTEGER ? compare_mixed(a->integer, b->real) :
					-compare_mixed(b->integer, a->real);
}

static struct sql_value key_of(const struct lookup *lookup, const struct lookup_row *row,
			       size_t key)
{
	const char *at = rows_content(lookup->bytes.data + row->offset).data;
	struct sql_value value;

	for (unsigned i = 0; i < lookup->keys[key]; i++)
		at = rows_value(at, &value);
	rows_value(at, &value);
	return value;
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct lookup *lookup = context;
	const struct lookup_row *a = left, *b = right;

	for (size_t key = 0; key < lookup->key_count; key++) {
		struct sql_value ours = key_of(lookup, a, key), theirs = key_of(lookup, b, key);
		int order = compare_values(&ours, &theirs);

		if (order)
			return order;
	}
	return COMPARE(a->number, b->number);
}

struct tl_error *lookup_load(struct lookup *lookup, struct producer *producer, uint64_t *room)
{
	for (const char *row;;) {
		struct lookup_row place = { lookup->bytes.size, lookup->rows.count };

		TRY(producer_next(producer, &row));
		if (!row)
			break;
		struct span bytes = span_between(row, span_end(rows_content(row)));

		if (__builtin_sub_overflow(*room, bytes.size + sizeof(place), room))
			return error_failed("the query needs too much memory to join %s; select "
					    "less, or use 'tracelathe sql'",
					    producer->relation->name);
		if (!vector_push(&lookup->rows, place))
			return error_no_memory();
		text_span(&lookup->bytes, bytes);
		TRY(text_error(&lookup->bytes));
	}
	if (lookup->rows.count && lookup->key_count)
		qsort_r(lookup->rows.items, lookup->rows.count, sizeof(*lookup->rows.items),
			compare_rows, lookup);
	lookup->is_loaded = true;
	return NULL;
}

void lookup_free(struct lookup *lookup)
{
	text_free(&lookup->bytes);
	vector_free(&lookup->rows);
}

size_t lookup_rank(const struct lookup *lookup, const struct sql_value *values, size_t count,
		   bool or_equal)
{
	size_t low = 0, high = lookup->rows.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		int order = 0;

		for (size_t key = 0; key < count && !order; key++) {
			struct sql_value value = key_of(lookup, &lookup->rows.items[middle], key);

			order = compare_values(&value, &values[key]);
		}
		if (order < 0 || (!order && or_equal))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
