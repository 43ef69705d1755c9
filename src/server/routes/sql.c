/* One query, or the list of tables. */
#include "server/results.h"
#include "sql/query.h"

#define USUAL_ROWS 1000
#define RESULT_BYTES (16 * MIB)
#define JOIN_MEMORY (256 * MIB)
#define SQLITE_MEMORY (256 * MIB)

static struct tl_error *answer(struct exchange *exchange)
{
	CLEANUP(result_free) struct result result = { 0 };
	const struct selection *selection = &exchange->selection;
	const char *query = parameter(exchange, "query");
	struct table_options options;
	struct quality quality;

	TRY(exchange_table_options(exchange, query ? USUAL_ROWS : MOST_ROWS, &options));
	TRY(exchange_select(exchange));
	TRY(selection_check_window(selection));
	struct sql_limits limits = { options.top, RESULT_BYTES, JOIN_MEMORY, SQLITE_MEMORY };

	TRY(query ? sql_query_within(&limits, query, selection, exchange->resources, &result) :
		    sql_list_tables(selection, exchange->resources, &result));
	TRY(sql_add_quality(selection, exchange->resources, &result, &quality));
	result.unit = session_unit(selection->session);
	if (!quality_is_full(&quality))
		quality_describe(&quality, result.unit, &result.advice);
	json_open(&exchange->body, NULL, '{');
	json_bool(&exchange->body, "is_cut", limits.were_reached);
	TRY(write_result(exchange, &result, &options));
	json_close(&exchange->body, '}');
	return NULL;
}

const struct route sql_route = { "api/sql", answer, .is_slow = true };
