/* Where a time or a row is in the event list. */
#include "engine/window.h"
#include "server/row_replies.h"

/* As --begin does, it measures in the whole of the traces, whichever rows are selected. */
static struct tl_error *parse_typed(struct index *index, const char *typed, int64_t *time)
{
	const struct selection *selection = index_selection(index);
	struct time_span span = index_progress(index).span;

	if (selection->has_window)
		span = selection->trace_span;
	else if (selection->tests_events)
		TRY(session_span(selection->session, selection->instances, &span));
	return parse_time(typed, span, session_unit(selection->session), time);
}

static struct tl_error *find_row(struct exchange *exchange, uint64_t *row)
{
	struct index *index = exchange->viewer->index;
	const char *typed = parameter(exchange, "at");
	int64_t time = 0;

	if (parameter(exchange, "index"))
		return parameter_unsigned(exchange, "index", 0, INT64_MAX, row);
	if (!typed && !parameter(exchange, "time"))
		return error_usage("one of the parameters 'index', 'time' and 'at' is needed");
	TRY(typed ? parse_typed(index, typed, &time) : parameter_signed(exchange, "time", &time));
	return index_row_at(index, time, row);
}

static struct tl_error *answer(struct exchange *exchange)
{
	CLEANUP(row_list_give_back) struct row_list *list = NULL;
	uint64_t row = 0, total;

	TRY(reply_open_list(exchange, &list, &total));
	TRY(find_row(exchange, &row));
	uint64_t position = row_list_position(list, row);

	reply_close_at(exchange, list, total ? MIN(position, total - 1) : NO_POSITION);
	return NULL;
}

const struct route position_route = { "api/position", answer };
