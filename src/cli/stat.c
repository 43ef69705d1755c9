/* tracelathe stat */
#include "cli/control.h"
#include "record/journal.h"
#include "record/status.h"

struct request {
	struct control control;
	bool lists_options;
};

static struct tl_error *mention_killed(struct control *control)
{
	return journal_find_abandoned(false, &control->setup.arena, &control->setup.notices);
}

static struct tl_error *describe(struct control *control, const struct setup_instance *instance)
{
	const struct request *request = container_of(control, struct request, control);
	CLEANUP(text_free) struct text out = { 0 };

	if (instance != control->setup.instances.items)
		text_string(&out, "---------------\n");
	TRY(status_describe(&instance->dir, &out));
	if (request->lists_options) {
		text_string(&out, "\nOptions:\n");
		TRY(tracing_read(&instance->dir, "trace_options", &out));
	}
	return sink_flush(control->out, &out);
}

static enum exit_status run_stat(const struct invocation *invocation)
{
	static const struct option_spec options[] = {
		{ 'o', NULL, NULL, "list the options too", take_flag,
		  offsetof(struct request, lists_options) },
		{ 0 },
	};
	struct request request = { { instance_options, describe, options, mention_killed } };

	return control_run(invocation, &request.control);
}

const struct command stat_command = {
	.name = "stat",
	.summary = "Show what the kernel is set to trace",
	.description =
		"Shows an instance's tracer, events, filters and buffers, and whether tracing\n"
		"is on. It changes nothing.\n",
	.see_also = "list set show record.md",
	.operands = "",
	.examples = "  tracelathe stat\n  tracelathe stat -t -B disk\n",
	.run = run_stat,
};
