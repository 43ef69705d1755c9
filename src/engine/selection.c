#include "engine/selection.h"

#include "base/items.h"
#include "engine/names.h"
#include "engine/window.h"

static struct tl_error *mark_cpu_range(struct span range, bool *cpus)
{
	struct span rest = range;
	uint64_t first = 0, last;
	bool valid = span_take_u64(&rest, 10, &first);

	last = first;
	if (valid && span_skip(&rest, "-"))
		valid = span_take_u64(&rest, 10, &last);
	if (!valid || rest.size || first > last)
		return error_usage("'%.*s' is not a CPU or a rising range; write --cpu like 0,2-5",
				   SPAN_ARGS(range));
	for (uint64_t cpu = first; cpu <= last && cpu < MAX_CPUS; cpu++)
		cpus[cpu] = true;
	return NULL;
}

static struct tl_error *compile_cpus(struct selection *selection, const string_vector *lists)
{
	if (lists->count &&
	    !(selection->cpus = arena_array(&selection->store.arena, bool, MAX_CPUS)))
		return error_no_memory();
	for (struct items items = items_of(lists); items_next(&items);) {
		/* trace-cmd takes colons too. */
		while (items.item.size)
			TRY(mark_cpu_range(span_split(&items.item, ':'), selection->cpus));
	}
	return NULL;
}

enum task_key {
	BY_ID = 1 << 0,
	BY_NAME = 1 << 1,
};

static struct tl_error *compile_tasks(struct task_set *set, const string_vector *lists,
				      unsigned keys)
{
	for (struct items items = items_of(lists); items_next(&items);) {
		struct span digits = items.item;
		uint64_t id;
		bool is_id = keys & BY_ID && span_take_u64(&digits, 10, &id) && !digits.size &&
			     id <= INT32_MAX;

		if (!is_id && !(keys & BY_NAME))
			return error_usage("'%.*s' is not an id; --comm and --task take names",
					   SPAN_ARGS(items.item));
		if (is_id ? !map_put(&set->ids, id, set) : !vector_push(&set->names, items.item))
			return error_no_memory();
	}
	if (lists->count && !set->ids.count && !set->names.count)
		return error_usage("a list of tasks is empty");
	return NULL;
}

/* It is enough that one trace knows them, as LTTng's kernel trace does beside its others. */
static struct tl_error *check_processes(const struct session *session)
{
	bool any = false;

	vector_each(trace, &session->traces)
		any |= (*trace)->knows_processes;
	vector_each(trace, &session->traces) {
		if (!any)
			return error_failed("%s does not say which process a thread belongs to; "
					    "select threads with --tid",
					    (*trace)->input.path);
		if (!(*trace)->knows_processes)
			findings_notice(&(*trace)->findings,
					"it names no processes, so --pid keeps none of its events");
	}
	return NULL;
}

static struct tl_error *compile_all_tasks(struct selection *selection,
					  const struct selection_options *options)
{
	if (options->pids.count)
		TRY(check_processes(selection->session));
	TRY(compile_tasks(&selection->tids, &options->tids, BY_ID));
	TRY(compile_tasks(&selection->pids, &options->pids, BY_ID));
	TRY(compile_tasks(&selection->comms, &options->comms, BY_NAME));
	return compile_tasks(&selection->tasks, &options->tasks, BY_ID | BY_NAME);
}

static bool is_asked_for(const struct event_class *class, const string_vector *names)
{
	vector_each(name, names) {
		if (class->is_side && !strcmp(*name, class->name))
			return true;
	}
	return false;
}

static struct tl_error *compile_events(struct selection *selection,
				       const struct selection_options *options)
{
	size_t count = selection->session->class_count;
	bool *listed = arena_array(&selection->store.arena, bool, count);

	if (!listed ||
	    !(selection->rules = arena_array(&selection->store.arena, struct class_rule, count)))
		return error_no_memory();
	TRY(mark_listed_events(selection->session, &options->events, listed));
	vector_each(trace, &selection->session->traces) {
		vector_each(class, &(*trace)->classes) {
			struct class_rule *rule = &selection->rules[(*class)->number];
			bool is_added = is_asked_for(*class, &options->side_records);

			rule->is_listed = listed[(*class)->number] || is_added ||
					  (!options->events.count && !(*class)->is_side);
			rule->is_exempt = is_added && options->exempts_side_records;
			selection->has_exempt |= rule->is_exempt;
		}
	}
	return NULL;
}

static struct tl_error *compile_instances(struct selection *selection, const string_vector *lists)
{
	size_t count = selection->session->streams.count;

	if (!(selection->instances = arena_array(&selection->store.arena, bool, count)))
		return error_no_memory();
	memset(selection->instances, !lists->count, count);
	for (struct items items = items_of(lists); items_next(&items);)
		TRY(mark_instance(selection->session, items.item, selection->instances));
	return NULL;
}

static struct tl_error *join_test(struct arena *arena, const struct expr **joined,
				  const struct expr *test)
{
	if (!*joined || expr_is_constant(*joined, 0))
		*joined = test;
	else if (!expr_is_constant(test, 0))
		*joined = expr_binary(arena, OP_OR, *joined, test);
	return *joined ? NULL : error_usage("there are too many filters");
}

static struct tl_error *compile_filter(struct selection *selection, const struct filter_spec *spec)
{
	const struct session *session = selection->session;
	struct arena *arena = &selection->store.arena;
	const struct expr **tests = arena_array(arena, const struct expr *, session->class_count);
	const struct expr *never = expr_constant(arena, 0, TYPE_INT);

	if (!tests || !never)
		return error_no_memory();
	TRY(filter_compile(spec, session, &selection->store, tests));
	vector_each(trace, &session->traces) {
		if (spec->trace != ALL_TRACES && spec->trace != (*trace)->argument)
			continue;
		vector_each(class, &(*trace)->classes) {
			struct class_rule *rule = &selection->rules[(*class)->number];
			const struct expr *test = tests[(*class)->number];

			if (test || !spec->negated)
				TRY(join_test(arena, spec->negated ? &rule->drop : &rule->keep,
					      test ? test : never));
		}
	}
	selection->hides_losses |= spec->as_trace_cmd;
	return NULL;
}

/* Narrows `span` to the range. */
static struct tl_error *narrow(const struct selection *selection, struct time_range range,
			       struct time_span *span)
{
	struct time_span parsed = { INT64_MIN, INT64_MAX };

	if (range.begin)
		TRY(parse_time(range.begin, selection->trace_span, selection->unit, &parsed.first));
	if (range.end)
		TRY(parse_time(range.end, selection->trace_span, selection->unit, &parsed.last));
	if (parsed.first > parsed.last)
		return error_usage("the window begins at %s, after its end at %s", range.begin,
				   range.end);
	*span = time_span_overlap(*span, parsed);
	return NULL;
}

static struct tl_error *find_trace_span(struct selection *selection)
{
	for (size_t i = selection->session->streams.count; i--;) {
		if (selection->instances[i])
			selection->unit =
				selection->session->streams.items[i]->instance->clock.unit;
	}
	return session_span(selection->session, selection->instances, &selection->trace_span);
}

struct tl_error *selection_narrow(struct selection *selection, struct time_span window)
{
	if (!selection->has_window)
		TRY(find_trace_span(selection));
	selection->has_window = true;
	selection->window.first = MAX(selection->window.first, window.first);
	selection->window.last = MIN(selection->window.last, window.last);
	return NULL;
}

static struct tl_error *compile_window(struct selection *selection,
				       const struct selection_options *options)
{
	struct time_span hull = EMPTY_SPAN;

	selection->window = (struct time_span){ INT64_MIN, INT64_MAX };
	if (!(selection->has_window = options->begin || options->end || options->ranges.count))
		return NULL;
	TRY(find_trace_span(selection));
	TRY(narrow(selection, (struct time_range){ options->begin, options->end },
		   &selection->window));
	vector_each(range, &options->ranges) {
		struct time_span span = selection->window;

		TRY(narrow(selection, *range, &span));
		time_span_cover(&hull, span.first, span.last);
		if (options->ranges.count > 1 && !vector_push(&selection->ranges, span))
			return error_no_memory();
	}
	selection->window = options->ranges.count ? hull : selection->window;
	return NULL;
}

/* An empty list is mostly a variable that was not set, and would quietly select nothing. */
static struct tl_error *refuse_empty(const char *option, const string_vector *lists)
{
	struct items items = items_of(lists);

	if (lists->count && !items_next(&items))
		return error_usage("the list of %s is empty", option);
	return NULL;
}

struct tl_error *selection_compile(struct selection *selection, const struct session *session,
				   const struct selection_options *options)
{
	*selection = (struct selection){ .session = session };
	TRY(refuse_empty("--event", &options->events));
	TRY(refuse_empty("--cpu", &options->cpus));
	TRY(refuse_empty("--instance", &options->instances));
	TRY(compile_events(selection, options));
	TRY(compile_instances(selection, &options->instances));
	TRY(compile_cpus(selection, &options->cpus));
	TRY(compile_all_tasks(selection, options));
	vector_each(spec, &options->filters)
		TRY(compile_filter(selection, spec));
	selection->excluded_irq_flags = (options->no_hardirq ? IRQ_FLAG_HARDIRQ : 0) |
					(options->no_softirq ? IRQ_FLAG_SOFTIRQ : 0);
	selection->needs_names = selection->store.needs_names || selection->comms.names.count ||
				 selection->tasks.names.count;
	vector_each(trace, &session->traces) {
		bool tests_threads =
			options->tids.count || options->pids.count || options->tasks.count;

		selection->needs_names |= ((*trace)->infers_threads && tests_threads) ||
					  ((*trace)->infers_processes && options->pids.count);
	}
	selection->has_trace_cmd_tests =
		selection->hides_losses || selection->cpus || selection->excluded_irq_flags;
	selection->tests_tasks = options->tids.count || options->pids.count ||
				 options->comms.count || options->tasks.count;
	selection->tests_events = selection->has_trace_cmd_tests || selection->tests_tasks ||
				  options->events.count || options->filters.count;
	return compile_window(selection, options);
}

void selection_free(struct selection *selection)
{
	struct task_set *sets[] = { &selection->tids, &selection->pids, &selection->comms,
				    &selection->tasks };

	array_each(set, sets) {
		map_free(&(*set)->ids);
		vector_free(&(*set)->names);
	}
	vector_free(&selection->ranges);
	map_free(&selection->context);
	filter_store_free(&selection->store);
}

void selection_options_free(struct selection_options *options)
{
	string_vector *lists[] = { &options->events, &options->cpus,        &options->instances,
				   &options->tids,   &options->pids,        &options->comms,
				   &options->tasks,  &options->side_records };

	array_each(list, lists)
		vector_free(*list);
	vector_free(&options->filters);
	vector_free(&options->ranges);
}

struct tl_error *selection_check_window(const struct selection *selection)
{
	CLEANUP(text_free) struct text span = { 0 };
	struct time_span trace = selection->trace_span;

	if (!selection->has_window || trace.first > trace.last ||
	    (selection->window.first <= trace.last && selection->window.last >= trace.first))
		return NULL;
	text_time_span(&span, trace, selection->unit);
	return error_failed("the window lies outside the trace, which runs from %.*s",
			    SPAN_ARGS(text_since(&span, 0)));
}
