/* A page of the event list. */
#include "server/row_replies.h"

#define USUAL_ROWS 100
#define MOST_ROWS 1000
#define LONGEST_INFO 4096

struct page {
	struct row_visitor visitor;
	struct exchange *exchange;
};

static struct tl_error *write_row(struct row_visitor *visitor, struct memo *memo, struct row row)
{
	return json_row(container_of(visitor, struct page, visitor)->exchange, NULL, memo, row,
			LONGEST_INFO);
}

static struct tl_error *answer(struct exchange *exchange)
{
	CLEANUP(row_list_give_back) struct row_list *list = NULL;
	struct page page = { { write_row }, exchange };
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
