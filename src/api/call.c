#include "api/call.h"

#define MOST_GROUPS 12

static struct tl_error *take_time(void *target, const char *argument)
{
	struct span digits = span_of(argument);

	if (!span_take_i64(&digits, 10, target) || digits.size)
		return error_usage("'%s' is not a whole number", argument);
	return NULL;
}

const struct option_spec bound_options[] = {
	{ 0, "begin-ns", "N", NULL, take_time, offsetof(struct time_span, first) },
	{ 0, "end-ns", "N", NULL, take_time, offsetof(struct time_span, last) },
	{ 0 },
};

static struct tl_error *take_too_late(void *target, const char *argument)
{
	(void)target;
	(void)argument;
	return error_usage("it can be given only when the trace is opened");
}

static const struct option_spec opening_options[] = {
	{ 0, "stream-intersection", NULL, NULL, take_too_late, 0 },
	{ 0 },
};

bool option_is_kept(const char *option)
{
	static const struct option_group groups[] = {
		{ NULL, opening_options }, { NULL, selection_options }, { NULL, bound_options },
		{ NULL, symbol_options },  { NULL, run_options },       { 0 },
	};
	void *unused;
	const struct option_spec *spec = options_find(groups, option_name(option), &unused);

	return spec && spec->take != take_too_late;
}

bool option_is_replaced(const char *option, const char *const *options)
{
	for (; options && *options; options++) {
		if (span_equal(option_name(option), option_name(*options)))
			return true;
	}
	return false;
}

struct tl_error *call_init(struct call *call, tl_trace *trace, const char *const *options,
			   const struct option_group *own)
{
	struct reading *reading = &call->reading;
	struct option_group groups[MOST_GROUPS] = {
		{ NULL, opening_options, call },        { NULL, selection_options, reading },
		{ NULL, bound_options, &call->bounds }, { NULL, symbol_options, reading },
		{ NULL, run_options, reading },
	};
	struct option_group *end = groups;

	reference_add(&trace->references);
	call->trace = trace;
	call->bounds = (struct time_span){ INT64_MIN, INT64_MAX };
	reading->inputs = trace->opened->reading.inputs;
	reading->session = trace->opened->reading.session;
	vector_each(option, &trace->options) {
		if (!option_is_replaced(*option, options))
			TRY(options_apply(groups, (const char *[]){ *option, NULL },
					  &reading->arena));
	}
	while (end->specs)
		end++;
	while (own && own->specs && end < &groups[MOST_GROUPS - 1])
		*end++ = *own++;
	return options_apply(groups, options, &reading->arena);
}

void call_free(struct call *call)
{
	if (!relay_stop(&call->relay))
		return;
	memset(&call->reading.inputs, 0, sizeof(call->reading.inputs));
	call->reading.session = (struct session){ 0 };
	reading_free(&call->reading);
	tl_trace_free(call->trace);
}

bool call_has_bounds(const struct call *call)
{
	return call->bounds.first != INT64_MIN || call->bounds.last != INT64_MAX;
}

static struct tl_error *narrow(struct call *call)
{
	return call_has_bounds(call) ? selection_narrow(&call->reading.selection, call->bounds) :
				       NULL;
}

struct tl_error *call_select(struct call *call)
{
	selection_free(&call->reading.selection);
	TRY(reading_select(&call->reading));
	return narrow(call);
}

struct tl_error *call_select_leniently(struct call *call)
{
	selection_free(&call->reading.selection);
	TRY(reading_select(&call->reading));
	struct tl_error *outside = selection_check_window(&call->reading.selection);

	if (outside)
		opened_warn(call->trace->opened, TL_WARNING_NOTICE, span_of(outside->message));
	error_free(outside);
	return narrow(call);
}

static struct tl_error *tell_losses(const struct call *call)
{
	const struct reading *reading = &call->reading;
	struct loss_totals losses = loss_totals_complete(reading->losses, &reading->selection);
	CLEANUP(text_free) struct text text = { 0 };

	if (!losses.events && !losses.uncounted)
		return NULL;
	if (reading->inputs.count == 1)
		text_printf(&text, "%s: ", reading->inputs.items[0].path);
	describe_losses(losses, &text);
	if (reading->strict)
		return error_new(ERROR_CHECK, "%.*s", SPAN_ARGS(text_since(&text, 0)));
	opened_warn(call->trace->opened, TL_WARNING_LOSS, text_since(&text, 0));
	return NULL;
}

static struct tl_error *work_and_conclude(void *context)
{
	struct call *call = context;
	struct tl_error *error = call->work(call);

	if (!error && call->reading.counted_losses)
		error = tell_losses(call);
	return opened_conclude(call->trace->opened, error);
}

struct tl_error *call_start(struct call *call, struct tl_error *(*work)(struct call *call))
{
	call->work = work;
	call->reading.resources.cancel = &call->relay.stop;
	return relay_start(&call->relay, call->trace, work_and_conclude, call);
}

struct tl_error *call_run(struct call *call, struct tl_error *(*work)(struct call *call))
{
	void *nothing;

	TRY(call_start(call, work));
	return relay_take(&call->relay, &nothing);
}
