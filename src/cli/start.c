/* tracelathe start and set */
#include "cli/plan_options.h"
#include "record/reset.h"
#include "record/workload.h"

struct starting {
	struct plan plan;
	struct setup setup;
	struct workload workload;
	const char *user;
	bool forks, amends;
};

static const struct option_spec options[] = {
	{ 0, "fork", NULL, "do not wait for the command", take_flag,
	  offsetof(struct starting, forks) },
	{ 0, "user", "NAME", "run the command as this user", take_string,
	  offsetof(struct starting, user) },
	{ 'q', "quiet", NULL, NULL, take_nothing },
	{ 'k', NULL, NULL, NULL, take_nothing },
	{ 'a', NULL, NULL, NULL, take_nothing },
	{ 0, "no-filter", NULL, NULL, take_nothing },
	{ 'o', NULL, "FILE", NULL, take_refused },
	{ 'm', NULL, "SIZE", NULL, take_refused },
	{ 'A', NULL, "AGENT", NULL, take_refused },
	{ 0, "tsc2nsec", NULL, NULL, take_refused },
	{ 0 },
};

static struct tl_error *remove_instances(const struct starting *starting)
{
	struct tracing_dir dir;

	vector_each(instance, &starting->plan.instances) {
		if (!(*instance)->removed)
			continue;
		TRY(tracing_instance(&starting->setup.top, (*instance)->name, &dir));
		TRY(instance_remove(&dir));
	}
	return NULL;
}

static struct tl_error *start(struct starting *starting)
{
	struct setup *setup = &starting->setup;
	struct workload *workload = &starting->workload;
	const struct plan *plan = &starting->plan;

	TRY(plan_check(plan, starting->amends));
	TRY(workload_open(workload));
	if (plan->command.count)
		TRY(workload_prepare(workload, plan, starting->user));
	TRY(starting->amends ? setup_amend(setup, plan) : setup_apply(setup, plan));
	if (plan->follow_command)
		TRY(setup_follow(setup, workload->pid));
	TRY(starting->amends ? remove_instances(starting) : setup_switch(setup, true));
	if (plan->command.count)
		TRY(workload_release(workload));
	setup_keep(setup);
	say_notices(setup);
	if (plan->command.count && !starting->forks) {
		workload_wait(workload, -1, -1);
		workload_reap(workload);
	}
	return NULL;
}

static enum exit_status run(const struct invocation *invocation)
{
	struct starting starting = { .amends = !strcmp(invocation->command->name, "set") };
	const struct option_group groups[] = { { "The command", options, &starting },
					       { "What to trace", plan_options, &starting.plan } };
	struct command_line line = { groups, ARRAY_SIZE(groups), take_operand_command,
				     &starting.plan, .operand_ends_options = true };
	bool helped;
	struct tl_error *error = command_parse(invocation, &line, &helped);

	if (!error && !helped)
		error = start(&starting);
	say_notices(&starting.setup);
	workload_close(&starting.workload);
	setup_free(&starting.setup);
	plan_free(&starting.plan);
	return conclude(error);
}

const struct command start_command = {
	.name = "start",
	.summary = "Start tracing into the kernel's buffers, and leave it running",
	.description =
		"Sets up tracing as 'record' does, but saves nothing: the kernel keeps the\n"
		"newest events in its buffers until 'extract' or 'show' takes them. It waits\n"
		"for a command, unless --fork is given. Events of an earlier trace are first\n"
		"saved in /tmp/trace.dat.displaced; 'clear' drops them.\n",
	.see_also = "set stop extract reset record.md",
	.operands = "[COMMAND [ARGUMENT]...]",
	.examples = "  tracelathe start -e sched -b 20000\n"
		    "  tracelathe start -B disk -e block\n",
	.run = run,
};

const struct command set_command = {
	.name = "set",
	.summary = "Change what the kernel traces, and keep the rest",
	.description =
		"Takes the flags of 'start', but keeps every setting that is not named. The\n"
		"events stay too, or go to /tmp/trace.dat.displaced if a new tracer, clock or\n"
		"size would drop them. '-v -B NAME' removes an instance.\n",
	.see_also = "start stat record.md",
	.operands = "[COMMAND [ARGUMENT]...]",
	.examples = "  tracelathe set -e irq -v -e sched_waking\n"
		    "  tracelathe set -v -B disk    # removes the instance\n",
	.run = run,
};
