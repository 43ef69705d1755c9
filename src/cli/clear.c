/* tracelathe clear */
#include "cli/control.h"

static struct tl_error *include_top(struct control *control)
{
	return control->plan.all_instances ? plan_switch(&control->plan, "") : NULL;
}

static struct tl_error *clear(struct control *control, const struct setup_instance *instance)
{
	(void)control;
	return tracing_write(&instance->dir, "trace", "");
}

static enum exit_status run_clear(const struct invocation *invocation)
{
	static const struct option_spec instances[] = {
		{ 'B', NULL, "NAME", "this instance instead of the top one", take_instance },
		{ 'a', NULL, NULL, "all instances, the top one too", take_flag,
		  offsetof(struct plan, all_instances) },
		{ 0 },
	};

	return control_run(invocation,
			   &(struct control){ instances, clear, .prepare = include_top });
}

const struct command clear_command = {
	.name = "clear",
	.summary = "Empty the kernel's buffers",
	.description =
		"Drops the events that the buffers hold. The settings stay, and tracing that is\n"
		"on goes on.\n",
	.see_also = "reset extract record.md",
	.operands = "",
	.examples = "  tracelathe clear\n  tracelathe clear -a\n",
	.run = run_clear,
};
