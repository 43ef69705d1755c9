/* Chooses one wait for a CPU, and has it explained. */
#include "analysis/why.h"

#include "analysis/latency.h"
#include "engine/window.h"

/* `report` rounds times to this, so a time that was copied from it may miss by as much. */
#define ROUNDING NS_PER_US

enum {
	SETTING_AT,
	SETTING_PREEMPTED,
};

struct history {
	enum thread_state state; /* of the last span */
	int64_t begin, end;
	bool has_moved; /* in the wait that began at `moved_in` */
	int64_t moved_in;
	int16_t origin;
};

/* From the least wanted to the most. Among equals, `score` decides. */
enum fit {
	FIT_NONE,
	FIT_BEFORE, /* or, without --at, of the other kind */
	FIT_AFTER,
	FIT_EXACT,
};

struct search {
	struct threads threads;
	bool has_time;
	int64_t time;
	enum thread_state wanted; /* or THREAD_UNKNOWN for either kind of wait */
	struct rank {
		enum fit fit;
		uint64_t score;
	} rank;
	struct delay best;
};

static struct rank rank_of(const struct search *search, const struct thread_span *span)
{
	uint64_t begin = (uint64_t)span->begin, end = (uint64_t)span->end;

	if (search->wanted && span->state != search->wanted)
		return (struct rank){ FIT_NONE };
	if (!search->has_time)
		return (struct rank){ span->state == THREAD_WOKEN ? FIT_EXACT : FIT_BEFORE,
				      end - begin };
	if (span->begin > search->time && begin - (uint64_t)search->time >= ROUNDING)
		return (struct rank){ FIT_AFTER, (uint64_t)search->time - begin };
	if (span->end < search->time && (uint64_t)search->time - end >= ROUNDING)
		return (struct rank){ FIT_BEFORE, end - (uint64_t)search->time };
	return (struct rank){ FIT_EXACT, end - begin };
}

static void choose(struct search *search, const struct thread_span *span,
		   const struct history *history)
{
	const struct thread *thread = span->thread;
	bool has_moved = history->has_moved && history->moved_in == span->begin;

	search->best = (struct delay){
		.tid = thread->tid,
		.machine = thread->machine,
		.name = thread->name,
		.priority = thread->priority,
		.first_cpu = (int16_t)(has_moved ? history->origin : thread->cpu),
		.cpu = thread->cpu,
		.state = span->state,
		.previous_state = history->end == span->begin ? history->state : THREAD_UNKNOWN,
		.begin = span->begin,
		.end = span->end,
		.previous_begin = history->begin,
		.waking = thread->waker.time,
	};
}

static struct tl_error *consider(void *context, const struct thread_span *span)
{
	struct search *search = context;
	struct history *history = (void *)span->thread->data;
	struct rank rank = is_selected_wait(search->threads.scan, span) ? rank_of(search, span) :
									  (struct rank){ FIT_NONE };

	if (rank.fit > search->rank.fit ||
	    (rank.fit == search->rank.fit && rank.score > search->rank.score)) {
		search->rank = rank;
		choose(search, span, history);
	}
	history->state = span->state;
	history->begin = span->begin;
	history->end = span->end;
	return NULL;
}

static struct tl_error *follow(void *state, const struct event *event,
			       const struct annotation *note)
{
	struct search *search = state;

	if (event->class->role != ROLE_MIGRATE || !event->class->parts[PART_OTHER_CPU])
		return threads_follow(&search->threads, event, note);
	struct thread *thread =
		threads_get(&search->threads, event, (int32_t)event_part(event, PART_TID));

	if (!thread)
		return error_no_memory();
	struct history *history = (void *)thread->data;
	int64_t since = thread->wakes_at_waking ? thread->waker.time : thread->since;

	if (!history->has_moved || history->moved_in != since)
		history->origin = (int16_t)event_part(event, PART_OTHER_CPU);
	history->has_moved = true;
	history->moved_in = since;
	return NULL;
}

static struct tl_error *read_time(struct search *search, const char *text)
{
	const struct scan *scan = search->threads.scan;
	CLEANUP(text_free) struct text ends = { 0 };
	struct time_span trace = scan->whole;

	if (!(search->has_time = text))
		return NULL;
	TRY(parse_time(text, trace, scan->unit, &search->time));
	if (trace.first > trace.last || (search->time >= trace.first && search->time <= trace.last))
		return NULL;
	text_time_span(&ends, trace, scan->unit);
	return error_failed("--at %s lies outside the trace, which runs from %.*s", text,
			    SPAN_ARGS(text_since(&ends, 0)));
}

static struct tl_error *find_delay(struct search *search)
{
	struct scan *scan = search->threads.scan;

	TRY(scan_run(scan, &(struct pass){ THREAD_ROLES | ROLE_BIT(ROLE_MIGRATE), threads_want,
					   follow, .state = search, .needs_no_names = true }));
	TRY(threads_require(scan));
	if (!search->rank.fit || (!search->wanted && !search->has_time))
		TRY(require_wakeups(scan));
	if (!search->rank.fit)
		return error_failed("no selected task waited for a CPU%s; 'tracelathe latency' "
				    "lists those that did",
				    scan->has_losses ? " while no events were lost" : "");
	if (search->has_time && search->rank.fit != FIT_EXACT)
		findings_notice(
			scan_findings(scan),
			"no selected task was waiting for a CPU at that time; this is the %s",
			search->rank.fit == FIT_AFTER ? "next wait" : "last wait before it");
	return scan_survey(scan);
}

static void search_free(struct search *search)
{
	threads_free(&search->threads);
}

static struct tl_error *run(struct scan *scan, const struct request *request, struct result *result)
{
	CLEANUP(search_free) struct search search = { 0 };
	CLEANUP(causes_free) struct causes causes = { 0 };

	search.wanted = request->values[SETTING_PREEMPTED] ? THREAD_PREEMPTED : THREAD_UNKNOWN;
	search.threads =
		(struct threads){ scan, &search, consider, .data_size = sizeof(struct history) };
	TRY(read_time(&search, request->values[SETTING_AT]));
	TRY(find_delay(&search));
	TRY(causes_find(&causes, scan, &search.best, request->symbols));
	delay_describe(&search.best, &causes, scan, request->inputs, result);
	return NULL;
}

const struct analysis why_analysis = {
	.name = "why",
	.summary = "Explain one delay: who woke the task, and what ran instead of it",
	.description =
		"Takes the longest wait for a CPU among the selected tasks, or the one of --at.\n"
		"It tells which tasks and interrupts had the CPU, follows the chain of wakers,\n"
		"and shows stacks if the trace has them.\n",
	.see_also = "latency view record analyses.md",
	.examples = "  tracelathe why trace.dat\n"
		    "  tracelathe why --task pipewire trace.dat\n"
		    "  tracelathe why --task 1058 --at 25.3 trace.dat\n",
	.names_code = true,
	.settings = {
		[SETTING_AT] = { 0, "at", "TIME", "the wait at this time, or the next (default: the\nlongest after a wake-up)" },
		[SETTING_PREEMPTED] = { 0, "preempted", NULL, "only waits after preemption" },
	},
	.run = run,
};
