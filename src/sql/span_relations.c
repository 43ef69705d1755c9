/* The analyses' spans as tables. */
#include "analysis/intervals.h"
#include "sql/relation.h"

#define WRITE_SIZE (64 * KIB)

struct span_writer {
	struct interval_sink sink;
	const struct fetch *fetch;
	struct text out;
};

static struct tl_error *describe(struct relation *relation, const struct session *session,
				 struct arena *arena)
{
	const struct interval_source *source = relation->detail;

	(void)session, (void)arena;
	for (size_t i = 0; i < source->column_count; i++) {
		struct sql_column column = { source->columns[i].name,
					     source->columns[i].type == COLUMN_TEXT ? SQL_TEXT :
										      SQL_INTEGER };

		if (!vector_push(&relation->columns, column))
			return error_no_memory();
	}
	return NULL;
}

static struct tl_error *put_row(struct interval_sink *sink, const struct cell *row)
{
	struct span_writer *writer = container_of(sink, struct span_writer, sink);
	const struct fetch *fetch = writer->fetch;
	struct text *out = &writer->out;
	size_t mark = rows_begin(out);

	for (size_t i = 0; i < fetch->column_count; i++) {
		struct cell cell = row[fetch->columns[i]];

		if (cell.kind == CELL_INTEGER)
			rows_number(out, SQL_INTEGER, cell.integer);
		else
			rows_string(out, cell.kind == CELL_TEXT ? cell.text : NULL);
	}
	rows_end(out, mark);
	return out->size < WRITE_SIZE ? NULL : sink_flush(&fetch->sink, out);
}

static struct tl_error *produce(const struct relation *relation, struct fetch *fetch)
{
	const struct interval_source *source = relation->detail;
	struct span_writer writer = { { put_row }, fetch };
	CLEANUP(scan_free) struct scan scan = { 0 };

	TRY(scan_init(&scan, fetch->selection, fetch->resources, false));
	/* Rows cannot be taken back. */
	TRY(scan_find_losses(&scan));
	scan.seen_roles = 0;
	struct tl_error *error = interval_source_run(source, &scan, NULL, &writer.sink);

	if (!error && !scan.seen_roles)
		findings_notice(scan_findings(&scan),
				"no events were found for the table '%s'; record them with: "
				"tracelathe record %s",
				source->name, source->record);
	if (!error)
		error = sink_flush(&fetch->sink, &writer.out);
	text_free(&writer.out);
	return error;
}

struct tl_error *add_span_relations(relation_vector *relations)
{
	array_each(source, interval_sources) {
		if (!vector_push(relations,
				 ((struct relation){ (*source)->name, .describe = describe, produce,
						     *source })))
			return error_no_memory();
	}
	return NULL;
}
