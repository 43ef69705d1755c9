/* A page of the event list. */
#include "server/row_replies.h"

#define USUAL_ROWS 100
#define MOST_ROWS 1000

struct page {
	struct row_visitor visitor;
	struct text *out;
};

static void write_row(struct row_visitor *visitor, const struct row_cells *cells)
{
	struct row_cells shown = *cells;

	shown.info = span_first(shown.info, LONGEST_INFO);
	json_row(container_of(visitor, struct page, visitor)->out, NULL, &shown);
}

static struct tl_error *answer(struct exchange *exchange)
{
	CLEANUP(row_list_give_back) struct row_list *list = NULL;
	struct page page = { { write_row }, &exchange->body };
	uint64_t position = 0, count = USUAL_ROWS, total;
	struct text *out = &exchange->body;

	TRY(parameter_unsigned(exchange, "position", 0, INT64_MAX, &position));
	TRY(parameter_unsigned(exchange, "count", 0, MOST_ROWS, &count));
	TRY(reply_open_list(exchange, &list, &total));
	json_integer(out, "position", (int64_t)position);
	json_open(out, "rows", '[');
	TRY(rows_visit(list, position, MIN(position + count, total), &page.visitor));
	json_close(out, ']');
	json_close(out, '}');
	return NULL;
}

const struct route rows_route = { "api/rows", answer };
