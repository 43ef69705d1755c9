/* Opening traces, and what is known without reading their events. */
#include "api/call.h"

/* Of the command line's input options. "ts-offset" needs the first in order to bind to a file. */
static const struct option_spec path_options[] = {
	{ 0, "input", "FILE", NULL, take_operand_input, 0 },
	{ 0, "formats-from", "FILE", NULL, take_string, offsetof(struct reading, open.formats) },
	{ 0 },
};

static void opened_release(struct opened *opened)
{
	if (!opened || !reference_drop(&opened->references))
		return;
	reading_free(&opened->reading);
	vector_free(&opened->classes);
	vector_free(&opened->warnings);
	intern_free(&opened->warning_texts);
	pthread_mutex_destroy(&opened->lock);
	free(opened);
}

void tl_trace_free(tl_trace *trace)
{
	if (!trace || !reference_drop(&trace->references))
		return;
	opened_release(trace->opened);
	vector_free(&trace->options);
	arena_free(&trace->arena);
	free(trace);
}

static struct tl_error *keep_option(tl_trace *trace, const char *option)
{
	const char *copy = arena_string(&trace->arena, span_of(option));

	return copy && vector_push(&trace->options, copy) ? NULL : error_no_memory();
}

static struct tl_error *inherit_options(tl_trace *trace, const tl_trace *parent,
					const char *const *options)
{
	vector_each(option, &parent->options) {
		if (!option_is_replaced(*option, options))
			TRY(keep_option(trace, *option));
	}
	for (; options && *options; options++) {
		if (option_is_kept(*options))
			TRY(keep_option(trace, *options));
	}
	return NULL;
}

static struct tl_error *derive(const tl_trace *parent, const char *const *options,
			       tl_trace **derived)
{
	tl_trace *trace = calloc(1, sizeof(*trace));

	if (!trace)
		return error_no_memory();
	*trace = (tl_trace){ 1, parent->opened, .poll = parent->poll,
			     .poll_context = parent->poll_context };
	reference_add(&trace->opened->references);
	struct tl_error *error = inherit_options(trace, parent, options);

	if (error)
		tl_trace_free(trace);
	else
		*derived = trace;
	return error;
}

/* A mistake in the options shows now, and not at their first use. */
static struct tl_error *check_selection(tl_trace *trace, const char *const *options)
{
	CLEANUP(call_free) struct call call = { 0 };

	TRY(call_init(&call, trace, options, NULL));
	return call_run(&call, call_select);
}

static struct tl_error *derive_checked(const tl_trace *parent, const char *const *options,
				       const char *const *unchecked, tl_trace **derived)
{
	TRY(derive(parent, options, derived));
	struct tl_error *error = check_selection(*derived, unchecked);

	if (error) {
		tl_trace_free(*derived);
		*derived = NULL;
	}
	return error;
}

tl_error *tl_select(tl_trace *trace, const char *const *options, tl_trace **selected)
{
	*selected = NULL;
	return derive_checked(trace, options, options, selected);
}

static struct tl_error *take_inputs(struct reading *reading, const char *const *paths,
				    const char *const *options)
{
	struct time_span bounds;
	const struct option_group groups[] = {
		{ NULL, path_options, reading },
		{ NULL, time_options, reading },
		{ NULL, selection_options, reading },
		{ NULL, bound_options, &bounds },
		{ NULL, symbol_options, reading },
		{ NULL, run_options, reading },
		{ 0 },
	};

	TRY(options_apply(groups, options, &reading->arena));
	for (; paths && *paths; paths++) {
		const char *copy = arena_string(&reading->arena, span_of(*paths));

		TRY(copy ? take_operand_input(reading, copy) : error_no_memory());
	}
	return reading->inputs.count ? NULL : error_usage("name at least one trace to open");
}

static struct tl_error *open_inputs(void *context)
{
	struct opened *opened = context;

	TRY(reading_open(&opened->reading));
	vector_each(trace, &opened->reading.session.traces) {
		vector_each(class, &(*trace)->classes) {
			if (!vector_push(&opened->classes, *class))
				return error_no_memory();
		}
	}
	return NULL;
}

tl_error *tl_open_with_poll(const char *const *paths, const char *const *options,
			    bool (*poll)(void *context), void *context, tl_trace **trace)
{
	struct opened *opened = calloc(1, sizeof(*opened));
	const tl_trace parent = { .opened = opened, .poll = poll, .poll_context = context };
	struct relay relay = { 0 };

	*trace = NULL;
	if (!opened)
		return error_no_memory();
	opened->references = 1;
	pthread_mutex_init(&opened->lock, NULL);
	opened->reading.open.cancel = &relay.stop;
	struct tl_error *error = take_inputs(&opened->reading, paths, options) ?:
					 relay_run(&relay, &parent, open_inputs, opened);

	opened->reading.open.cancel = NULL;
	error = opened_conclude(opened, error) ?: derive_checked(&parent, options, NULL, trace);
	opened_release(opened);
	return error;
}

tl_error *tl_open(const char *const *paths, const char *const *options, tl_trace **trace)
{
	return tl_open_with_poll(paths, options, NULL, NULL, trace);
}

tl_error *tl_trace_span(tl_trace *trace, int64_t *first, int64_t *last)
{
	struct time_span span = EMPTY_SPAN;
	struct tl_error *error = session_span(&trace->opened->reading.session, NULL, &span);

	*first = span.first;
	*last = span.last;
	return opened_conclude(trace->opened, error);
}

bool tl_trace_has_nanoseconds(const tl_trace *trace)
{
	return session_unit(&trace->opened->reading.session) == UNIT_NANOSECONDS;
}

size_t tl_source_count(const tl_trace *trace)
{
	return trace->opened->reading.session.traces.count;
}

const char *tl_source_property(const tl_trace *trace, size_t source, const char *name)
{
	if (source >= tl_source_count(trace))
		return NULL;
	const struct trace *own = trace->opened->reading.session.traces.items[source];
	const struct {
		const char *name, *value;
	} properties[] = {
		{ "path", own->input.path },
		{ "format", own->format->name },
		{ "layout", own->layout },
		{ "machine", own->machine },
		{ "recorder", own->recorder },
		{ "clock", own->instances.count ? own->instances.items[0]->clock.name : NULL },
	};

	array_each(property, properties) {
		if (!strcmp(property->name, name))
			return property->value;
	}
	return NULL;
}

void tl_cancel(tl_trace *trace)
{
	trace->is_cancelled = true;
}

void tl_set_poll(tl_trace *trace, bool (*poll)(void *context), void *context)
{
	trace->poll = poll;
	trace->poll_context = context;
}
