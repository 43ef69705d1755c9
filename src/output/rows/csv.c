/* CSV. One kind of event has a column for each field; several share a column of JSON. */
#include "output/rows/json.h"
#include "output/targets.h"

struct csv_job {
	struct row_job rows;
	const struct event_class *only; /* or NULL */
};

static const char *const tail_names[] = { "context", "stack", "instance", "trace" };

static void print_text(struct row_reader *reader, struct span string, struct text *scratch,
		       struct text *out)
{
	scratch->size = 0;
	if (!text_utf8(scratch, string))
		row_notice_bad_text(reader);
	text_csv_cell(out, text_since(scratch, 0));
}

/* Lists and structures are JSON. */
static void print_cell(struct row_reader *reader, const struct row_column *column,
		       struct text *scratch, struct text *out)
{
	struct datum datum = { 0 };

	if (!row_read(reader, column, (struct place){ 0 }, &datum))
		return;
	if (column->type == ROW_STRING) {
		print_text(reader, datum_string(&datum), scratch, out);
	} else if (column->type < ROW_STRING) {
		row_json_value(reader, column, &datum, out);
	} else {
		scratch->size = 0;
		row_json_value(reader, column, &datum, scratch);
		text_csv_cell(out, text_since(scratch, 0));
	}
}

static void print_cells(struct row_reader *reader, const struct row_column *parent,
			struct text *scratch, struct text *out)
{
	each_child(column, parent)
	{
		if (column != parent->children)
			text_char(out, ',');
		print_cell(reader, column, scratch, out);
	}
}

static void print_mixed_row(struct row_reader *reader, const struct row_layout *layout,
			    struct text *scratch, struct text *out)
{
	print_cells(reader, &layout->head, scratch, out);
	text_char(out, ',');
	print_text(reader, span_of(layout->name), scratch, out);
	text_char(out, ',');
	print_cell(reader, &layout->fields, scratch, out);
	text_char(out, ',');
	if (layout->symbols.child_count)
		print_cell(reader, &layout->symbols, scratch, out);
	array_each(name, tail_names) {
		text_char(out, ',');
		each_child(column, &layout->tail)
		{
			if (!strcmp(column->name, *name))
				print_cell(reader, column, scratch, out);
		}
	}
}

static struct tl_error *print_batch(const struct job *job, void *worker, const struct batch *batch,
				    struct text *out)
{
	struct csv_job *csv = container_of(job, struct csv_job, rows.job);
	CLEANUP(text_free) struct text scratch = { 0 };
	struct tl_error *error = NULL;

	row_reader_start(worker, &csv->rows.layouts);
	for (size_t i = 0; !error && i < batch->count; i++) {
		const struct event_class *class = batch->events[i].class;
		const struct row_layout *layout = row_layout_of(&csv->rows.layouts, class);

		if (csv->only && !row_fits_only(&csv->rows.layouts, csv->only, class))
			continue;
		row_reader_move(worker, batch, i);
		if (csv->only)
			print_cells(worker, &layout->flat, &scratch, out);
		else
			print_mixed_row(worker, layout, &scratch, out);
		text_char(out, '\n');
		error = text_error(&scratch) ?: pipeline_limit_text(out);
	}
	return row_reader_stop(worker, error);
}

static struct tl_error *print_heading(struct csv_job *csv)
{
	CLEANUP(text_free) struct text out = { 0 };
	CLEANUP(text_free) struct text name = { 0 };

	if (csv->only) {
		each_child(column, &row_layout_of(&csv->rows.layouts, csv->only)->flat)
		{
			text_string(&out, out.size ? "," : "");
			name.size = 0;
			text_utf8(&name, span_of(column->name));
			text_csv_cell(&out, text_since(&name, 0));
		}
	} else {
		text_string(&out, "ts_ns,cpu,pid,tid,comm,event,fields,names");
		array_each(tail, tail_names)
			text_printf(&out, ",%s", *tail);
	}
	text_char(&out, '\n');
	TRY(text_error(&name));
	return sink_flush(csv->rows.job.sink, &out);
}

static struct tl_error *write_csv(struct export *export)
{
	struct csv_job csv = { { { .worker_size = sizeof(struct row_reader),
				   .process = print_batch,
				   .sink = &export->destination->sink } } };
	struct tl_error *error = row_layouts_init(&csv.rows.layouts, export, &csv.rows.job);

	if (!error)
		csv.only = row_only_class(&csv.rows.layouts, export->selection);
	error = error ?: print_heading(&csv);
	error = error ?: pipeline_run(&csv.rows.job, export->selection, export->resources);
	export->losses = csv.rows.job.losses;
	row_layouts_free(&csv.rows.layouts);
	return error;
}

const struct export_target csv_target = {
	.name = "csv",
	.extensions = ".csv",
	.is_text = true,
	.write = write_csv,
};
