/* Where the time of each task and each CPU went. */
#include "analysis/analysis.h"
#include "analysis/threads.h"

#define LEAVES_IDLE UINT32_MAX

struct task_times {
	uint64_t in_state[THREAD_STATES];
	uint64_t switches, preemptions, migrations;
	const char *name;
	bool is_selected;
};

enum residency_kind {
	IDLE_STATE,
	FREQUENCY,
	TASK_ON_CPU,
	RESIDENCY_KINDS,
};

/* The time that a CPU spent in one idle state, at one frequency or in one task. */
struct residency {
	enum residency_kind kind;
	const struct processor *processor;
	uint32_t value;
	const struct thread *thread;
	uint64_t time, count;
};

struct cpu_times {
	uint64_t busy, idle, switches, migrations;
	struct map residencies; /* by kind and value */
	struct level {
		bool is_known;
		uint32_t value;
		int64_t since;
	} levels[FREQUENCY + 1];
};

struct tasks {
	struct threads threads;
	VECTOR(struct residency *) residencies;
};

static struct cpu_times *times_of(const struct processor *processor)
{
	return (void *)processor->data;
}

static struct task_times *select_task(struct thread *thread)
{
	struct task_times *task = (void *)thread->data;

	task->is_selected = true;
	task->name = thread->name;
	return task;
}

static struct tl_error *reside(struct tasks *tasks, struct residency stay)
{
	struct map *residencies = &times_of(stay.processor)->residencies;
	uint64_t key = (uint64_t)stay.kind << 32 | stay.value;
	struct residency *sum = map_get(residencies, key);

	if (!sum) {
		if (!(sum = arena_new(&tasks->threads.arena, struct residency)) ||
		    !vector_push(&tasks->residencies, sum) || !map_put(residencies, key, sum))
			return error_no_memory();
		*sum = (struct residency){ stay.kind, stay.processor, stay.value, stay.thread };
	}
	sum->time += stay.time;
	sum->count++;
	return NULL;
}

static struct tl_error *count_span(void *context, const struct thread_span *span)
{
	struct tasks *tasks = context;
	struct thread *thread = span->thread;
	uint64_t time = thread_span_within(tasks->threads.scan, span);

	if (!time || !threads_select(tasks->threads.scan, span))
		return NULL;
	select_task(thread)->in_state[span->state] += time;
	if (span->state != THREAD_RUNNING)
		return NULL;
	const struct processor *processor = threads_processor_of(&tasks->threads, thread);

	*(thread->tid ? &times_of(processor)->busy : &times_of(processor)->idle) += time;
	return reside(tasks, (struct residency){ TASK_ON_CPU, processor, (uint32_t)thread->tid,
						 thread, time });
}

static struct tl_error *count_switch(void *context, struct processor *processor,
				     struct thread *from, struct thread *to,
				     const struct event *event, const struct annotation *note)
{
	const struct scan *scan = ((struct tasks *)context)->threads.scan;

	(void)note;
	if (!selection_in_window(scan->selection, event->time))
		return NULL;
	if (threads_select_at(scan, from, event->cpu, event)) {
		times_of(processor)->switches++;
		select_task(from)->switches++;
		select_task(from)->preemptions += from->state == THREAD_PREEMPTED;
	}
	if (to->has_switched && to->cpu != event->cpu &&
	    threads_select_at(scan, to, event->cpu, event)) {
		times_of(processor)->migrations++;
		select_task(to)->migrations++;
	}
	return NULL;
}

static struct tl_error *leave_level(struct tasks *tasks, const struct processor *processor,
				    enum residency_kind kind, int64_t end)
{
	const struct scan *scan = tasks->threads.scan;
	const struct level *level = &times_of(processor)->levels[kind];
	struct time_span span = { level->since, end };
	uint64_t time = scan_time_within(scan, span);

	/* Any CPU can set another's frequency. */
	if (!level->is_known || !time || !selection_keeps_cpu(scan->selection, processor->number) ||
	    scan_lost_between(scan, processor->machine,
			      kind == FREQUENCY ? ANY_CPU : processor->number, span))
		return NULL;
	return reside(tasks, (struct residency){ kind, processor, level->value, .time = time });
}

static struct tl_error *follow(void *state, const struct event *event,
			       const struct annotation *note)
{
	struct tasks *tasks = state;
	enum role role = event->class->role;

	if (role != ROLE_CPU_IDLE && role != ROLE_CPU_FREQUENCY)
		return threads_follow(&tasks->threads, event, note);
	uint64_t cpu = field_integer_or(event->class->parts[PART_CPU], event, MAX_CPUS);
	uint32_t value = (uint32_t)event_part(event, PART_STATE);
	enum residency_kind kind = role == ROLE_CPU_IDLE ? IDLE_STATE : FREQUENCY;

	if (cpu >= MAX_CPUS)
		return NULL;
	struct processor *processor = threads_processor(&tasks->threads, event, (int)cpu);

	if (!processor)
		return error_no_memory();
	TRY(leave_level(tasks, processor, kind, event->time));
	times_of(processor)->levels[kind] =
		(struct level){ value != LEAVES_IDLE, value, event->time };
	return NULL;
}

static struct tl_error *follow_later(void *state, const struct event *event)
{
	return threads_follow_later(&((struct tasks *)state)->threads, event);
}

static void add_tasks(const struct tasks *tasks, struct result *result)
{
	static const struct column columns[] = {
		{ "tid", COLUMN_ID, COLUMN_KEY },
		{ "pid", COLUMN_ID, COLUMN_DETAIL },
		{ "comm", COLUMN_TEXT, COLUMN_KEY },
		{ "running_ns", COLUMN_DURATION },
		{ "runnable_ns", COLUMN_DURATION },
		{ "sleeping_ns", COLUMN_DURATION },
		{ "io_ns", COLUMN_DURATION },
		{ "switches", COLUMN_COUNT },
		{ "preemptions", COLUMN_COUNT },
		{ "migrations", COLUMN_COUNT },
		MACHINE_COLUMN,
	};
	struct table *table = result_table(result, "tasks", "Time by task", columns);

	vector_each(each, &tasks->threads.all) {
		const struct thread *thread = *each;
		const struct task_times *task = (const void *)thread->data;
		const uint64_t *times = task->in_state;

		if (task->is_selected && thread->tid)
			table_add(table, cell_id(thread->tid), cell_id(thread->pid),
				  cell_text(task->name), cell_unsigned(times[THREAD_RUNNING]),
				  cell_unsigned(times[THREAD_WOKEN] + times[THREAD_PREEMPTED]),
				  cell_unsigned(times[THREAD_SLEEPING]),
				  cell_unsigned(times[THREAD_IO]), cell_unsigned(task->switches),
				  cell_unsigned(task->preemptions), cell_unsigned(task->migrations),
				  cell_id(thread->machine));
	}
	table_sort(table, "running_ns");
}

static uint64_t time_of(const struct scan *scan, const struct processor *processor)
{
	return scan_time_within(scan, scan->machines.items[processor->machine].span);
}

/* Then what is left of a CPU's time is neither idle nor unknown. */
static bool leaves_spans_out(const struct selection *selection)
{
	vector_each(trace, &selection->session->traces) {
		vector_each(class, &(*trace)->classes) {
			const struct class_rule *rule = &selection->rules[(*class)->number];

			if ((*class)->role == ROLE_SWITCH &&
			    (!rule->is_listed || rule->keep || rule->drop))
				return true;
		}
	}
	return selection->tests_tasks;
}

/* A CPU that never switches, as when one task polls on it, still gets a row. */
static struct tl_error *meet_all_cpus(struct threads *threads)
{
	const struct selection *selection = threads->scan->selection;

	vector_each(stream, &selection->session->streams) {
		uint32_t index = (*stream)->index;

		if (selection->instances[index] && (*stream)->cpu != UNKNOWN_ID &&
		    threads->scan->stream_ends[index] != INT64_MIN &&
		    !threads_processor(threads, &(struct event){ .stream = *stream },
				       (*stream)->cpu))
			return error_no_memory();
	}
	return NULL;
}

static void add_cpus(const struct tasks *tasks, struct result *result)
{
	static const struct column columns[] = {
		{ "cpu", COLUMN_ID, COLUMN_KEY },
		{ "busy_ns", COLUMN_DURATION },
		{ "idle_ns", COLUMN_DURATION },
		{ "unknown_ns", COLUMN_DURATION },
		{ "switches", COLUMN_COUNT },
		{ "migrations", COLUMN_COUNT },
		{ "busy_percent", COLUMN_PERCENT, COLUMN_BAR },
		MACHINE_COLUMN,
	};
	const struct scan *scan = tasks->threads.scan;
	struct table *table = result_table(result, "cpus", "Time by CPU", columns);
	bool is_partial = leaves_spans_out(scan->selection);

	vector_each(processor, &tasks->threads.processors) {
		const struct cpu_times *cpu = times_of(*processor);
		uint64_t whole = time_of(scan, *processor);
		uint64_t known = MIN(cpu->busy + cpu->idle, whole);

		if (selection_keeps_cpu(scan->selection, (*processor)->number))
			table_add(table, cell_id((*processor)->number), cell_unsigned(cpu->busy),
				  is_partial ? NO_CELL : cell_unsigned(cpu->idle),
				  is_partial ? NO_CELL : cell_unsigned(whole - known),
				  cell_unsigned(cpu->switches), cell_unsigned(cpu->migrations),
				  cell_percent(cpu->busy, is_partial ? whole : known),
				  cell_id((*processor)->machine));
	}
	table_sort(table, "cpu");
}

#define RESIDENCY_COLUMNS                                           \
	{ "count", COLUMN_COUNT }, { "total_ns", COLUMN_DURATION }, \
		{ "percent", COLUMN_PERCENT, COLUMN_BAR }, MACHINE_COLUMN

static void add_residencies(const struct tasks *tasks, struct result *result)
{
	static const struct column idle[] = { { "cpu", COLUMN_ID, COLUMN_KEY },
					      { "state", COLUMN_ID, COLUMN_KEY },
					      RESIDENCY_COLUMNS };
	static const struct column frequency[] = { { "cpu", COLUMN_ID, COLUMN_KEY },
						   { "khz", COLUMN_ID, COLUMN_KEY },
						   RESIDENCY_COLUMNS };
	static const struct column task[] = { { "cpu", COLUMN_ID, COLUMN_KEY },
					      { "tid", COLUMN_ID, COLUMN_KEY },
					      RESIDENCY_COLUMNS,
					      { "comm", COLUMN_TEXT } };
	struct table *tables[RESIDENCY_KINDS];
	const struct scan *scan = tasks->threads.scan;

	tables[IDLE_STATE] = result_table(result, "idle_states", "Time in idle states", idle);
	tables[FREQUENCY] = result_table(result, "frequencies", "Time at frequencies", frequency);
	tables[TASK_ON_CPU] = result_table(result, "cpu_tasks", "Time of tasks on each CPU", task);
	tables[TASK_ON_CPU]->is_detail = true;
	vector_each(each, &tasks->residencies) {
		const struct residency *sum = *each;

		table_add(tables[sum->kind], cell_id(sum->processor->number), cell_id(sum->value),
			  cell_unsigned(sum->count), cell_unsigned(sum->time),
			  cell_percent(sum->time, time_of(scan, sum->processor)),
			  cell_id(sum->processor->machine),
			  cell_text(sum->thread ? sum->thread->name : NULL));
	}
	array_each(table, tables)
		table_sort(*table, table == &tables[TASK_ON_CPU] ? "total_ns" : "cpu");
}

static void tasks_free(struct tasks *tasks)
{
	vector_each(processor, &tasks->threads.processors)
		map_free(&times_of(*processor)->residencies);
	vector_free(&tasks->residencies);
	threads_free(&tasks->threads);
}

static struct tl_error *run(struct scan *scan, const struct request *request, struct result *result)
{
	const uint64_t power = ROLE_BIT(ROLE_CPU_IDLE) | ROLE_BIT(ROLE_CPU_FREQUENCY);
	CLEANUP(tasks_free) struct tasks tasks = { 0 };

	(void)request;
	tasks.threads = (struct threads){ scan,
					  &tasks,
					  count_span,
					  count_switch,
					  .data_size = sizeof(struct task_times),
					  .processor_data_size = sizeof(struct cpu_times) };
	TRY(scan_run(scan,
		     &(struct pass){ THREAD_ROLES | power, threads_want, follow, .state = &tasks,
				     .later_switch = follow_later, .needs_no_names = true }));
	if (!(scan->seen_roles & power))
		TRY(threads_require(scan));
	TRY(threads_finish(&tasks.threads));
	vector_each(processor, &tasks.threads.processors) {
		int64_t end = scan_end(scan, (*processor)->machine);

		TRY(leave_level(&tasks, *processor, IDLE_STATE, end));
		TRY(leave_level(&tasks, *processor, FREQUENCY, end));
	}
	TRY(meet_all_cpus(&tasks.threads));
	add_tasks(&tasks, result);
	add_cpus(&tasks, result);
	add_residencies(&tasks, result);
	if (!(scan->seen_roles & WAKE_ROLES))
		findings_notice(scan_findings(scan),
				"it has no wake-ups, so a wait after one counts as sleep");
	return NULL;
}

const struct analysis tasks_analysis = {
	.name = "tasks",
	.summary = "Show where the time of each task and CPU went",
	.description =
		"Divides each task's time into running, runnable, sleeping and waiting for I/O,\n"
		"and each CPU's into busy and idle, from the scheduler's switches and wake-ups.\n"
		"Idle states and frequencies are shown if the trace has their events.\n",
	.see_also = "latency summary analyses.md",
	.examples = "  tracelathe tasks trace.dat\n"
		    "  tracelathe tasks --sort io --top 5 --begin 25.0 --end 25.5 trace.dat\n"
		    "  tracelathe tasks --table cpu_tasks --cpu 3 perf.data\n",
	.run = run,
};
