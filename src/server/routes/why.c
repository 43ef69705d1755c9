/* Explains the wait at an absolute time, as a row of the worst latencies gives it. */
#include "server/results.h"

/* As a user would type it. */
static struct tl_error *time_as_option(const struct selection *selection, int64_t time,
				       struct text *out)
{
	struct time_span trace = { 0, 0 };

	/* A minus would count from the end. */
	if (time < 0) {
		TRY(session_span(selection->session, selection->instances, &trace));
		if (time < trace.first)
			return error_failed("that time lies before the trace");
		text_char(out, '+');
	}
	text_time(out, time - trace.first, session_unit(selection->session));
	text_char(out, '\0');
	return text_error(out);
}

static struct tl_error *answer(struct exchange *exchange)
{
	CLEANUP(text_free) struct text at = { 0 };
	int64_t time = 0;

	TRY(parameter_signed(exchange, "time", &time));
	if (parameter(exchange, "time")) {
		TRY(time_as_option(exchange->viewer->selection, time, &at));
		if (!vector_push(&exchange->parameters, ((struct parameter){ "at", at.data })))
			return error_no_memory();
	}
	return answer_with_analysis(exchange, analysis_named("why"), (struct request){ 0 });
}

const struct route why_route = { "api/why", answer, .is_slow = true };
