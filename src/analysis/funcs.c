/* funcs: how often each function was called, and for how long. */
#include "analysis/analysis.h"
#include "analysis/calls.h"

struct function {
	uint64_t count, total, self, max, partial;
};

struct funcs {
	struct call_tree tree;
	bool has_own_clock;
};

static struct tl_error *count_call(void *state, const struct call_span *call,
				   const struct event *exit, const struct annotation *note)
{
	struct funcs *funcs = state;
	struct function *function = call->function->own;

	(void)note;
	if (!function &&
	    !(function = call->function->own = arena_new(&funcs->tree.arena, struct function)))
		return error_no_memory();
	function->count++;
	function->total += call->duration;
	function->self += call->self;
	function->max = MAX(function->max, call->duration);
	function->partial += !call->is_whole;
	funcs->has_own_clock |= exit->class->parts[PART_END] != NULL;
	return NULL;
}

static void tabulate(const struct funcs *funcs, struct result *result)
{
	static const struct column columns[] = {
		{ "name", COLUMN_TEXT, COLUMN_KEY },
		{ "count", COLUMN_COUNT },
		{ "total_ns", COLUMN_DURATION },
		{ "self_ns", COLUMN_DURATION, COLUMN_BAR },
		{ "mean_ns", COLUMN_DURATION },
		{ "max_ns", COLUMN_DURATION },
		{ "partial", COLUMN_COUNT, COLUMN_DETAIL },
	};
	struct table *table = result_table(result, "functions", "Functions", columns);
	uint64_t partial = 0;

	vector_each(label, &funcs->tree.labels) {
		const struct function *function = (*label)->own;

		if (!function)
			continue;
		partial += function->partial;
		table_add(table, cell_text((*label)->name), cell_unsigned(function->count),
			  cell_unsigned(function->total),
			  function->partial < function->count ? cell_unsigned(function->self) :
								NO_CELL,
			  cell_unsigned(function->total / function->count),
			  cell_unsigned(function->max), cell_unsigned(function->partial));
	}
	table_sort(table, "self");
	if (partial)
		text_printf(&result->advice,
			    "%llu calls were not seen whole, and add nothing to self time.\n",
			    (unsigned long long)partial);
}

static struct tl_error *run(struct scan *scan, const struct request *request, struct result *result)
{
	struct funcs funcs = { 0 };
	struct tl_error *error =
		call_tree_init(&funcs.tree, scan->selection->session, request->symbols) ?:
			calls_scan(scan, &funcs.tree, count_call, &funcs)               ?:
			calls_require(scan);

	if (!error)
		tabulate(&funcs, result);
	if (funcs.has_own_clock)
		result->unit = UNIT_NANOSECONDS;
	call_tree_free(&funcs.tree);
	return error;
}

const struct analysis funcs_analysis = {
	.name = "funcs",
	.summary = "Show each function's calls, total time and self time",
	.description =
		"Reads the calls of the function_graph tracer or of LTTng's\n"
		"lttng_ust_cyg_profile events. Times include sleep, and a recursive call counts\n"
		"at each level.\n",
	.see_also = "flame hist analyses.md",
	.examples = "  tracelathe funcs graph.dat\n"
		    "  tracelathe funcs --comm nginx --sort max --top 10 graph.dat\n"
		    "  tracelathe funcs --symfs /srv/root lttng-traces/session\n",
	.names_code = true,
	.needs_span_late = true,
	.run = run,
};
