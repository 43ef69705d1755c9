/* tracelathe stop and restart */
#include "cli/control.h"

static struct tl_error *stop(struct control *control, const struct setup_instance *instance)
{
	(void)control;
	return tracing_write(&instance->dir, "tracing_on", "0");
}

static enum exit_status run_stop(const struct invocation *invocation)
{
	return control_run(invocation, &(struct control){ instance_options, stop });
}

static struct tl_error *restart(struct control *control, const struct setup_instance *instance)
{
	(void)control;
	return tracing_write(&instance->dir, "tracing_on", "1");
}

static enum exit_status run_restart(const struct invocation *invocation)
{
	return control_run(invocation, &(struct control){ instance_options, restart });
}

const struct command stop_command = {
	.name = "stop",
	.summary = "Stop the kernel from adding events to its buffers",
	.description = "Pauses tracing, so that nothing overwrites the events in the buffers. The\n"
		       "settings stay: 'restart' goes on, and 'reset' ends it.\n",
	.see_also = "restart extract reset record.md",
	.operands = "",
	.examples = "  tracelathe stop && tracelathe extract\n  tracelathe stop -a -t\n",
	.run = run_stop,
};

const struct command restart_command = {
	.name = "restart",
	.summary = "Go on tracing after a stop",
	.description =
		"Lets the kernel add events to its buffers again, with the settings and after\n"
		"the events that they had.\n",
	.see_also = "stop start record.md",
	.operands = "",
	.examples = "  tracelathe restart\n  tracelathe restart -B disk\n",
	.run = run_restart,
};
