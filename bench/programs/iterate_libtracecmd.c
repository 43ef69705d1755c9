/* What iterate_tracelathe.c does, with libtracecmd. */
#include <inttypes.h>
#include <stdio.h>

#include <trace-cmd.h>

struct totals {
	uint64_t count, sum;
};

static int visit(struct tracecmd_input *input, struct tep_record *record, int cpu, void *context)
{
	struct totals *totals = context;

	(void)input;
	(void)cpu;
	totals->count++;
	totals->sum += record->ts;
	return 0;
}

int main(int argc, char **argv)
{
	struct totals totals = { 0 };
	struct tracecmd_input *input =
		argc == 2 ? tracecmd_open(argv[1], TRACECMD_FL_LOAD_NO_PLUGINS) : NULL;

	if (!input || tracecmd_iterate_events(input, NULL, 0, visit, &totals) < 0)
		return 1;
	tracecmd_close(input);
	printf("%" PRIu64 " %" PRIu64 "\n", totals.count, totals.sum);
	return 0;
}
