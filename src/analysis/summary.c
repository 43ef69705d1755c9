/* The first look at a trace. */
#include "analysis/analysis.h"
#include "analysis/latency.h"
#include "base/times.h"
#include "base/wide.h"

#define PERIODS 20
#define ROWS_SHOWN 8

struct period {
	uint64_t busy, known, events;
};

struct task_share {
	uint64_t running, events;
	const char *name;
};

struct summary {
	struct threads threads;
	struct worst worst;
	uint64_t period_length;
	struct period periods[PERIODS], *period; /* that of the last event */
	int64_t period_end;
	uint64_t *class_counts, events;
	/* A task has many events in a row on its CPU, and its name is the same pointer for all. */
	struct recent_task {
		const struct stream *stream;
		int32_t tid;
		const char *name;
		struct task_share *share;
	} recent[64];
};

static const struct next_step {
	uint64_t roles;
	const char *command, *shows;
} next_steps[] = {
	{ WAKE_ROLES, "why", "the cause of the worst wake-up latency" },
	{ WAKE_ROLES, "latency", "waits for a CPU, by task" },
	{ ROLE_BIT(ROLE_SWITCH), "tasks", "running, waiting and sleeping time" },
	{ ROLE_BIT(ROLE_IRQ_ENTRY) | ROLE_BIT(ROLE_SOFTIRQ_ENTRY), "irq", "time in interrupts" },
	{ ROLE_BIT(ROLE_SYSCALL_EXIT), "syscalls", "slow and failing system calls" },
	{ ROLE_BIT(ROLE_BLOCK_COMPLETE), "block", "disk requests" },
	{ ROLE_BIT(ROLE_CALL_EXIT), "funcs", "time by function" },
	{ ROLE_BIT(ROLE_ALLOCATE), "mem", "kernel allocations by call site" },
	{ ROLE_BIT(ROLE_CALL) | ROLE_BIT(ROLE_STACK), "hist", "the commonest call chains" },
	{ ROLE_BIT(ROLE_SAMPLE), "flame", "the sampled stacks" },
	{ ALL_ROLES, "report", "every event" },
	{ ALL_ROLES, "view", "the timeline and the events, in a browser" },
};

static size_t period_at(const struct summary *summary, int64_t time)
{
	int64_t first = summary->threads.scan->span.first;
	uint64_t index = time > first ? time_between(first, time) / summary->period_length : 0;

	return (size_t)MIN(index, PERIODS - 1);
}

static int64_t period_start(const struct summary *summary, size_t index)
{
	return add_saturating(summary->threads.scan->span.first,
			      (int64_t)MIN(index * summary->period_length, (uint64_t)INT64_MAX));
}

static void spread(struct summary *summary, const struct thread_span *span, bool is_busy)
{
	for (size_t i = period_at(summary, span->begin); i <= period_at(summary, span->end); i++) {
		uint64_t time = scan_time_within(
			summary->threads.scan,
			(struct time_span){ MAX(span->begin, period_start(summary, i)),
					    MIN(span->end, period_start(summary, i + 1)) });

		summary->periods[i].known += time;
		summary->periods[i].busy += is_busy ? time : 0;
	}
}

static struct tl_error *count_span(void *context, const struct thread_span *span)
{
	struct summary *summary = context;
	const struct scan *scan = summary->threads.scan;
	struct task_share *share = (void *)span->thread->data;

	if (span->state == THREAD_WOKEN && is_selected_wait(scan, span))
		offer_latency(&summary->worst, span);
	if (span->state != THREAD_RUNNING ||
	    !selection_keeps_cpu(scan->selection, span->thread->cpu))
		return NULL;
	bool is_busy = span->thread->tid && threads_select(scan, span);
	uint64_t time = thread_span_within(scan, span);

	spread(summary, span, is_busy);
	if (is_busy && time) {
		share->running += time;
		share->name = span->thread->name;
	}
	return NULL;
}

static NO_INLINE struct tl_error *meet_task(struct summary *summary, struct recent_task *recent,
					    const struct event *event, const char *name)
{
	struct thread *thread = threads_get(&summary->threads, event, event->tid);

	if (!thread)
		return error_no_memory();
	*recent = (struct recent_task){ event->stream, event->tid, name, (void *)thread->data };
	if (name && !(recent->share->name = intern(&summary->threads.names, span_of(name))))
		return error_no_memory();
	return NULL;
}

static struct tl_error *follow_later(void *state, const struct event *event)
{
	return threads_follow_later(&((struct summary *)state)->threads, event);
}

static struct tl_error *follow(void *state, const struct event *event,
			       const struct annotation *note)
{
	struct summary *summary = state;
	struct recent_task *recent =
		&summary->recent[(unsigned)event->cpu % ARRAY_SIZE(summary->recent)];

	if (event->class->parts[PART_TID])
		TRY(threads_follow(&summary->threads, event, note));
	if (event->class->is_side || !scan_selects(summary->threads.scan, event, note))
		return NULL;
	if (unlikely(event->time >= summary->period_end)) {
		size_t index = period_at(summary, event->time);

		summary->period = &summary->periods[index];
		summary->period_end = period_start(summary, index + 1);
	}
	if (unlikely(recent->stream != event->stream || recent->tid != event->tid ||
		     recent->name != note->name))
		TRY(meet_task(summary, recent, event, note->name));
	recent->share->events++;
	summary->period->events++;
	summary->class_counts[event->class->number]++;
	summary->events++;
	return NULL;
}

static void add_periods(const struct summary *summary, struct result *result, bool has_switches)
{
	static const struct column with_use[] = {
		{ "begin_ns", COLUMN_TIME, COLUMN_KEY },
		{ "events", COLUMN_COUNT },
		{ "busy_percent", COLUMN_PERCENT, COLUMN_BAR },
	};
	static const struct column without_use[] = {
		{ "begin_ns", COLUMN_TIME, COLUMN_KEY },
		{ "events", COLUMN_COUNT, COLUMN_BAR },
		{ "busy_percent", COLUMN_PERCENT, COLUMN_DETAIL },
	};
	struct time_span span = summary->threads.scan->span;
	struct table *table =
		has_switches ? result_table(result, "timeline", "CPU use over time", with_use) :
			       result_table(result, "timeline", "Events over time", without_use);

	table->is_whole = true;
	for (size_t i = 0; span.first <= span.last && i <= period_at(summary, span.last); i++)
		table_add(table, cell_integer(period_start(summary, i)),
			  cell_unsigned(summary->periods[i].events),
			  cell_percent(summary->periods[i].busy, summary->periods[i].known));
}

static void add_tasks(const struct summary *summary, struct result *result, bool has_switches)
{
	static const struct column columns[] = {
		{ "tid", COLUMN_ID, COLUMN_KEY },
		{ "comm", COLUMN_TEXT, COLUMN_KEY },
		{ "running_ns", COLUMN_DURATION },
		{ "events", COLUMN_COUNT },
		MACHINE_COLUMN,
	};
	struct table *table = result_table(result, "tasks", "Busiest tasks", columns);

	table->text_rows = ROWS_SHOWN;
	vector_each(thread, &summary->threads.all) {
		const struct task_share *share = (const void *)(*thread)->data;

		if ((*thread)->tid > 0 && (share->running || share->events))
			table_add(table, cell_id((*thread)->tid), cell_text(share->name),
				  has_switches ? cell_unsigned(share->running) : NO_CELL,
				  cell_unsigned(share->events), cell_id((*thread)->machine));
	}
	table_sort(table, has_switches ? "running_ns" : "events");
}

/* Events of the same name in several traces count together. */
static void add_events(const struct summary *summary, struct result *result)
{
	static const struct column columns[] = {
		{ "event", COLUMN_TEXT, COLUMN_KEY },
		{ "count", COLUMN_COUNT },
		{ "percent", COLUMN_PERCENT, COLUMN_BAR },
	};
	struct table *table = result_table(result, "events", "Commonest events", columns);
	size_t kept = 0;

	table->text_rows = ROWS_SHOWN;
	vector_each(trace, &summary->threads.scan->selection->session->traces) {
		vector_each(class, &(*trace)->classes) {
			uint64_t count = summary->class_counts[(*class)->number];

			if (count)
				table_add(table,
					  cell_text(arena_printf(&result->arena, "%s%s%s",
								 CLASS_NAME_ARGS(*class))),
					  cell_unsigned(count));
		}
	}
	table_sort(table, "event");
	vector_each(row, &table->rows) {
		if (kept && !cell_compare((*row)[0], table->rows.items[kept - 1][0]))
			table->rows.items[kept - 1][1].integer += (*row)[1].integer;
		else
			table->rows.items[kept++] = *row;
	}
	table->rows.count = kept;
	vector_each(row, &table->rows)
		(*row)[2] = cell_percent((uint64_t)(*row)[1].integer, summary->events);
	table_sort(table, "count");
}

static void add_overview(const struct summary *summary, struct result *result)
{
	static const struct column columns[] = {
		{ "first_ns", COLUMN_TIME },
		{ "duration_ns", COLUMN_DURATION },
		{ "events", COLUMN_COUNT },
		{ "busy_percent", COLUMN_PERCENT },
	};
	const struct scan *scan = summary->threads.scan;
	struct period sum = { 0 };

	array_each(period, summary->periods) {
		sum.busy += period->busy;
		sum.known += period->known;
	}
	table_add(result_table(result, "overview", NULL, columns),
		  scan->span.first <= scan->span.last ? cell_integer(scan->span.first) : NO_CELL,
		  cell_unsigned(scan_time_within(scan, scan->span)), cell_unsigned(summary->events),
		  cell_percent(sum.busy, sum.known));
}

static void add_next_steps(uint64_t roles, const char *inputs, struct result *result)
{
	static const struct column columns[] = { { "command", COLUMN_TEXT, COLUMN_KEY },
						 { "shows", COLUMN_TEXT } };
	struct table *table = result_table(result, "next", "Worth running next", columns);

	table->is_whole = true;
	array_each(step, next_steps) {
		if (step->roles & roles)
			table_add(table,
				  cell_text(arena_printf(&result->arena, "tracelathe %s %s",
							 step->command, inputs)),
				  cell_text(step->shows));
	}
}

static void summary_free(struct summary *summary)
{
	threads_free(&summary->threads);
	worst_free(&summary->worst);
	free(summary->class_counts);
}

static struct tl_error *run(struct scan *scan, const struct request *request, struct result *result)
{
	CLEANUP(summary_free)
	struct summary summary = {
		.worst.limit = request->worst_cases,
		.period_length = scan_time_within(scan, scan->span) / PERIODS + 1,
		.period_end = INT64_MIN,
		.class_counts = calloc(scan->selection->session->class_count + 1, sizeof(uint64_t)),
	};

	if (!summary.class_counts)
		return error_no_memory();
	summary.threads = (struct threads){ scan, &summary, count_span,
					    .data_size = sizeof(struct task_share) };
	TRY(scan_run(scan, &(struct pass){ ALL_ROLES, threads_want, follow, .state = &summary,
					   .later_switch = follow_later }));
	TRY(threads_finish(&summary.threads));
	bool has_switches = scan->seen_roles & ROLE_BIT(ROLE_SWITCH);

	add_overview(&summary, result);
	add_periods(&summary, result, has_switches);
	add_tasks(&summary, result, has_switches);
	add_events(&summary, result);
	add_worst_latencies(&summary.worst, result);
	add_next_steps(scan->seen_roles & ~(summary.worst.heap.count ? 0 : WAKE_ROLES),
		       request->inputs, result);
	return NULL;
}

const struct analysis summary_analysis = {
	.name = "summary",
	.summary = "Take a first look: CPU use, top tasks and events, worst latencies, losses",
	.description =
		"Shows CPU use and events over time, the busiest tasks, the commonest events\n"
		"and the worst wake-up latencies, and suggests the commands that suit this\n"
		"trace. It needs no particular event.\n",
	.see_also = "info latency tasks analyses.md",
	.examples = "  tracelathe summary trace.dat\n"
		    "  tracelathe summary --begin -2s --cpu 0 perf.data\n",
	.run = run,
};
