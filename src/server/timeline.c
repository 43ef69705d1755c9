#include "server/timeline.h"

#include "base/wide.h"

#define USUAL_WIDTH 1000

struct tl_error *request_lanes(struct exchange *exchange, const char *ids)
{
	size_t count = 0;

	for (struct span rest = span_of(ids); rest.size;) {
		if (++count > MOST_LANES)
			return error_usage("no more than %d lanes can be asked for", MOST_LANES);
		TRY(lanes_request(exchange->viewer->lanes, span_split(&rest, ',')));
	}
	return NULL;
}

struct tl_error *exchange_picture(const struct exchange *exchange, const struct lanes_view *view,
				  struct picture *picture)
{
	struct time_span whole = index_progress(view->index).span;
	bool is_empty = whole.first > whole.last;
	int64_t begin = is_empty ? 0 : whole.first;
	int64_t end = is_empty ? 1 : add_saturating(whole.last, 1);
	uint64_t width = USUAL_WIDTH;

	TRY(parameter_signed(exchange, "begin", &begin));
	TRY(parameter_signed(exchange, "end", &end));
	TRY(parameter_unsigned(exchange, "width", 1, MOST_PIXELS, &width));
	if (begin >= end)
		return error_usage("'end' must be later than 'begin'");
	return picture_init(picture, view, begin, end, (uint32_t)width);
}

void write_completeness(struct text *out, const struct lanes_view *view, bool has_pending)
{
	json_bool(out, "complete", view->is_complete && !has_pending);
	if (view->error)
		json_string(out, "problem", view->error);
}

void write_lane_id(struct text *out, const char *key, enum lane_kind kind, const struct lane *lane)
{
	CLEANUP(text_free) struct text id = { 0 };

	lane_write_id(&id, kind, lane);
	json_span(out, key, text_since(&id, 0));
	out->failed |= id.failed;
}

void write_label(struct text *out, const struct span_label *label)
{
	static const char *const kinds[] = {
		[SPAN_STATE] = "state",     [SPAN_TASK] = "task",
		[SPAN_IRQ] = "irq",         [SPAN_SOFTIRQ] = "softirq",
		[SPAN_SYSCALL] = "syscall", [SPAN_FUNCTION] = "function",
		[SPAN_MARKER] = "marker",   [SPAN_INSTANT] = "instant",
	};

	json_string(out, "text", label->text);
	json_string(out, "kind", kinds[label->kind]);
}

void close_list(struct text *out)
{
	out->size -= out->size && out->data[out->size - 1] == ',';
	json_close(out, ']');
}

void write_sums(struct text *out, const char *key, const struct picture *picture)
{
	json_open(out, key, '[');
	for (size_t x = 0; x < picture->raster.width; x++)
		text_commit(out, put_item(text_room(out), picture->sums[x]));
	close_list(out);
}

void write_marks(struct text *out, const char *key, const struct picture *picture)
{
	json_open(out, key, '[');
	for (size_t x = 0; x < picture->raster.width; x++) {
		size_t first = x;

		while (x < picture->raster.width && picture->marks[x])
			x++;
		if (x > first)
			text_commit(out, put_item(put_item(text_room(out), first), x - first));
	}
	close_list(out);
}
