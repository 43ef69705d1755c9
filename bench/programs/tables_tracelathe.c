/* Reads all events into Arrow tables in one pass, and prints the numbers of tables and of rows. */
#include <inttypes.h>
#include <stdio.h>

#include <tracelathe/tracelathe.h>

/* The arguments are a trace and then options. */
int main(int argc, const char **argv)
{
	const char *paths[] = { argv[1], NULL };
	tl_result *result = NULL;
	tl_trace *trace;
	int64_t rows = 0;

	if (argc < 2)
		return 2;
	tl_error *error = tl_open(paths, NULL, &trace);

	if (error || (error = tl_event_tables(trace, argv + 2, &result))) {
		fprintf(stderr, "%s\n", tl_error_message(error));
		return 1;
	}
	for (size_t i = 0; i < tl_result_count(result); i++) {
		tl_table *table = tl_result_table(result, i);

		rows += tl_table_rows(table);
		tl_table_free(table);
	}
	printf("%zu %" PRId64 "\n", tl_result_count(result), rows);
	tl_result_free(result);
	tl_trace_free(trace);
	return 0;
}
