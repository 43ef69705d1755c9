#include "server/router.h"

#include <unistd.h>

#include "server/assets.h"
#include "server/queries.h"

/* clang-format off */
#define EACH_ROUTE(X) \
	/* the session */ \
	X(traces) \
	X(cancel) \
	/* the event list */ \
	X(status) \
	X(events) \
	X(tasks) \
	X(rows) \
	X(position) \
	X(filter) \
	X(search) \
	X(event) \
	/* the timeline */ \
	X(lanes) \
	X(timeline) \
	X(overview) \
	X(span) \
	/* what the commands do */ \
	X(analyses) \
	X(analysis) \
	X(why) \
	X(flame) \
	X(sql) \
	X(downloads) \
	X(download) \
	X(file) \
	/* end */
/* clang-format on */

#define DECLARE(name) extern const struct route name##_route;
#define LIST(name) &name##_route,

EACH_ROUTE(DECLARE)
static const struct route *const routes[] = { EACH_ROUTE(LIST) };

static struct tl_error *refuse(struct exchange *exchange, enum http_status status,
			       struct tl_error *error)
{
	if (error)
		exchange->status = status;
	return error;
}

static struct tl_error *follow(const struct route *route, struct exchange *exchange)
{
	struct query_list *queries = exchange->viewer->queries;

	if (!route->is_slow)
		return route->answer(exchange);
	if (!query_list_enter(queries, parameter(exchange, "job"), &exchange->cancel))
		return refuse(exchange, HTTP_BUSY,
			      error_failed("%d queries are running; wait for one, or cancel it",
					   MAX_QUERIES));
	struct tl_error *error = route->answer(exchange);

	query_list_leave(queries, &exchange->cancel);
	return error;
}

static struct tl_error *serve_path(struct span path, struct exchange *exchange)
{
	array_each(route, routes) {
		if (span_is(path, (*route)->path))
			return follow(*route, exchange);
	}
	for (const struct asset *asset = assets; asset->name; asset++) {
		if (span_is(path.size ? path : SPAN("index.html"), asset->name)) {
			exchange->type = asset->type;
			text_span(&exchange->body,
				  (struct span){ (const char *)asset->bytes, asset->size });
			return NULL;
		}
	}
	return refuse(exchange, HTTP_NOT_FOUND, error_failed("there is nothing at this address"));
}

static struct tl_error *check_form(const struct request_head *head, struct exchange *exchange)
{
	if (strlen(head->target) > LONGEST_TARGET)
		return refuse(exchange, HTTP_ADDRESS_TOO_LONG,
			      error_failed("the address is too long"));
	if (strcmp(head->method, "GET") != 0 && strcmp(head->method, "HEAD") != 0)
		return refuse(exchange, HTTP_BAD_METHOD, error_failed("the viewer takes only GET"));
	if (head->has_body)
		return refuse(exchange, HTTP_BODY_TOO_LARGE, error_failed("a request has no body"));
	return head->target[0] == '/' ? NULL : error_usage("the address must start with /");
}

static struct tl_error *serve(const struct gate *gate, const struct request_head *head,
			      struct exchange *exchange)
{
	struct span query = span_from(span_of(head->target), 1);
	struct span path = span_split(&query, '?');
	bool lacks_slash = !span_contains(path, "/");

	TRY(check_form(head, exchange));
	TRY(refuse(exchange, HTTP_FORBIDDEN, gate_check_site(gate, head->host, head->origin)));
	TRY(refuse(exchange, HTTP_FORBIDDEN, gate_check_token(gate, span_split(&path, '/'))));
	/* The page's relative addresses need it. */
	if (lacks_slash) {
		exchange->status = HTTP_MOVED;
		exchange->location = arena_printf(&exchange->arena, "/%s/", gate->token);
		return NULL;
	}
	TRY(exchange_parse_query(exchange, query));
	TRY(serve_path(path, exchange));
	return text_error(&exchange->body);
}

static void reply_error(struct exchange *exchange, const struct tl_error *error)
{
	if (!exchange->status)
		exchange->status = error->kind == ERROR_USAGE     ? HTTP_BAD_REQUEST :
				   error->kind == ERROR_CANCELLED ? HTTP_CANCELLED :
								    HTTP_CANNOT_ANSWER;
	if (exchange->file >= 0)
		close(exchange->file);
	exchange->file = -1;
	exchange->file_name = NULL;
	exchange->type = "application/json";
	text_free(&exchange->body);
	exchange->body = (struct text){ 0 };
	json_open(&exchange->body, NULL, '{');
	json_string(&exchange->body, "error", error->message);
	json_close(&exchange->body, '}');
}

void router_answer(const struct gate *gate, const struct request_head *head,
		   struct exchange *exchange)
{
	findings_divert(&exchange->findings);
	struct tl_error *error = serve(gate, head, exchange);

	findings_divert(NULL);
	if (error)
		reply_error(exchange, error);
	error_free(error);
	exchange->status = exchange->status ?: HTTP_OK;
}
