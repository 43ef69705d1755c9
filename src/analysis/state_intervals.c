/* The states of threads as rows. */
#include "analysis/intervals.h"
#include "analysis/threads.h"
#include "base/times.h"

enum {
	STATE_PRIORITY = INTERVAL_OWN,
	STATE_WAKER,
	STATE_UNFINISHED,
	STATE_COLUMNS
};

static const struct column columns[] = { INTERVAL_COLUMNS,
					 { "priority", COLUMN_ID },
					 { "waker_tid", COLUMN_ID },
					 { "unfinished", COLUMN_ID } };

struct states {
	struct threads threads;
	struct interval_sink *sink;
};

static struct tl_error *take_span(void *context, const struct thread_span *span)
{
	struct states *states = context;
	const struct scan *scan = states->threads.scan;
	const struct thread *thread = span->thread;
	const struct cell row[STATE_COLUMNS] = {
		[INTERVAL_START] = cell_integer(span->begin),
		[INTERVAL_END] = cell_integer(span->end),
		[INTERVAL_DURATION] = cell_unsigned(time_between(span->begin, span->end)),
		[INTERVAL_CPU] = cell_id(thread->cpu),
		[INTERVAL_PID] = cell_id(thread->pid),
		[INTERVAL_TID] = cell_id(thread->tid),
		[INTERVAL_COMM] = cell_text(thread->name),
		[INTERVAL_NAME] = cell_text(thread_state_name(span->state)),
		[STATE_UNFINISHED] = cell_integer(!span->closing),
		[STATE_PRIORITY] = cell_priority(thread->priority),
		[STATE_WAKER] = span->state == THREAD_WOKEN && thread->has_waker ?
					cell_id(thread->waker.tid) :
					NO_CELL,
	};

	if (!selection_in_window(scan->selection, span->end) || !threads_select(scan, span))
		return NULL;
	return states->sink->take(states->sink, row);
}

static struct tl_error *take_event(void *state, const struct event *event,
				   const struct annotation *note)
{
	return threads_follow(state, event, note);
}

static struct tl_error *follow_later(void *state, const struct event *event)
{
	return threads_follow_later(state, event);
}

static struct tl_error *end(void *state)
{
	return threads_finish(state);
}

static void free_state(void *threads)
{
	threads_free(threads);
}

static struct tl_error *follow(struct scan *scan, const void *settings, struct interval_sink *sink,
			       struct interval_follower *follower)
{
	struct states *states = malloc(sizeof(*states));

	(void)settings;
	if (!states)
		return error_no_memory();
	*states = (struct states){ { scan, states, take_span }, sink };
	follower->pass =
		(struct pass){ THREAD_ROLES, threads_want,    take_event,
			       .end = end,   .state = states, .later_switch = follow_later };
	follower->free = free_state;
	return NULL;
}

const struct interval_source state_source = { "thread_states", columns, ARRAY_SIZE(columns), follow,
					      RECORD_SCHEDULER };
