/*
 * Seeking and formatting: prints the second half of a trace as its own tool would.
 *
 *	cc second_half.c $(pkg-config --cflags --libs tracelathe)
 *	./a.out demo.dat
 */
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

int main(int argc, const char **argv)
{
	const char *options[] = { "style", NULL };
	const tl_event *const *events;
	size_t count;
	int64_t first, last;
	tl_trace *trace;
	tl_cursor *cursor;

	check(tl_open(argv + (argc > 0), NULL, &trace));
	check(tl_trace_span(trace, &first, &last));
	check(tl_cursor_open(trace, options, &cursor));
	check(tl_cursor_seek(cursor, first / 2 + last / 2));
	do {
		check(tl_cursor_next_batch(cursor, &events, &count));
		for (size_t i = 0; i < count; i++) {
			const char *text;

			check(tl_event_format(cursor, events[i], &text, NULL));
			fputs(text, stdout);
		}
	} while (count);
	tl_cursor_free(cursor);
	tl_trace_free(trace);
	return 0;
}
