/* What was opened, and what has been found wrong with it so far. */
#include "server/queries.h"
#include "server/row_replies.h"

static struct tl_error *answer(struct exchange *exchange)
{
	const struct session *session = exchange->viewer->selection->session;
	struct text *out = &exchange->body;

	json_open(out, NULL, '{');
	json_string(out, "version", TRACELATHE_VERSION);
	json_string(out, "inputs", exchange->viewer->inputs);
	write_unit(out, session_unit(session));
	json_integer(out, "queries", query_list_count(exchange->viewer->queries));
	json_open(out, "traces", '[');
	vector_each(trace, &session->traces) {
		json_open(out, NULL, '{');
		json_string(out, "path", (*trace)->input.path);
		json_string(out, "format", (*trace)->format->name);
		json_findings(out, &(*trace)->findings);
		json_close(out, '}');
	}
	json_close(out, ']');
	json_close(out, '}');
	return NULL;
}

const struct route traces_route = { "api/traces", answer };
