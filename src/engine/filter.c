/* The list of events in front of a filter, and the checks that need all of those events. */
#include "engine/filter_parser.h"

#include "engine/names.h"

/* A regular expression, as in trace-cmd, or a glob, as everywhere else. */
struct name_pattern {
	struct pattern regex, glob;
};

static struct tl_error *name_pattern_compile(struct name_pattern *pattern, struct span source)
{
	source = span_trim(source);
	TRY(pattern_compile(&pattern->regex, source, PATTERN_WHOLE));
	struct tl_error *error = pattern_compile(&pattern->glob, source, PATTERN_GLOB);

	if (error)
		pattern_free(&pattern->regex);
	return error;
}

static bool name_pattern_matches(const struct name_pattern *pattern, const char *name)
{
	return pattern_matches(&pattern->regex, span_of(name)) ||
	       pattern_matches(&pattern->glob, span_of(name));
}

static void name_pattern_free(struct name_pattern *pattern)
{
	pattern_free(&pattern->regex);
	pattern_free(&pattern->glob);
}

/* LTTng's kernel events have no system, but start with the name of one. */
static bool system_matches(const struct name_pattern *pattern, const struct event_class *class)
{
	struct span rest = span_of(class->name), start = span_split(&rest, '_');

	return name_pattern_matches(pattern, class->system) ||
	       (!*class->system && rest.size && pattern_matches(&pattern->regex, start));
}

/* Marks the classes whose system, name or either one matches, and says whether there were any. */
static bool mark_classes(const struct session *session, const struct name_pattern *system,
			 const struct name_pattern *name, bool either, bool *named)
{
	bool any = false;

	vector_each(trace, &session->traces) {
		vector_each(class, &(*trace)->classes) {
			bool in_system = system_matches(system, *class);
			bool has_name =
				name_pattern_matches(name, (*class)->name) ||
				((*class)->alias && name_pattern_matches(name, (*class)->alias));
			bool matches = either ? in_system || has_name : in_system && has_name;

			if (matches && !class_is_remark(*class))
				any = named[(*class)->number] = true;
		}
	}
	return any;
}

static struct tl_error *mark_named(const struct session *session, struct span system,
				   struct span name, bool either, bool *named, bool *any)
{
	struct name_pattern system_pattern, name_pattern;

	TRY(name_pattern_compile(&system_pattern, system));
	struct tl_error *error = name_pattern_compile(&name_pattern, name);

	if (!error) {
		*any = mark_classes(session, &system_pattern, &name_pattern, either, named);
		name_pattern_free(&name_pattern);
	}
	name_pattern_free(&system_pattern);
	return error;
}

/*
 * `item` is a system and an event with a slash or a colon between them, or else one name, as perf's
 * "cycles:Pu" is.
 */
static struct tl_error *mark_item(const struct session *session, struct span item, bool *named)
{
	struct span name = item;
	struct span system = span_split(&name, span_contains(item, "/") ? '/' : ':');
	bool any = false;

	if (system.size < item.size)
		TRY(mark_named(session, system, name, false, named, &any));
	if (!any)
		TRY(mark_named(session, item, item, true, named, &any));
	return any ? NULL : unknown_event(session, span_trim(item));
}

/* Whether the text after a colon is an event's name, as in "sched:sched_switch: prev_pid == 1". */
static bool starts_with_event(struct span text)
{
	size_t size = 0;

	while (size < text.size &&
	       (is_word(text.data[size]) || text.data[size] == '*' || text.data[size] == '.'))
		size++;
	struct span rest = span_from(text, size);

	/* As in perf's "cpu_core/cycles:Pu/". */
	span_skip(&rest, "/");
	rest = span_trim(rest);

	return size && (!rest.size || rest.data[0] == ':' || rest.data[0] == ',');
}

/* Leaves the expression in `text`. */
static struct span split_events(struct span *text)
{
	struct span whole = *text;
	struct span events = span_split(text, ':');

	while (starts_with_event(*text))
		events = span_between(whole.data, span_end(span_split(text, ':')));
	return events;
}

static bool applies(const struct filter_spec *spec, const struct event_class *class,
		    const bool *named)
{
	return named[class->number] &&
	       (spec->trace == ALL_TRACES || spec->trace == class->trace->argument);
}

/* -F has always let a doubtful test be false, and scripts may rely on that. */
static struct tl_error *doubt(const struct filter_spec *spec, const struct session *session,
			      struct tl_error *error)
{
	if (!spec->as_trace_cmd)
		return error;
	findings_notice(&session->traces.items[0]->findings,
			"in the filter '%s' a test is always false: %s", spec->text,
			error->message);
	error_free(error);
	return NULL;
}

static struct tl_error *check_name(const struct filter_spec *spec, const struct session *session,
				   struct span name, const bool *named)
{
	struct suggestions near = { .wanted = name };

	vector_each(trace, &session->traces) {
		vector_each(class, &(*trace)->classes) {
			if (named[(*class)->number] && filter_knows_name(*class, name))
				return NULL;
		}
	}
	vector_each(trace, &session->traces) {
		vector_each(class, &(*trace)->classes) {
			for (size_t i = 0; named[(*class)->number] && i < (*class)->field_count;
			     i++)
				suggest_consider(&near, (*class)->fields[i].name);
		}
	}
	return doubt(spec, session,
		     error_usage("these events have no field '%.*s'%s", SPAN_ARGS(name),
				 suggest_sentence(&near)));
}

static bool reads_alike(const struct field *a, const struct field *b)
{
	if (!a || !b)
		return a == b;
	return a->place != PLACE_COMPUTED && a->place == b->place && a->kind == b->kind &&
	       a->offset == b->offset && a->size == b->size && a->is_signed == b->is_signed &&
	       a->element_size == b->element_size && a->swap == b->swap;
}

/* Most events can share a test of their common fields, which is large if it lists many tasks. */
static bool shares_test(const struct event_class *a, const struct event_class *b,
			struct span expression)
{
	if (a->trace != b->trace)
		return false;
	for (struct lexer lexer = lexer_over(expression); lexer.kind != TOKEN_END;
	     lexer_take(&lexer)) {
		if (lexer.kind == TOKEN_NAME &&
		    !reads_alike(class_field(a, lexer.token), class_field(b, lexer.token)))
			return false;
	}
	return true;
}

static struct tl_error *compile(const struct filter_spec *spec, const struct session *session,
				struct filter_store *store, const struct expr **tests, bool *named)
{
	struct filter_parser parser = { .spec = spec, .store = store };
	struct span expression = span_of(spec->text);
	struct span events = split_events(&expression);
	bool mismatched = false, can_match = false;

	if (!span_trim(events).size ||
	    (!expression.size && strpbrk(after_event_name(session, events).data, "=<>~&")))
		return error_usage("it must start with events and a colon, as in 'sched_switch: "
				   "prev_pid == 1' or '.*: common_pid == 1'");
	while (events.size)
		TRY(mark_item(session, take_event_item(session, &events), named));
	vector_each(trace, &session->traces) {
		vector_each(class, &(*trace)->classes) {
			if (!applies(spec, *class, named))
				continue;
			if (parser.class && shares_test(parser.class, *class, expression)) {
				tests[(*class)->number] = tests[parser.class->number];
				continue;
			}
			parser.class = *class;
			TRY(filter_parse(&parser, expression, &tests[(*class)->number]));
			mismatched |= parser.mismatched;
			can_match |= !parser.mismatched &&
				     tests[(*class)->number]->kind != EXPR_CONSTANT;
		}
	}
	for (struct lexer lexer = lexer_over(expression); lexer.kind != TOKEN_END;
	     lexer_take(&lexer)) {
		lexer_join_dots(&lexer);
		if (lexer.kind == TOKEN_NAME)
			TRY(check_name(spec, session, lexer.token, named));
	}
	if (parser.regrouped)
		findings_notice(&session->traces.items[0]->findings,
				"as in trace-cmd, -F reads 'a || b && c' as '(a || b) && c'");
	return mismatched && !can_match ?
		       doubt(spec, session, error_usage("it compares a number with text")) :
		       NULL;
}

struct tl_error *filter_compile(const struct filter_spec *spec, const struct session *session,
				struct filter_store *store, const struct expr **tests)
{
	AUTO_FREE bool *named = calloc(session->class_count + 1, sizeof(*named));
	struct tl_error *error =
		named ? compile(spec, session, store, tests, named) : error_no_memory();

	return error ? error_wrap(error, "in the filter '%s'", spec->text) : NULL;
}

void filter_store_free(struct filter_store *store)
{
	for (size_t i = 0; i < store->patterns.capacity; i++) {
		if (store->patterns.slots[i].value)
			pattern_free((struct pattern *)store->patterns.slots[i].value);
	}
	map_free(&store->patterns);
	arena_free(&store->arena);
}
