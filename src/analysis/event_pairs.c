#include "analysis/event_pairs.h"

#include "analysis/breakdown.h"
#include "analysis/pairing.h"
#include "base/intern.h"
#include "engine/names.h"

static const struct column columns[] = { INTERVAL_COLUMNS, { "key", COLUMN_ID } };

enum origin {
	FROM_FIELD,
	FROM_TID,
	FROM_PID,
	FROM_CPU,
	FROM_COMM
};
enum side {
	START,
	STOP,
	SIDES
};

struct operand {
	enum origin origin;
	const struct field *field;
};

/* How the events of one class start or stop a span. */
struct terminal {
	struct operand keys[MAX_PAIR_KEYS], by;
	const char *name;
};

struct pairs {
	struct pairing pairing;
	const struct pair_rule *rule;
	struct map terminals[SIDES];  /* by class number */
	const struct terminal *model; /* the first */
	bool seen[SIDES];
	struct intern_table texts;
	struct text scratch;
};

static void pairs_free(struct pairs *pairs)
{
	pairing_free(&pairs->pairing);
	array_each(terminals, pairs->terminals)
		map_free(terminals);
	intern_free(&pairs->texts);
	text_free(&pairs->scratch);
}

static struct tl_error *bind_operand(const struct event_class *class, struct span name,
				     struct operand *operand)
{
	static const struct {
		const char *name;
		enum origin origin;
	} commons[] = {
		{ "tid", FROM_TID },   { "pid", FROM_PID },        { "cpu", FROM_CPU },
		{ "comm", FROM_COMM }, { "common_pid", FROM_TID }, { "common_cpu", FROM_CPU },
	};
	struct suggestions near = { .wanted = name };

	*operand = (struct operand){ FROM_FIELD, class_field(class, name) };
	array_each(common, commons) {
		if (span_is(name, common->name) && (!operand->field || operand->field->is_common))
			*operand = (struct operand){ common->origin };
		suggest_consider(&near, common->name);
	}
	if (operand->origin == FROM_PID && !class->trace->knows_processes)
		return error_failed("%s does not say which process a thread belongs to; use tid",
				    class->trace->input.path);
	if (operand->field || operand->origin != FROM_FIELD)
		return NULL;
	for (size_t i = 0; i < class->field_count; i++)
		suggest_consider(&near, class->fields[i].name);
	return error_usage("%s%s%s has no field '%.*s'%s", CLASS_NAME_ARGS(class), SPAN_ARGS(name),
			   suggest_sentence(&near));
}

static bool is_text(struct operand operand)
{
	return operand.field ? operand.field->kind != FIELD_INTEGER : operand.origin == FROM_COMM;
}

static struct tl_error *bind_operands(const struct pair_rule *rule, const struct event_class *class,
				      enum side side, struct terminal *terminal)
{
	for (size_t i = 0; i < rule->key_count; i++)
		TRY(bind_operand(class, side == START ? rule->keys[i].start : rule->keys[i].stop,
				 &terminal->keys[i]));
	return side == START && rule->by.size ? bind_operand(class, rule->by, &terminal->by) : NULL;
}

static bool has_operands(const struct pair_rule *rule, const struct event_class *class,
			 enum side side)
{
	struct tl_error *error = bind_operands(rule, class, side, &(struct terminal){ 0 });
	bool has_them = !error;

	error_free(error);
	return has_them;
}

/* In perf.data a tracepoint has two classes: for samples with its fields, and without them. */
static bool yields_to_namesake(const struct pair_rule *rule, const struct event_class *class,
			       enum side side)
{
	if (has_operands(rule, class, side))
		return false;
	vector_each(other, &class->trace->classes) {
		if (!class_compare(*other, class) && has_operands(rule, *other, side))
			return true;
	}
	return false;
}

static struct tl_error *bind_class(struct pairs *pairs, const struct event_class *class,
				   enum side side)
{
	const struct pair_rule *rule = pairs->rule;
	struct terminal *terminal = arena_new(&pairs->pairing.arena, struct terminal);

	if (!terminal || !map_put(&pairs->terminals[side], class->number, terminal) ||
	    !(terminal->name = intern(&pairs->texts, span_of(class->name))))
		return error_no_memory();
	pairs->model = pairs->model ? pairs->model : terminal;
	TRY(bind_operands(rule, class, side, terminal));
	for (size_t i = 0; i < rule->key_count; i++) {
		struct span name = side == START ? rule->keys[i].start : rule->keys[i].stop;

		if (is_text(terminal->keys[i]) != is_text(pairs->model->keys[i]))
			return error_usage(
				"the key '%.*s' is a text in one event and a number in another",
				SPAN_ARGS(name));
	}
	return NULL;
}

static struct tl_error *bind_side(struct pairs *pairs, struct span name, enum side side)
{
	const struct session *session = pairs->pairing.scan->selection->session;
	AUTO_FREE bool *marks = calloc(session->class_count + 1, sizeof(*marks));

	if (!marks)
		return error_no_memory();
	TRY(mark_events(session, name, marks));
	vector_each(trace, &session->traces) {
		vector_each(class, &(*trace)->classes) {
			if (marks[(*class)->number] &&
			    !yields_to_namesake(pairs->rule, *class, side))
				TRY(bind_class(pairs, *class, side));
		}
	}
	return NULL;
}

static bool is_terminal(void *state, const struct event_class *class)
{
	const struct pairs *pairs = state;

	return map_get(&pairs->terminals[START], class->number) ||
	       map_get(&pairs->terminals[STOP], class->number);
}

/* Null if it is not known. If there is no memory, `scratch` fails. */
static struct cell value_of(struct pairs *pairs, struct operand operand, const struct event *event,
			    const struct annotation *note)
{
	if (operand.field && !field_is_present(operand.field, event))
		return NO_CELL;
	if (operand.field && !is_text(operand))
		return cell_integer((int64_t)field_integer(operand.field, event));
	if (!is_text(operand))
		return cell_id(operand.origin == FROM_TID ? event->tid :
			       operand.origin == FROM_PID ? event->pid :
							    event->cpu);
	if (!operand.field && !note->name)
		return NO_CELL;
	pairs->scratch.size = 0;
	if (operand.field)
		field_print(operand.field, event, &pairs->scratch);
	else
		text_string(&pairs->scratch, note->name);
	const char *text = intern(&pairs->texts, text_since(&pairs->scratch, 0));

	pairs->scratch.failed |= !text;
	return cell_text(text);
}

/* False if a part of it is not known. `*shown` is the first part. */
static bool key_of(struct pairs *pairs, const struct terminal *terminal, const struct event *event,
		   const struct annotation *note, struct pair_key *key, struct cell *shown)
{
	*key = (struct pair_key){ 0 };
	*shown = NO_CELL;
	for (size_t i = pairs->rule->key_count; i--;) {
		*shown = value_of(pairs, terminal->keys[i], event, note);
		if (shown->kind == CELL_NULL)
			return false;
		key->values[i] = shown->kind == CELL_TEXT ? (uintptr_t)shown->text :
							    (uint64_t)shown->integer;
		/* Each CPU has its own idle thread. */
		if (!key->values[i] && pairs->model->keys[i].origin == FROM_TID &&
		    terminal->keys[i].origin == FROM_TID)
			key->values[i] = ~(uint64_t)(uint16_t)event->cpu;
	}
	return true;
}

/* NULL if there is no memory. */
static const char *name_of(struct pairs *pairs, const struct terminal *terminal,
			   const struct event *event, const struct annotation *note)
{
	if (!pairs->rule->by.size)
		return terminal->name;
	struct cell value = value_of(pairs, terminal->by, event, note);

	if (value.kind == CELL_TEXT)
		return value.text;
	pairs->scratch.size = 0;
	if (value.kind == CELL_INTEGER && terminal->by.field)
		field_print(terminal->by.field, event, &pairs->scratch);
	else if (value.kind == CELL_INTEGER)
		text_signed(&pairs->scratch, value.integer);
	return intern(&pairs->texts, text_since(&pairs->scratch, 0));
}

static struct tl_error *start_span(struct pairs *pairs, const struct terminal *terminal,
				   const struct event *event, const struct annotation *note)
{
	struct pair_key key;
	struct cell shown;

	if (!key_of(pairs, terminal, event, note, &key, &shown)) {
		pairs->pairing.sink->unpaired.starts +=
			scan_selects(pairs->pairing.scan, event, note);
		return NULL;
	}
	struct opening *start = pairing_start(&pairs->pairing, key, event, note);

	if (!start || !(start->name = name_of(pairs, terminal, event, note)))
		return error_no_memory();
	return NULL;
}

static bool stays_on_cpu(const struct pairs *pairs, const struct terminal *stop)
{
	for (size_t i = 0; i < pairs->rule->key_count; i++) {
		if (pairs->model->keys[i].origin == FROM_CPU && stop->keys[i].origin == FROM_CPU)
			return true;
	}
	return false;
}

static struct tl_error *stop_span(struct pairs *pairs, const struct terminal *terminal,
				  const struct event *event, const struct annotation *note)
{
	struct cell row[PAIR_COLUMNS];
	struct pair_key key;

	if (!key_of(pairs, terminal, event, note, &key, &row[PAIR_KEY])) {
		pairing_miss(&pairs->pairing, event, note);
		return NULL;
	}
	struct opening *start =
		pairing_stop_or_miss(&pairs->pairing, key, event, note,
				     stays_on_cpu(pairs, terminal) ? event->cpu : ANY_CPU);

	if (!start)
		return NULL;
	if (pairs->rule->owned_by_stop)
		pairing_assign(&pairs->pairing, start, event, note);
	return pairing_emit(&pairs->pairing, start, event, note, row);
}

/* An event that does both ends one span and starts the next. */
static struct tl_error *take_event(void *state, const struct event *event,
				   const struct annotation *note)
{
	struct pairs *pairs = state;
	const struct terminal *starts = map_get(&pairs->terminals[START], event->class->number);
	const struct terminal *stops = map_get(&pairs->terminals[STOP], event->class->number);

	pairs->seen[START] |= starts != NULL;
	pairs->seen[STOP] |= stops != NULL;
	if (stops)
		TRY(stop_span(pairs, stops, event, note));
	if (starts)
		TRY(start_span(pairs, starts, event, note));
	return text_error(&pairs->scratch);
}

static struct tl_error *find_intervals(struct scan *scan, const void *settings,
				       struct interval_sink *sink)
{
	const struct pair_rule *rule = settings;
	CLEANUP(pairs_free) struct pairs pairs = { { scan, sink }, rule };
	struct pass pass = { 0, is_terminal, take_event, .end = pairing_end, .state = &pairs };

	TRY(bind_side(&pairs, rule->start, START));
	TRY(bind_side(&pairs, rule->stop, STOP));
	TRY(scan_run(scan, &pass));
	if (pairs.seen[START] && pairs.seen[STOP])
		return NULL;
	const char *what = arena_printf(&scan->arena, "%.*s events",
					SPAN_ARGS(pairs.seen[START] ? rule->stop : rule->start));
	const char *record = arena_printf(&scan->arena, "-e '%.*s' -e '%.*s'",
					  SPAN_ARGS(rule->start), SPAN_ARGS(rule->stop));

	return what && record ? scan_require(scan, 0, what, record) : error_no_memory();
}

const struct interval_source pair_source = { "spans", columns, ARRAY_SIZE(columns),
					     .run = find_intervals };

struct tl_error *pair_rule_of_hook(struct span hook, struct pair_rule *rule)
{
	struct span stop = hook, start = span_split(&stop, '/');
	bool is_global = false, is_pinned = false;

	*rule = (struct pair_rule){ .key_count = 1, .owned_by_stop = true };
	rule->start = span_split(&start, ',');
	rule->stop = span_split(&stop, ',');
	rule->keys[0] = (struct key_names){ span_split(&start, ','), span_split(&stop, ',') };
	if (!rule->start.size || !rule->stop.size || !rule->keys[0].start.size ||
	    !rule->keys[0].stop.size)
		return error_usage(
			"-H takes START,FIELD[,TASK_FIELD]/STOP,FIELD[,FLAGS], not '%.*s'",
			SPAN_ARGS(hook));
	for (const char *flag = stop.data; flag < span_end(stop); flag++) {
		if (!strchr("gGpP", *flag))
			return error_usage(
				"of the flags of -H only g and p are supported, not '%c'", *flag);
		is_global |= *flag == 'g' || *flag == 'G';
		is_pinned |= *flag == 'p' || *flag == 'P';
	}
	if (!is_global)
		rule->keys[rule->key_count++] =
			(struct key_names){ start.size ? start : SPAN("common_pid"),
					    SPAN("common_pid") };
	if (is_pinned)
		rule->keys[rule->key_count++] =
			(struct key_names){ SPAN("common_cpu"), SPAN("common_cpu") };
	return NULL;
}

enum {
	SETTING_START,
	SETTING_STOP,
	SETTING_KEY,
	SETTING_BY
};

static struct tl_error *rule_of_request(const struct request *request, struct pair_rule *rule)
{
	const char *const *values = request->values;
	struct span keys = span_of(values[SETTING_KEY] ? values[SETTING_KEY] : "common_pid");

	if (!values[SETTING_START] || !values[SETTING_STOP])
		return error_usage("spans needs --start EVENT and --stop EVENT");
	*rule = (struct pair_rule){ span_of(values[SETTING_START]), span_of(values[SETTING_STOP]),
				    .by = span_of(values[SETTING_BY] ? values[SETTING_BY] : "") };
	while (keys.size) {
		struct span stop = span_split(&keys, ','),
			    start = span_trim(span_split(&stop, '='));

		if (rule->key_count == MAX_PAIR_KEYS)
			return error_usage("--key takes up to %d fields", MAX_PAIR_KEYS);
		rule->keys[rule->key_count++] =
			(struct key_names){ start, stop.size ? span_trim(stop) : start };
	}
	return rule->key_count ? NULL : error_usage("the list of --key is empty");
}

static struct tl_error *run(struct scan *scan, const struct request *request, struct result *result)
{
	static const struct breakdown breakdowns[MAX_BREAKDOWNS] = {
		{ "spans", "From start to stop", { { FACET_KEY, INTERVAL_NAME } } },
		{ "tasks", "By the task that started them", { TASK_FACETS } },
	};
	struct pair_rule rule;

	TRY(rule_of_request(request, &rule));
	return break_down(&pair_source, &rule, breakdowns, scan, request, result);
}

const struct analysis spans_analysis = {
	.name = "spans",
	.summary = "Show the time between any two events, paired on a field",
	.description =
		"Pairs each --start event with the next --stop event that has the same key, and\n"
		"shows the times between them and the worst cases. With one event for both, a\n"
		"span lasts from each to the next. No span is paired across lost events.\n",
	.see_also = "sql syscalls analyses.md",
	.examples = "  tracelathe spans --start hrtimer_expire_entry --stop hrtimer_expire_exit --key hrtimer\n"
		    "  tracelathe spans --start sched_waking --stop sched_switch --key pid=next_pid --by comm\n",
	.settings = {
		[SETTING_START] = { 0, "start", "EVENT", "the event that starts a span" },
		[SETTING_STOP] = { 0, "stop", "EVENT", "the event that ends it" },
		[SETTING_KEY] = { 0, "key", "LIST", "fields that must agree: FIELD, or\nSTART_FIELD=STOP_FIELD (default: the thread)" },
		[SETTING_BY] = { 0, "by", "FIELD", "a row for each value of this field of the start" },
	},
	.needs_span_late = true,
	.run = run,
};
