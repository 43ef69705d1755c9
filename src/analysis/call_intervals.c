/* Function calls as rows. */
#include "analysis/calls.h"
#include "analysis/intervals.h"

enum {
	CALL_SELF = INTERVAL_OWN,
	CALL_DEPTH,
	CALL_COLUMNS
};

static const struct column columns[] = { INTERVAL_COLUMNS,
					 { "self_ns", COLUMN_DURATION },
					 { "depth", COLUMN_ID } };

static struct tl_error *take_call(void *state, const struct call_span *call,
				  const struct event *exit, const struct annotation *note)
{
	struct interval_sink *sink = state;
	const struct cell row[CALL_COLUMNS] = {
		[INTERVAL_START] = cell_integer(call->start),
		[INTERVAL_END] = cell_integer(exit->time),
		[INTERVAL_DURATION] = cell_unsigned(call->duration),
		[INTERVAL_CPU] = cell_id(exit->cpu),
		[INTERVAL_PID] = cell_id(exit->pid),
		[INTERVAL_TID] = cell_id(exit->tid),
		[INTERVAL_COMM] = cell_text(note->name),
		[INTERVAL_NAME] = cell_text(call->function->name),
		[CALL_SELF] = call->is_whole ? cell_unsigned(call->self) : NO_CELL,
		[CALL_DEPTH] = cell_id(call->depth),
	};

	return sink->take(sink, row);
}

static struct tl_error *find_intervals(struct scan *scan, const void *settings,
				       struct interval_sink *sink)
{
	CLEANUP(call_tree_free) struct call_tree tree = { 0 };

	(void)settings;
	TRY(call_tree_init(&tree, scan->selection->session, NULL));
	return calls_scan(scan, &tree, take_call, sink);
}

const struct interval_source call_source = { "calls", columns, ARRAY_SIZE(columns), find_intervals,
					     "-p function_graph" };
