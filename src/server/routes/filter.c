/* How far the scan of a filter is. */
#include "server/row_replies.h"

static struct tl_error *answer(struct exchange *exchange)
{
	CLEANUP(row_list_give_back) struct row_list *list = NULL;
	uint64_t total;

	TRY(reply_open_list(exchange, &list, &total));
	json_close(&exchange->body, '}');
	return NULL;
}

const struct route filter_route = { "api/filter", answer };
