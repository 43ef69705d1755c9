/*
 * An analysis and a cut: finds the longest wait for a CPU, and saves the 2 ms around it.
 *
 *	cc worst_latency.c $(pkg-config --cflags --libs tracelathe)
 *	./a.out hog.dat spike.dat
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tracelathe/tracelathe.h>

static void check(tl_error *error)
{
	if (!error)
		return;
	fprintf(stderr, "%s\n", tl_error_message(error));
	tl_error_free(error);
	exit(EXIT_FAILURE);
}

static int64_t in_first_row(const tl_table *table, const char *name)
{
	size_t column = 0;

	while (column < tl_table_columns(table) &&
	       strcmp(tl_table_column_name(table, column), name) != 0)
		column++;
	return tl_cell_integer(table, 0, column);
}

int main(int argc, const char **argv)
{
	char around[64];
	const char *cut_options[] = { around, "width=2ms", "context", NULL };
	const char *paths[] = { NULL, NULL };
	tl_trace *trace;
	tl_result *result;

	if (argc != 3) {
		fputs("usage: worst_latency TRACE OUT\n", stderr);
		return EXIT_FAILURE;
	}
	paths[0] = argv[1];
	check(tl_open(paths, NULL, &trace));
	check(tl_analyse(trace, "latency", NULL, &result));
	tl_table *worst = tl_result_find(result, "worst");

	if (tl_table_rows(worst)) {
		int64_t woken = in_first_row(worst, "woken_ns");

		printf("thread %" PRId64 " waited %" PRId64 " ns\n", in_first_row(worst, "tid"),
		       in_first_row(worst, "latency_ns"));
		snprintf(around, sizeof(around), "around=%" PRId64 ".%09" PRId64,
			 woken / 1000000000, woken % 1000000000);
		check(tl_cut(trace, argv[2], cut_options));
	}
	tl_table_free(worst);
	tl_result_free(result);
	tl_trace_free(trace);
	return 0;
}
