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

struct following {
	struct call_visit visit; /* first, as it is the pass's state */
	struct call_tree tree;
};

static void following_free(void *state)
{
	struct following *following = state;

	calls_free(&following->visit.calls);
	call_tree_free(&following->tree);
}

static struct tl_error *follow(struct scan *scan, const void *settings, struct interval_sink *sink,
			       struct interval_follower *follower)
{
	struct following *following = malloc(sizeof(*following));

	(void)settings;
	if (!following)
		return error_no_memory();
	following->visit = (struct call_visit){ { scan, &following->tree }, take_call, sink };
	*follower = (struct interval_follower){ calls_pass(&following->visit), following_free };
	return call_tree_init(&following->tree, scan->selection->session, NULL);
}

const struct interval_source call_source = { "calls", columns, ARRAY_SIZE(columns), follow,
					     "-p function_graph" };
