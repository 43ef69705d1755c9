/*
 * Iterating and reading fields: how often each CPU switched away from a task that could still run.
 *
 *	cc count_switches.c $(pkg-config --cflags --libs tracelathe)
 *	./a.out demo.dat
 */
#include <stdio.h>
#include <stdlib.h>

#include <tracelathe/tracelathe.h>

#define CPUS 4096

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
	static unsigned long switches[CPUS], runnable[CPUS];
	const char *options[] = { "event=sched_switch", NULL };
	const tl_class *type = NULL;
	const tl_field *state = NULL;
	const tl_event *event;
	tl_trace *trace;
	tl_cursor *cursor;

	check(tl_open(argv + (argc > 0), options, &trace));
	check(tl_cursor_open(trace, NULL, &cursor));
	for (check(tl_cursor_next(cursor, &event)); event; check(tl_cursor_next(cursor, &event))) {
		int32_t cpu = tl_event_cpu(event);

		/* Each of several traces has a class of its own. */
		if (tl_event_class(event) != type) {
			type = tl_event_class(event);
			state = tl_field_find(type, "prev_state");
		}
		if (cpu >= 0 && cpu < CPUS) {
			switches[cpu]++;
			runnable[cpu] += (tl_event_unsigned(event, state) & 0xff) == 0;
		}
	}
	for (int cpu = 0; cpu < CPUS; cpu++) {
		if (switches[cpu])
			printf("CPU %d: %lu switches, %lu from a runnable task\n", cpu,
			       switches[cpu], runnable[cpu]);
	}
	for (const char *warning; (warning = tl_next_warning(trace, NULL));)
		fprintf(stderr, "%s\n", warning);
	tl_cursor_free(cursor);
	tl_trace_free(trace);
	return 0;
}
