/* JSON lines: one object for each event. */
#include "output/rows/json.h"

#include <math.h>

#include "output/targets.h"

/* JSON has no words for those that are not finite. */
static void print_real(double real, struct text *out)
{
	size_t mark = out->size;

	if (!isfinite(real)) {
		text_string(out, isnan(real) ? "\"NaN\"" :
				 real < 0    ? "\"-Infinity\"" :
					       "\"Infinity\"");
		return;
	}
	text_real(out, real);
	if (!out->failed && !strpbrk(out->data + mark, ".e"))
		text_string(out, ".0");
}

static ALWAYS_INLINE void print_string(struct row_reader *reader, struct span string,
				       struct text *out)
{
	if (!text_json_string(out, string))
		row_notice_bad_text(reader);
}

static ALWAYS_INLINE char *put_integer(char *at, const struct row_column *column, uint64_t number)
{
	return column->is_signed && (int64_t)number < 0 ? put_signed(at, (int64_t)number) :
							  put_unsigned(at, number);
}

static ALWAYS_INLINE void print_key(struct span key, struct text *out)
{
	if (likely(key.size <= SHORT_KEY))
		text_commit(out, (char *)memcpy(text_room(out), key.data, SHORT_KEY) + key.size);
	else
		text_span(out, key);
}

/* Each has a comma in front. Those without a value are null if `with_nulls`, else left out. */
static void print_members(struct row_reader *reader, const struct row_column *parent,
			  struct place place, bool with_nulls, struct text *out)
{
	each_child(column, parent)
	{
		struct datum datum = { 0 };
		bool is_present = row_read(reader, column, place, &datum);

		if (!is_present && !with_nulls)
			continue;
		print_key(column->key, out);
		if (!is_present)
			text_span(out, SPAN("null"));
		else if (column->type == ROW_INTEGER)
			text_commit(out, put_integer(text_room(out), column, datum.number));
		else if (column->type == ROW_STRING)
			print_string(reader, datum_string(&datum), out);
		else
			row_json_value(reader, column, &datum, out);
	}
}

/* Turns the first comma after `mark` into the opening bracket. */
static void enclose(size_t mark, char opening, struct text *out)
{
	if (out->size > mark)
		out->data[mark] = opening;
	else
		text_char(out, opening);
}

static void print_list(struct row_reader *reader, const struct row_column *element,
		       const struct datum *list, struct text *out)
{
	for (size_t i = 0; i < list->number; i++) {
		struct datum datum = { 0 };

		row_read(reader, element, datum_element(list, i), &datum);
		text_char(out, ',');
		row_json_value(reader, element, &datum, out);
	}
}

void row_json_value(struct row_reader *reader, const struct row_column *column,
		    const struct datum *datum, struct text *out)
{
	size_t mark = out->size;

	switch (column->type) {
	case ROW_INTEGER:
		text_commit(out, put_integer(text_room(out), column, datum->number));
		break;
	case ROW_REAL:
		print_real(real_of_bits(datum->number), out);
		break;
	case ROW_BOOLEAN:
		text_string(out, datum->number ? "true" : "false");
		break;
	case ROW_STRING:
		print_string(reader, datum_string(datum), out);
		break;
	case ROW_LIST:
		print_list(reader, column->children, datum, out);
		enclose(mark, '[', out);
		text_char(out, ']');
		break;
	case ROW_STRUCT:
		print_members(reader, column, datum->place, false, out);
		enclose(mark, '{', out);
		text_char(out, '}');
		break;
	}
}

/* A structure at the top. */
static void row_json_object(struct row_reader *reader, const struct row_column *column,
			    struct text *out)
{
	row_json_value(reader, column, &(struct datum){ 0 }, out);
}

static void print_row(struct row_reader *reader, const struct row_layout *layout, struct text *out)
{
	size_t mark = out->size;

	print_members(reader, &layout->head, (struct place){ 0 }, true, out);
	enclose(mark, '{', out);
	text_span(out, SPAN(",\"event\":"));
	print_key(layout->event, out);
	text_span(out, SPAN(",\"fields\":"));
	row_json_object(reader, &layout->fields, out);
	if (layout->symbols.child_count) {
		text_span(out, SPAN(",\"names\":"));
		row_json_object(reader, &layout->symbols, out);
	}
	print_members(reader, &layout->tail, (struct place){ 0 }, false, out);
	text_span(out, SPAN("}\n"));
}

static struct tl_error *print_batch(const struct job *job, void *worker, const struct batch *batch,
				    struct text *out)
{
	struct row_layouts *layouts = &container_of(job, struct row_job, job)->layouts;
	struct tl_error *error = NULL;

	row_reader_start(worker, layouts);
	for (size_t i = 0; !error && i < batch->count; i++) {
		row_reader_move(worker, batch, i);
		print_row(worker, row_layout_of(layouts, batch->events[i].class), out);
		error = pipeline_limit_text(out);
	}
	return row_reader_stop(worker, error);
}

static struct tl_error *write_json(struct export *export)
{
	struct row_job rows = { { .worker_size = sizeof(struct row_reader),
				  .process = print_batch,
				  .sink = &export->destination->sink } };
	struct tl_error *error = row_layouts_init(&rows.layouts, export, &rows.job);

	error = error ?: pipeline_run(&rows.job, export->selection, export->resources);
	export->losses = rows.job.losses;
	row_layouts_free(&rows.layouts);
	return error;
}

const struct export_target json_target = {
	.name = "json",
	.extensions = ".json .jsonl .ndjson",
	.is_text = true,
	.write = write_json,
};
