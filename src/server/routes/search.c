/* The next or previous row of the event list that holds a text. */
#include "server/row_replies.h"

static struct tl_error *read_search(struct exchange *exchange, struct row_search *search)
{
	const char *column = parameter(exchange, "column") ?: "any";
	const char *direction = parameter(exchange, "direction") ?: "next";

	*search = (struct row_search){ .goes_back = !strcmp(direction, "previous"),
				       .cancel = &exchange->cancel };
	if (!search->goes_back && strcmp(direction, "next") != 0)
		return error_usage("the direction is next or previous, not '%s'", direction);
	while (search->column < ROW_COLUMNS &&
	       strcmp(column, row_column_names[search->column]) != 0)
		search->column++;
	if (search->column == ROW_COLUMNS && strcmp(column, "any") != 0)
		return error_usage("there is no column '%s'", column);
	return parameter_required(exchange, "text", &search->text);
}

static struct tl_error *answer(struct exchange *exchange)
{
	CLEANUP(row_list_give_back) struct row_list *list = NULL;
	struct row_search search;
	uint64_t total, position;

	TRY(read_search(exchange, &search));
	uint64_t from = search.goes_back ? INT64_MAX : 0;

	TRY(parameter_unsigned(exchange, "from", 0, INT64_MAX, &from));
	TRY(reply_open_list(exchange, &list, &total));
	TRY(rows_search(list, &search, from, total, &position));
	reply_close_at(exchange, list, position);
	return NULL;
}

const struct route search_route = { "api/search", answer, .is_slow = true };
