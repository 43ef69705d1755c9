/* Visits all events in time order, and prints their count and the sum of their times. */
#include <inttypes.h>
#include <stdio.h>

#include <tracelathe/tracelathe.h>

/* The arguments are a trace and then options. */
int main(int argc, const char **argv)
{
	const char *paths[] = { argv[1], NULL };
	uint64_t count = 0, sum = 0;
	const tl_event *event;
	tl_cursor *cursor = NULL;
	tl_trace *trace;

	if (argc < 2)
		return 2;
	tl_error *error = tl_open(paths, argv + 2, &trace);

	if (!error)
		error = tl_cursor_open(trace, NULL, &cursor);
	while (!error && !(error = tl_cursor_next(cursor, &event)) && event) {
		count++;
		sum += (uint64_t)tl_event_time(event);
	}
	tl_cursor_free(cursor);
	tl_trace_free(trace);
	if (error)
		fprintf(stderr, "%s\n", tl_error_message(error));
	printf("%" PRIu64 " %" PRIu64 "\n", count, sum);
	return error != NULL;
}
