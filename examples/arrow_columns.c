/*
 * An Arrow stream: the columns of one event, its rows, and the time of the last.
 *
 *	cc arrow_columns.c $(pkg-config --cflags --libs tracelathe)
 *	./a.out sched_switch demo.dat
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <tracelathe/tracelathe.h>

static void check(tl_error *error)
{
	if (!error)
		return;
	fprintf(stderr, "%s\n", tl_error_message(error));
	tl_error_free(error);
	exit(EXIT_FAILURE);
}

static int read_stream(struct ArrowArrayStream *stream)
{
	struct ArrowSchema schema;
	struct ArrowArray batch;
	int64_t rows = 0, last = 0;
	int failure = stream->get_schema(stream, &schema);

	if (failure)
		return failure;
	for (int64_t i = 0; i < schema.n_children; i++)
		printf("%s %s\n", schema.children[i]->name, schema.children[i]->format);
	schema.release(&schema);
	while (!(failure = stream->get_next(stream, &batch)) && batch.release) {
		const int64_t *times = (const int64_t *)batch.children[0]->buffers[1];

		rows += batch.length;
		last = times[batch.length - 1];
		batch.release(&batch);
	}
	printf("%" PRId64 " rows until %" PRId64 "\n", rows, last);
	return failure;
}

int main(int argc, const char **argv)
{
	struct ArrowArrayStream stream;
	tl_trace *trace;
	tl_table *table;

	if (argc < 3) {
		fputs("usage: arrow_columns EVENT TRACE...\n", stderr);
		return EXIT_FAILURE;
	}
	check(tl_open(argv + 2, NULL, &trace));
	check(tl_event_table(trace, argv[1], NULL, &table));
	check(tl_table_stream(table, &stream));
	/* The stream keeps what it needs. */
	tl_table_free(table);
	tl_trace_free(trace);
	int failure = read_stream(&stream);

	if (failure)
		fprintf(stderr, "%s\n", stream.get_last_error(&stream));
	stream.release(&stream);
	return failure ? EXIT_FAILURE : 0;
}
