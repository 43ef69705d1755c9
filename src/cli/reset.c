/* tracelathe reset */
#include "record/reset.h"

#include "cli/control.h"
#include "record/journal.h"

struct resetting {
	struct control control;
	uint64_t buffer_kb; /* these are for every instance of -a */
	bool removes_all;
};

static struct tl_error *take_removal(void *target, const char *argument)
{
	struct resetting *resetting = target;
	struct plan *plan = &resetting->control.plan;
	struct instance_plan *last = plan->current;

	(void)argument;
	if (plan->all_instances)
		resetting->removes_all = true;
	else if (last && *last->name)
		last->removed = true;
	else
		return error_usage("it must follow -B or -a; the top instance cannot be removed");
	return NULL;
}

static struct tl_error *take_new_size(void *target, const char *argument)
{
	struct resetting *resetting = target;
	struct plan *plan = &resetting->control.plan;

	if (!plan->current && plan->all_instances)
		return take_positive(&resetting->buffer_kb, argument);
	TRY(plan_begin(plan));
	return take_positive(&plan->current->buffer_kb, argument);
}

/* Only a reset of everything, or of the top instance, also cleans up after the killed. */
static struct tl_error *undo_killed(struct control *control)
{
	const struct plan *plan = &control->plan;
	struct setup *setup = &control->setup;
	bool undo = control->is_done || (!plan->instances.count && !plan->all_instances);

	TRY(tracing_find_top(&setup->top));
	TRY(tracing_check_rights(&setup->top));
	return journal_find_abandoned(undo, &setup->arena, &setup->notices);
}

static struct tl_error *reset(struct control *control, const struct setup_instance *instance)
{
	const struct resetting *resetting = container_of(control, struct resetting, control);
	bool is_top = !*instance->dir.name;
	uint64_t size = instance->plan->buffer_kb ? instance->plan->buffer_kb :
			is_top                    ? 0 :
						    resetting->buffer_kb;

	if (instance->plan->removed || (resetting->removes_all && !is_top))
		return instance_remove(&instance->dir);
	TRY(instance_reset(&instance->dir));
	return size ? tracing_resize(&instance->dir, size) : NULL;
}

static enum exit_status run_reset(const struct invocation *invocation)
{
	static const struct option_spec options[] = {
		{ 'b', NULL, "KIB", "resize the buffers of the instance before it", take_new_size },
		{ 'd', NULL, NULL, "remove the instance of -B before it, or all of -a",
		  take_removal },
		{ 0, "killed", NULL, "only put back what killed recordings had changed", take_flag,
		  offsetof(struct control, is_done) },
		{ 0 },
	};
	struct resetting resetting = { { instance_options, reset, options, undo_killed } };

	return control_run(invocation, &resetting.control);
}

const struct command reset_command = {
	.name = "reset",
	.summary = "End all tracing in an instance, and drop its events and settings",
	.description = "Switches off the tracer and the events of an instance, and drops what its\n"
		       "buffers hold. With --killed it only undoes what a killed recording had\n"
		       "changed.\n",
	.see_also = "start clear restore record.md",
	.operands = "",
	.examples =
		"  tracelathe reset\n  tracelathe reset -B disk -d\n  tracelathe reset --killed\n",
	.run = run_reset,
};
