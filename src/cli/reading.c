#include "cli/reading.h"

static enum exit_status say_findings(const struct reading *reading, const struct trace *trace)
{
	const struct findings *findings = &trace->findings;
	CLEANUP(text_free) struct text damage = { 0 };

	vector_each(notice, &findings->notices) {
		if (!reading->quiet)
			say("%s: %s", trace->input.path, *notice);
	}
	if (findings->damage) {
		describe_damage(trace, &damage);
		say("%.*s", SPAN_ARGS(text_since(&damage, 0)));
	}
	if (findings->omission)
		say("%s; the rest was read", findings->omission->message);
	if (findings->failure)
		say("%s", findings->failure->message);
	if (findings->failure)
		return STATUS_FAILED;
	return findings->damage || findings->omission ? STATUS_DAMAGED : STATUS_DONE;
}

static enum exit_status say_losses(const struct reading *reading)
{
	CLEANUP(text_free) struct text lost = { 0 };
	struct loss_totals losses = loss_totals_complete(reading->losses, &reading->selection);
	bool unseen = losses.hidden ||
		      (losses.events && !reading->losses.events && !reading->losses.uncounted);

	if (!losses.events && !losses.uncounted)
		return STATUS_DONE;
	describe_losses(losses, &lost);
	if (reading->strict || (unseen && !reading->quiet))
		say("%.*s%s", SPAN_ARGS(text_since(&lost, 0)),
		    unseen ? ", and the output does not mark every place" : "");
	return reading->strict ? STATUS_CHECK_FAILED : STATUS_DONE;
}

enum exit_status reading_conclude(struct reading *reading, struct tl_error *error)
{
	bool closed = error && error->kind == ERROR_CLOSED;
	enum exit_status status = STATUS_DONE;

	error = session_hide_temporary_paths(&reading->session, error);
	vector_each(trace, &reading->session.traces) {
		enum exit_status found = closed ? STATUS_DONE : say_findings(reading, *trace);

		status = status == STATUS_FAILED || !found ? status : found;
	}
	if (!error && reading->counted_losses) {
		enum exit_status found = say_losses(reading);

		status = status ? status : found;
	}
	status = error ? conclude(error) : status;
	reading_free(reading);
	return status;
}
