/* How long tasks wait for a CPU: after a wake-up, and after preemption. */
#include "analysis/latency.h"

#include "analysis/analysis.h"
#include "analysis/distribution.h"
#include "base/times.h"

#define WORST_CASES_SHOWN 5

enum wait_kind {
	AFTER_WAKEUP,
	AFTER_PREEMPTION,
	WAIT_KINDS,
};

struct task_waits {
	struct distribution waits[WAIT_KINDS];
	int64_t worst_at[WAIT_KINDS];
	const char *name; /* at its last selected wait */
};

struct latency {
	struct threads threads;
	struct distribution all;
	struct worst worst;
};

bool is_selected_wait(const struct scan *scan, const struct thread_span *span)
{
	return (span->state == THREAD_WOKEN || span->state == THREAD_PREEMPTED) && span->closing &&
	       selection_in_window(scan->selection, span->end) && threads_select(scan, span);
}

void offer_latency(struct worst *worst, const struct thread_span *span)
{
	const struct thread *thread = span->thread;
	uint64_t wait = time_between(span->begin, span->end);

	worst_offer(worst, wait, cell_id(thread->tid), cell_text(thread->name),
		    cell_priority(thread->priority), cell_id(thread->cpu),
		    cell_integer(span->begin), cell_unsigned(wait), cell_id(thread->waker.tid),
		    cell_text(thread->waker.name),
		    cell_text(wake_context_name(thread->waker.context)), cell_id(thread->machine));
}

struct table *add_worst_latencies(struct worst *worst, struct result *result)
{
	static const struct column columns[] = {
		{ "tid", COLUMN_ID },        { "comm", COLUMN_TEXT },
		{ "prio", COLUMN_ID },       { "cpu", COLUMN_ID },
		{ "woken_ns", COLUMN_TIME }, { "latency_ns", COLUMN_DURATION },
		{ "waker_tid", COLUMN_ID },  { "waker_comm", COLUMN_TEXT },
		{ "woken_in", COLUMN_TEXT }, { "machine", COLUMN_ID, COLUMN_DETAIL },
	};
	struct table *table = result_table(result, "worst", "Worst wake-up latencies", columns);

	table->text_rows = WORST_CASES_SHOWN;
	worst_to_table(worst, table);
	return table;
}

struct tl_error *require_wakeups(const struct scan *scan)
{
	TRY(threads_require(scan));
	return scan_require(scan, WAKE_ROLES, "wake-ups", RECORD_SCHEDULER);
}

static struct tl_error *count_wait(void *context, const struct thread_span *span)
{
	struct latency *latency = context;
	struct task_waits *task = (void *)span->thread->data;
	enum wait_kind kind = span->state == THREAD_WOKEN ? AFTER_WAKEUP : AFTER_PREEMPTION;
	uint64_t wait = time_between(span->begin, span->end);

	if (!is_selected_wait(latency->threads.scan, span))
		return NULL;
	if (!task->waits[kind].count || wait > task->waits[kind].max)
		task->worst_at[kind] = span->begin;
	task->name = span->thread->name;
	if (!distribution_add(&task->waits[kind], wait))
		return error_no_memory();
	if (kind != AFTER_WAKEUP)
		return NULL;
	offer_latency(&latency->worst, span);
	return distribution_add(&latency->all, wait) ? NULL : error_no_memory();
}

static void add_tasks(struct latency *latency, enum wait_kind kind, struct result *result,
		      const char *name, const char *title)
{
	static const struct column columns[] = {
		{ "tid", COLUMN_ID, COLUMN_KEY },
		{ "comm", COLUMN_TEXT, COLUMN_KEY },
		DISTRIBUTION_COLUMNS,
		{ "max_at_ns", COLUMN_TIME },
		MACHINE_COLUMN,
	};
	struct table *table = result_table(result, name, title, columns);

	vector_each(thread, &latency->threads.all) {
		struct task_waits *task = (void *)(*thread)->data;

		if (task->waits[kind].count)
			table_add(table, cell_id((*thread)->tid), cell_text(task->name),
				  DISTRIBUTION_CELLS(&task->waits[kind]),
				  cell_integer(task->worst_at[kind]), cell_id((*thread)->machine));
	}
	table->text_rows = kind == AFTER_WAKEUP ? 0 : WORST_CASES_SHOWN;
	table_sort(table, "max_ns");
}

static void latency_free(struct latency *latency)
{
	vector_each(thread, &latency->threads.all) {
		array_each(waits, ((struct task_waits *)(void *)(*thread)->data)->waits)
			distribution_free(waits);
	}
	threads_free(&latency->threads);
	distribution_free(&latency->all);
	worst_free(&latency->worst);
}

static struct tl_error *run(struct scan *scan, const struct request *request, struct result *result)
{
	static const struct column overall[] = { DISTRIBUTION_COLUMNS };
	CLEANUP(latency_free) struct latency latency = { .worst.limit = request->worst_cases };

	latency.threads = (struct threads){ scan, &latency, count_wait,
					    .data_size = sizeof(struct task_waits) };
	TRY(threads_run(&latency.threads));
	TRY(require_wakeups(scan));
	add_tasks(&latency, AFTER_WAKEUP, result, "tasks", "From wake-up to running, by task");
	table_add(result_table(result, "overall", "All wake-ups", overall),
		  DISTRIBUTION_CELLS(&latency.all));
	distribution_histogram(&latency.all, result, "histogram", NULL);
	add_worst_latencies(&latency.worst, result);
	add_tasks(&latency, AFTER_PREEMPTION, result, "preempted", "Waits after preemption");
	if (latency.all.count && !scan->selection->tests_events && !scan->selection->has_window)
		text_printf(&result->advice, "To explain the worst: tracelathe why %s\n",
			    request->inputs);
	return NULL;
}

const struct analysis latency_analysis = {
	.name = "latency",
	.summary = "Measure how long tasks wait for a CPU after a wake-up or preemption",
	.description =
		"Measures the time from each wake-up to the switch that runs the task, for each\n"
		"thread and over all, and lists the worst cases with their wakers. Waits after\n"
		"preemption are counted apart. 'record --preset latency' records the events\n"
		"that it needs.\n",
	.see_also = "why tasks record analyses.md",
	.examples = "  tracelathe latency trace.dat\n"
		    "  tracelathe latency --comm pipewire --sort p99 perf.data\n"
		    "  tracelathe latency --table worst --top 50 --format csv trace.dat\n",
	.needs_span_late = true,
	.run = run,
};
