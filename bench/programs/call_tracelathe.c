/*
 * Does the work of one command through the library.
 * Usage: call_tracelathe COMMAND ARGUMENT TRACE [OPTION]...
 * The argument is the command's output or query, and empty if it has none.
 */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <tracelathe/tracelathe.h>

static tl_error *iterate(tl_trace *trace, const char *const *options)
{
	const tl_event *event;
	tl_cursor *cursor;
	tl_error *error = tl_cursor_open(trace, options, &cursor);

	while (!error && !(error = tl_cursor_next(cursor, &event)) && event)
		continue;
	tl_cursor_free(cursor);
	return error;
}

static tl_error *call(const char *command, const char *argument, tl_trace *trace,
		      const char *const *options, tl_result **result)
{
	if (strcmp(command, "report") == 0)
		return tl_report(trace, STDOUT_FILENO, options);
	if (strcmp(command, "iterate") == 0)
		return iterate(trace, options);
	if (strcmp(command, "tables") == 0)
		return tl_event_tables(trace, options, result);
	if (strcmp(command, "convert") == 0)
		return tl_convert(trace, argument, options);
	if (strcmp(command, "cut") == 0)
		return tl_cut(trace, argument, options);
	if (strcmp(command, "sql") == 0)
		return tl_sql(trace, argument, options, result);
	if (strcmp(command, "info") == 0)
		return tl_info(trace, options, result);
	return tl_analyse(trace, command, options, result);
}

int main(int argc, const char **argv)
{
	tl_result *result = NULL;
	tl_trace *trace;

	if (argc < 4)
		return 2;
	tl_error *error = tl_open((const char *[]){ argv[3], NULL }, NULL, &trace);

	if (!error)
		error = call(argv[1], argv[2], trace, argv + 4, &result);
	if (error)
		fprintf(stderr, "%s\n", tl_error_message(error));
	tl_result_free(result);
	tl_trace_free(trace);
	return error != NULL;
}
