/* A delay and its causes, as tables and as a story. */
#include "analysis/why.h"
#include "base/times.h"
#include "base/wide.h"
#include "output/cut.h"
#include "output/tables.h"

#define SHARES_SHOWN 6
#define FRAMES_SHOWN 12

static const char *const actor_kinds[] = { "task", "irq", "softirq", "timer" };
static const struct {
	const char *name, *title;
} stack_kinds[STACK_KINDS] = {
	[STACK_OF_TASK] = { "task", "left the CPU in" },
	[STACK_OF_WAKER] = { "waker", "was on the CPU that did the wake-up, in" },
	[STACK_SAMPLED] = { "sampled", "was sampled most often in" },
	[STACK_OF_LAST] = { "last", "gave up the CPU in" },
};

static uint64_t length_of(const struct delay *delay)
{
	return time_between(delay->begin, delay->end);
}

static uint64_t silence_in(const struct delay *delay, const struct scan *scan)
{
	return stretches_within(&scan->silences, (struct time_span){ delay->begin, delay->end });
}

static bool slept_before(const struct delay *delay)
{
	return delay->previous_state == THREAD_SLEEPING || delay->previous_state == THREAD_IO;
}

static void add_delay(const struct delay *delay, const struct scan *scan, struct result *result)
{
	static const struct column columns[] = {
		{ "tid", COLUMN_ID },
		{ "comm", COLUMN_TEXT },
		{ "prio", COLUMN_ID },
		{ "cpu", COLUMN_ID },
		{ "state", COLUMN_TEXT },
		{ "woken_ns", COLUMN_TIME },
		{ "latency_ns", COLUMN_DURATION },
		{ "slept_ns", COLUMN_DURATION },
		{ "silent_ns", COLUMN_DURATION },
	};

	table_add(result_table(result, "delay", NULL, columns), cell_id(delay->tid),
		  cell_text(delay->name), cell_priority(delay->priority), cell_id(delay->cpu),
		  cell_text(thread_state_name(delay->state)), cell_integer(delay->begin),
		  cell_unsigned(length_of(delay)),
		  slept_before(delay) ?
			  cell_unsigned(time_between(delay->previous_begin, delay->begin)) :
			  NO_CELL,
		  cell_unsigned(silence_in(delay, scan)));
}

static const struct table *add_tasks(const struct delay *delay, const struct causes *causes,
				     struct result *result)
{
	static const struct column columns[] = {
		{ "tid", COLUMN_ID, COLUMN_KEY },
		{ "comm", COLUMN_TEXT },
		{ "prio", COLUMN_ID },
		{ "cpu", COLUMN_ID, COLUMN_KEY },
		{ "ran_ns", COLUMN_DURATION },
		{ "percent", COLUMN_PERCENT, COLUMN_BAR },
	};
	struct table *table = result_table(result, "ran_instead", "What ran instead", columns);

	vector_each(share, &causes->shares) {
		const struct actor *actor = &(*share)->actor;

		if (actor->kind == ACTOR_TASK)
			table_add(table, cell_id(actor->number), cell_text(actor->name),
				  cell_priority(actor->priority), cell_id(actor->cpu),
				  cell_unsigned((*share)->time),
				  cell_percent((*share)->time, length_of(delay)));
	}
	table_sort(table, "ran_ns");
	return table;
}

static const struct table *add_interrupts(const struct causes *causes, struct result *result)
{
	static const struct column columns[] = {
		{ "kind", COLUMN_TEXT, COLUMN_KEY }, { "number", COLUMN_ID, COLUMN_KEY },
		{ "name", COLUMN_TEXT, COLUMN_KEY }, { "cpu", COLUMN_ID, COLUMN_KEY },
		{ "count", COLUMN_COUNT },           { "total_ns", COLUMN_DURATION },
	};
	struct table *table =
		result_table(result, "interrupts", "Interrupts in that time", columns);

	vector_each(share, &causes->shares) {
		const struct actor *actor = &(*share)->actor;

		if (actor->kind != ACTOR_TASK)
			table_add(table, cell_text(actor_kinds[actor->kind]),
				  cell_id(actor->number), cell_text(actor->name),
				  cell_id(actor->cpu), cell_unsigned((*share)->count),
				  cell_unsigned((*share)->time));
	}
	table_sort(table, "total_ns");
	return table;
}

static const struct table *add_wakers(const struct chain *chain, struct result *result)
{
	static const struct column columns[] = {
		{ "time_ns", COLUMN_TIME }, { "cpu", COLUMN_ID },
		{ "kind", COLUMN_TEXT },    { "tid", COLUMN_ID },
		{ "name", COLUMN_TEXT },    { "number", COLUMN_ID, COLUMN_DETAIL },
	};
	struct table *table =
		result_table(result, "wakers", "Who woke it, and who set that off", columns);

	table->is_whole = true;
	for (const struct actor *actor = chain->actors; actor < chain->actors + chain->count;
	     actor++) {
		bool is_task = actor->kind == ACTOR_TASK;

		table_add(table, cell_integer(actor->time), cell_id(actor->cpu),
			  cell_text(actor_kinds[actor->kind]),
			  is_task ? cell_id(actor->number) : NO_CELL, cell_text(actor->name),
			  is_task ? NO_CELL : cell_id(actor->number));
	}
	return table;
}

static void text_task(struct text *text, const char *name, int64_t tid)
{
	text_cell(text, cell_text(name && *name ? name : "task"), COLUMN_TEXT, UNIT_NANOSECONDS);
	text_printf(text, " (%d)", (int)tid);
}

static void add_stack(struct table *table, const struct named_stack *stack, enum stack_kind kind)
{
	struct result *result = table->result;
	struct span rest = span_of(stack->functions);

	text_char(&result->text, '\n');
	text_task(&result->text, stack->task, stack->tid);
	text_printf(&result->text, " %s\n", stack_kinds[kind].title);
	for (int depth = 0; rest.size; depth++) {
		struct cell name = cell_text(arena_string(&result->arena, span_split(&rest, '\n')));

		table_add(table, cell_text(stack_kinds[kind].name), cell_id(stack->tid),
			  cell_text(stack->task), cell_id(depth), name);
		if (depth > FRAMES_SHOWN)
			continue;
		text_string(&result->text, "  ");
		text_cell(&result->text, depth < FRAMES_SHOWN ? name : cell_text("..."),
			  COLUMN_TEXT, result->unit);
		text_char(&result->text, '\n');
	}
}

static void add_stacks(const struct causes *causes, struct result *result)
{
	static const struct column columns[] = {
		{ "of", COLUMN_TEXT },  { "tid", COLUMN_ID },        { "comm", COLUMN_TEXT },
		{ "depth", COLUMN_ID }, { "function", COLUMN_TEXT },
	};
	struct table *table = result_table(result, "stacks", NULL, columns);

	table->is_whole = true;
	for (enum stack_kind kind = 0; kind < STACK_KINDS; kind++) {
		if (causes->stacks[kind].functions)
			add_stack(table, &causes->stacks[kind], kind);
	}
}

static void tell_delay(const struct delay *delay, const struct scan *scan, struct text *text)
{
	text_task(text, delay->name, delay->tid);
	text_string(text, " waited ");
	text_duration(text, (int64_t)length_of(delay), scan->unit);
	text_printf(text, " for CPU %d after it was %s at ", delay->cpu,
		    thread_state_name(delay->state));
	text_time(text, delay->begin, scan->unit);
	text_string(text, ".\n");
	if (slept_before(delay)) {
		text_string(text, "Before that it slept for ");
		text_duration(text, (int64_t)time_between(delay->previous_begin, delay->begin),
			      scan->unit);
		text_string(text,
			    delay->previous_state == THREAD_IO ? ", uninterruptibly.\n" : ".\n");
	}
	if (silence_in(delay, scan)) {
		text_string(text, "For ");
		text_duration(text, (int64_t)silence_in(delay, scan), scan->unit);
		text_string(text, " of the wait no CPU logged anything: the machine or the tracer "
				  "may have been stopped.\n");
	}
}

static void tell_main_cause(const struct delay *delay, const struct causes *causes,
			    struct text *text)
{
	vector_each(share, &causes->shares) {
		const struct actor *actor = &(*share)->actor;

		if (actor->kind != ACTOR_TASK || actor->number < 0 ||
		    (*share)->time <= length_of(delay) / 2)
			continue;
		if (!actor->number) {
			text_printf(text, "CPU %d was idle for most of the wait.\n", actor->cpu);
			continue;
		}
		if (actor->priority != UNKNOWN_PRIORITY && actor->priority < FIRST_NORMAL_PRIORITY)
			text_string(text, "The real-time task ");
		text_task(text, actor->name, actor->number);
		text_printf(text, " held CPU %d for most of the wait.\n", actor->cpu);
	}
}

static void text_window(struct text *text, struct time_span window, enum clock_unit unit)
{
	text_string(text, " --begin ");
	text_time(text, window.first, unit);
	text_string(text, " --end ");
	text_time(text, window.last, unit);
	text_char(text, '\n');
}

static bool can_be_cut(const struct session *session)
{
	const struct cut_format *format;
	struct tl_error *error = cut_format_find(session, &format);
	bool is_known = !error;

	error_free(error);
	return is_known;
}

static void advise(const struct delay *delay, const struct scan *scan, const char *inputs,
		   struct text *text)
{
	const struct session *session = scan->selection->session;
	int64_t margin = (int64_t)(length_of(delay) / 10);
	int64_t begin = delay->state == THREAD_WOKEN ? delay->waking : delay->begin;
	struct time_span window = { add_saturating(begin, -margin),
				    add_saturating(delay->end, margin) };

	window.first = MAX(window.first, MIN(begin, 0));
	text_printf(text, "To see it:\n  tracelathe report %s", inputs);
	text_window(text, window, scan->unit);
	text_printf(text, "  tracelathe view %s --zoom ", inputs);
	text_time(text, window.first, scan->unit);
	text_char(text, ',');
	text_time(text, window.last, scan->unit);
	text_char(text, '\n');
	if (session->argument_count != 1 || !can_be_cut(session))
		return;
	const char *extension = strrchr(trace_short_name(session->traces.items[0]), '.');
	bool keeps_extension =
		extension && (!strcmp(extension, ".dat") || !strcmp(extension, ".data"));

	text_printf(text, "  tracelathe cut %s -o delay%s", inputs,
		    keeps_extension ? extension : "");
	text_window(text, window, scan->unit);
}

void delay_describe(const struct delay *delay, const struct causes *causes, const struct scan *scan,
		    const char *inputs, struct result *result)
{
	const struct table *tables[3];

	add_delay(delay, scan, result);
	tables[0] = add_tasks(delay, causes, result);
	tables[1] = add_interrupts(causes, result);
	tables[2] = add_wakers(&causes->chain, result);
	tell_delay(delay, scan, &result->text);
	tell_main_cause(delay, causes, &result->text);
	array_each(table, tables) {
		if (!(*table)->rows.count)
			continue;
		text_char(&result->text, '\n');
		text_table(&result->text, *table, SHARES_SHOWN);
	}
	add_stacks(causes, result);
	advise(delay, scan, inputs, &result->advice);
}
