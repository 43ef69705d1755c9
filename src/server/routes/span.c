/* The span under the pointer. */
#include "server/timeline.h"

static void write_id(struct text *out, const char *key, int32_t id)
{
	if (id != UNKNOWN_ID)
		json_integer(out, key, id);
}

static void write_waker(struct text *out, const struct lane_store *store, uint32_t machine,
			const struct waker *waker)
{
	const struct lane *task = store_find(store, LANE_TASK, machine, waker->tid);

	json_open(out, "waker", '{');
	json_wide(out, "time", waker->time);
	write_id(out, "tid", waker->tid);
	json_string(out, "name", waker->name);
	write_id(out, "cpu", waker->cpu);
	json_string(out, "context", wake_context_name(waker->context));
	if (task && lane_is_shown(task))
		write_lane_id(out, "lane", LANE_TASK, task);
	else
		json_string(out, "lane", NULL);
	json_close(out, '}');
}

static void write_span(struct text *out, const struct lane_store *store, const struct lane *lane,
		       const struct found_span *span)
{
	const struct lane_type *type = &lane_types[lane->kind];

	json_open(out, "span", '{');
	json_wide(out, "begin", span->item.begin);
	json_wide(out, "end", span->item.end);
	if (span->label) {
		write_label(out, span->label);
	} else {
		json_string(out, "text", type->title ?: lane->name);
		json_string(out, "kind", type->name);
	}
	write_id(out, "tid", span->tid);
	write_id(out, "cpu", span->cpu);
	if (type->series == SERIES_LEVELS)
		json_real(out, "value", level_of_value(span->item.value));
	if (type->series == SERIES_COUNTS)
		json_integer(out, "count", (int64_t)span->count);
	if (span->has_waker)
		write_waker(out, store, lane_source(lane)->machine, &span->waker);
	json_close(out, '}');
}

static struct tl_error *answer(struct exchange *exchange)
{
	struct text *out = &exchange->body;
	const char *id, *given;
	uint64_t row = 0, within = 0;
	int64_t time = 0;

	TRY(parameter_required(exchange, "lane", &id));
	TRY(parameter_required(exchange, "time", &given));
	TRY(parameter_signed(exchange, "time", &time));
	TRY(parameter_unsigned(exchange, "row", 0, MOST_LANE_ROWS, &row));
	TRY(parameter_unsigned(exchange, "within", 0, UINT64_MAX, &within));
	CLEANUP(lanes_view_close)
	struct lanes_view view = lanes_view_open(exchange->viewer->lanes, exchange->viewer->index);
	const struct lane *lane = lane_with_id(view.store, span_of(id));
	struct found_span span;
	bool is_found = false;

	if (lane)
		TRY(lane_span_near(&view, lane, (size_t)row, time, within, &span, &is_found));
	json_open(out, NULL, '{');
	write_completeness(out, &view, lane && lane->is_pending);
	if (is_found)
		write_span(out, view.store, lane, &span);
	else
		json_string(out, "span", NULL);
	json_close(out, '}');
	return NULL;
}

const struct route span_route = { "api/span", answer };
