/* Stops the slow requests that were given this name. */
#include "server/exchange.h"
#include "server/queries.h"

static struct tl_error *answer(struct exchange *exchange)
{
	const char *job;

	TRY(parameter_required(exchange, "job", &job));
	json_open(&exchange->body, NULL, '{');
	json_integer(&exchange->body, "cancelled",
		     query_list_cancel(exchange->viewer->queries, job));
	json_close(&exchange->body, '}');
	return NULL;
}

const struct route cancel_route = { "api/cancel", answer };
