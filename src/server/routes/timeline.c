/* A picture of many lanes. */
#include "server/timeline.h"

#define USUAL_ROWS 64
#define MOST_CELLS ((uint64_t)1 << 24)

struct asked_lane {
	struct span id;
	const struct lane *lane; /* or NULL */
};

struct drawing {
	struct text *out;
	struct cancel *cancel;
	size_t most_rows; /* of each lane */
	struct picture picture;
	VECTOR(struct asked_lane) lanes;
	struct map asked; /* by lane */
	/* The labels of the reply, and by label index 1 more than its place among them. */
	VECTOR(const struct span_label *) labels;
	VECTOR(uint32_t) places;
};

static void drawing_free(struct drawing *drawing)
{
	picture_free(&drawing->picture);
	vector_free(&drawing->lanes);
	map_free(&drawing->asked);
	vector_free(&drawing->labels);
	vector_free(&drawing->places);
}

static uint32_t place_of(struct drawing *drawing, uint64_t label)
{
	uint32_t *place = &drawing->places.items[label];

	if (unlikely(!*place)) {
		drawing->out->failed |= !vector_push(
			&drawing->labels, drawing->picture.view->store->labels.items[label]);
		*place = (uint32_t)drawing->labels.count;
	}
	return *place - 1;
}

static size_t rows_of(const struct drawing *drawing, const struct lane *lane)
{
	return MIN(lane_source(lane)->row_count, drawing->most_rows);
}

/* Before each lane, so that a large picture holds up neither the passes nor the server's stop. */
static struct tl_error *give_way(struct drawing *drawing)
{
	lanes_view_yield(drawing->picture.view);
	while (drawing->places.count < drawing->picture.view->store->labels.count) {
		if (!vector_push(&drawing->places, 0))
			return error_no_memory();
	}
	return cancel_check(drawing->cancel);
}

static void write_row(struct drawing *drawing, const struct series *series)
{
	struct pixel_run *runs = drawing->picture.runs;
	size_t count = raster_runs(&drawing->picture.raster, series, runs);
	struct text *out = drawing->out;

	json_open(out, NULL, '[');
	for (const struct pixel_run *run = runs; run < runs + count; run++) {
		char *at = put_item(put_item(text_room(out), run->x), run->width);

		text_commit(out, put_item(put_item(at, place_of(drawing, run->value)), run->fill));
	}
	close_list(out);
}

static void write_steps(struct text *out, struct picture *picture, const struct lane *lane)
{
	size_t count =
		lane->row_count ? raster_steps(&picture->raster, lane->rows, picture->steps) : 0;
	struct summary all = { 0 };

	if (lane->row_count)
		series_sum(lane->rows, (struct time_span){ INT64_MIN, INT64_MAX }, &all);
	json_real(out, "min", all.least);
	json_real(out, "max", all.most);
	json_open(out, "steps", '[');
	for (const struct step *step = picture->steps; step < picture->steps + count; step++) {
		json_integer(out, NULL, step->x);
		json_integer(out, NULL, step->width);
		json_real(out, NULL, step->least);
		json_real(out, NULL, step->most);
		json_real(out, NULL, step->last);
	}
	json_close(out, ']');
}

static struct tl_error *write_content(struct drawing *drawing, const struct lane *lane)
{
	struct picture *picture = &drawing->picture;
	struct text *out = drawing->out;

	json_bool(out, "complete", picture->view->is_complete && !lane->is_pending);
	picture_mark_losses(picture, lane);
	write_marks(out, "lost", picture);
	if (lane_types[lane->kind].series == SERIES_LEVELS) {
		write_steps(out, picture, lane);
	} else if (lane_types[lane->kind].series == SERIES_COUNTS) {
		TRY(picture_count(picture, lane));
		write_sums(out, "counts", picture);
	} else {
		size_t rows = rows_of(drawing, lane);

		json_open(out, "rows", '[');
		for (size_t row = 0; row < MAX(rows, 1); row++)
			write_row(drawing,
				  rows ? &lane_source(lane)->rows[row] : &(struct series){ 0 });
		json_close(out, ']');
	}
	return NULL;
}

static struct tl_error *write_arrows(struct drawing *drawing)
{
	struct picture *picture = &drawing->picture;
	struct arrow *arrows = arena_array(&picture->arena, struct arrow, picture->raster.width);
	struct text *out = drawing->out;

	if (!arrows)
		return error_no_memory();
	json_open(out, "arrows", '[');
	vector_each(to, &drawing->lanes) {
		for (size_t i = 0, count = picture_arrows(picture, to->lane, arrows); i < count;
		     i++) {
			const struct asked_lane *from =
				map_get(&drawing->asked, (uintptr_t)arrows[i].task) ?:
					map_get(&drawing->asked, (uintptr_t)arrows[i].cpu);

			json_integer(out, NULL, arrows[i].x);
			json_integer(out, NULL, from ? from - drawing->lanes.items : -1);
			json_integer(out, NULL, to - drawing->lanes.items);
		}
	}
	json_close(out, ']');
	return NULL;
}

static void write_labels(const struct drawing *drawing)
{
	struct text *out = drawing->out;

	json_open(out, "labels", '[');
	vector_each(label, &drawing->labels) {
		json_open(out, NULL, '{');
		write_label(out, *label);
		if ((*label)->kind == SPAN_TASK)
			json_integer(out, "tid", (*label)->tid);
		json_close(out, '}');
	}
	json_close(out, ']');
}

static struct tl_error *find_lanes(struct drawing *drawing, struct span ids)
{
	const struct lane_store *store = drawing->picture.view->store;
	size_t rows = 0;

	while (ids.size) {
		struct asked_lane asked = { span_split(&ids, ',') };

		if ((asked.lane = lane_with_id(store, asked.id)))
			rows += rows_of(drawing, asked.lane);
		if (!vector_push(&drawing->lanes, asked))
			return error_no_memory();
	}
	if ((uint64_t)rows * drawing->picture.raster.width > MOST_CELLS)
		return error_usage("the picture is too large; ask for fewer lanes or rows");
	vector_each(asked, &drawing->lanes) {
		if (asked->lane && !map_put(&drawing->asked, (uintptr_t)asked->lane, asked))
			return error_no_memory();
	}
	picture_expect_rows(&drawing->picture, rows);
	return NULL;
}

static struct tl_error *draw(struct drawing *drawing)
{
	struct text *out = drawing->out;
	bool has_pending = false;

	json_open(out, NULL, '{');
	json_open(out, "lanes", '[');
	vector_each(asked, &drawing->lanes) {
		TRY(give_way(drawing));
		json_open(out, NULL, '{');
		json_span(out, "id", asked->id);
		if (asked->lane)
			TRY(write_content(drawing, asked->lane));
		else
			json_bool(out, "missing", true);
		json_close(out, '}');
		has_pending |= asked->lane && asked->lane->is_pending;
	}
	json_close(out, ']');
	TRY(write_arrows(drawing));
	write_labels(drawing);
	picture_mark_silences(&drawing->picture);
	write_marks(out, "silent", &drawing->picture);
	write_completeness(out, drawing->picture.view, has_pending);
	json_close(out, '}');
	return NULL;
}

static struct tl_error *answer(struct exchange *exchange)
{
	uint64_t rows = USUAL_ROWS;
	const char *ids;

	TRY(parameter_required(exchange, "lanes", &ids));
	TRY(parameter_unsigned(exchange, "rows", 1, MOST_LANE_ROWS, &rows));
	TRY(request_lanes(exchange, ids));
	CLEANUP(lanes_view_close)
	struct lanes_view view = lanes_view_open(exchange->viewer->lanes, exchange->viewer->index);
	CLEANUP(drawing_free)
	struct drawing drawing = { &exchange->body, &exchange->cancel, (size_t)rows };

	TRY(exchange_picture(exchange, &view, &drawing.picture));
	TRY(find_lanes(&drawing, span_of(ids)));
	return draw(&drawing);
}

const struct route timeline_route = { "api/timeline", answer };
