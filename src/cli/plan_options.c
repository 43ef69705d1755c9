#include "cli/plan_options.h"

#include <limits.h>

/* Beyond it, the kernel's count of bytes would overflow on some machines. */
#define LARGEST_NUMBER INT_MAX

/* Defines a `take` function that hands a member of the current instance to another. */
#define TAKE_MEMBER(name, take, member)                                  \
	static struct tl_error *name(void *target, const char *argument) \
	{                                                                \
		struct plan *plan = target;                              \
                                                                         \
		TRY(plan_begin(plan));                                   \
		return take(&plan->current->member, argument);           \
	}

static struct tl_error *take_size(void *target, const char *argument)
{
	TRY(take_positive(target, argument));
	return *(uint64_t *)target > LARGEST_NUMBER ? error_usage("%s is too large", argument) :
						      NULL;
}

/* 0 means no limit. */
static struct tl_error *take_limit(void *target, const char *argument)
{
	return strcmp(argument, "0") != 0 ? take_size(target, argument) : NULL;
}

static struct tl_error *take_mask(void *target, const char *argument)
{
	struct span digits = span_of(argument);

	span_skip(&digits, "0x");
	if (!span_is(digits, "-1") &&
	    (!digits.size || strspn(digits.data, "0123456789abcdefABCDEF,") != digits.size))
		return error_usage("'%s' is not a hexadecimal mask, such as 5 for CPUs 0 and 2",
				   argument);
	return take_string(target, argument);
}

static struct tl_error *take_name(void *target, const char *argument)
{
	return *argument ? take_item(target, argument) : error_usage("the name is empty");
}

TAKE_MEMBER(take_tracer, take_string, tracer)
TAKE_MEMBER(take_clock, take_string, clock)
TAKE_MEMBER(take_cpus, take_mask, cpu_mask)
TAKE_MEMBER(take_function, take_name, functions)
TAKE_MEMBER(take_graph_function, take_name, graph_functions)
TAKE_MEMBER(take_skipped_function, take_name, skipped_functions)
TAKE_MEMBER(take_option, take_name, options)
TAKE_MEMBER(take_children, take_flag, children)
TAKE_MEMBER(take_function_stacks, take_flag, function_stacks)
TAKE_MEMBER(take_no_functions, take_flag, no_functions)
TAKE_MEMBER(take_no_functions_at_all, take_flag, no_functions_at_all)
TAKE_MEMBER(take_buffer_size, take_size, buffer_kb)
TAKE_MEMBER(take_subbuffer_size, take_size, subbuffer_kb)
TAKE_MEMBER(take_graph_depth, take_limit, graph_depth)
TAKE_MEMBER(take_cmdlines_size, take_size, cmdlines_size)

static struct tl_error *take_event(void *plan, const char *argument)
{
	return plan_add_event(plan, argument);
}

static struct tl_error *take_preset(void *plan, const char *argument)
{
	return plan_add_preset(plan, argument);
}

static struct event_request *last_event(const struct plan *plan)
{
	return plan->current && plan->current->events.count ? vector_last(&plan->current->events) :
							      NULL;
}

static struct tl_error *take_filter(void *target, const char *argument)
{
	struct plan *plan = target;
	struct event_request *event = last_event(plan);

	if (!event)
		return error_usage("a filter must come after its -e");
	event->filter = event->filter ?
				arena_printf(&plan->arena, "(%s)&&(%s)", event->filter, argument) :
				argument;
	return event->filter ? NULL : error_no_memory();
}

static struct tl_error *take_trigger(void *plan, const char *argument)
{
	struct event_request *event = last_event(plan);

	return event ? take_name(&event->triggers, argument) :
		       error_usage("a trigger must come after its -e");
}

static struct tl_error *take_stacks(void *plan, const char *argument)
{
	(void)argument;
	return take_option(plan, "stacktrace");
}

static struct tl_error *take_module(void *target, const char *argument)
{
	struct plan *plan = target;
	const char *pattern = arena_printf(&plan->arena, "*:mod:%s", argument);

	return pattern ? take_function(plan, pattern) : error_no_memory();
}

static struct tl_error *take_pids(void *target, const char *argument)
{
	struct plan *plan = target;
	struct span rest = span_of(argument);
	uint64_t pid;

	TRY(plan_begin(plan));
	do {
		if (!span_take_u64(&rest, 10, &pid) || pid > LARGEST_NUMBER ||
		    (rest.size && !span_skip(&rest, ",")))
			return error_usage("'%s' is not a list of ids, such as 12,34", argument);
		if (!vector_push(&plan->current->pids, pid))
			return error_no_memory();
	} while (rest.size);
	return NULL;
}

struct tl_error *take_instance(void *target, const char *argument)
{
	struct plan *plan = target;
	/* After "-v -e x" the -v is spent. */
	bool removed = plan->negating && !(last_event(plan) && last_event(plan)->negated);

	if (!*argument)
		return error_usage("the name is empty");
	TRY(plan_switch(plan, argument));
	plan->current->removed = removed;
	return NULL;
}

static struct tl_error *take_top(void *plan, const char *argument)
{
	(void)argument;
	return plan_switch(plan, "");
}

#define IN_PLAN(member) offsetof(struct plan, member)

const struct option_spec plan_options[] = {
	{ 'e', NULL, "EVENT", "trace EVENT, SYSTEM, SYSTEM:EVENT or all; globs work", take_event },
	{ 'f', NULL, "FILTER", "the kernel's filter for the last -e", take_filter },
	{ 'R', NULL, "TRIGGER", "a trigger for the last -e", take_trigger },
	{ 'v', NULL, NULL, "leave out the events of each later -e", take_flag, IN_PLAN(negating) },
	{ 'i', NULL, NULL, "pass over events that the kernel lacks", take_flag,
	  IN_PLAN(ignore_missing) },
	{ 0, "preset", "NAME", "what the analyses need: latency, io, memory or syscalls",
	  take_preset, .choices = "latency io memory syscalls" },
	{ 'p', NULL, "TRACER", "function, function_graph or another of 'list -t'", take_tracer },
	{ 'l', NULL, "FUNCTION", "trace only these functions: a glob or a regex", take_function },
	{ 'g', NULL, "FUNCTION", "graph only these functions and what they call",
	  take_graph_function },
	{ 'n', NULL, "FUNCTION", "never trace these functions", take_skipped_function },
	{ 0, "module", "NAME", "trace only this module's functions", take_module },
	{ 0, "max-graph-depth", "N", "graph calls no deeper than this", take_graph_depth },
	{ 0, "func-stack", NULL, "a stack for each function of -l", take_function_stacks },
	{ 'T', NULL, NULL, "a stack for each event", take_stacks },
	{ 'O', NULL, "OPTION", "set an option of 'list -o'; noOPTION clears it", take_option },
	{ 'd', NULL, NULL, "a latency tracer traces no functions", take_no_functions },
	{ 'D', NULL, NULL, "the same, by switching them off for the whole machine",
	  take_no_functions_at_all },
	{ 'F', NULL, NULL, "trace only the command", take_flag, IN_PLAN(follow_command) },
	{ 'P', NULL, "PIDS", "trace only these tasks", take_pids },
	{ 'c', NULL, NULL, "with -F or -P, their new children and threads too", take_children },
	{ 'M', NULL, "MASK", "trace only the CPUs of this hexadecimal mask", take_cpus },
	{ 'b', NULL, "KIB", "the size of each CPU's buffer", take_buffer_size },
	{ 0, "subbuf-size", "KIB", "the size of the buffer's pages (Linux 6.8)",
	  take_subbuffer_size },
	{ 'C', NULL, "CLOCK", "one of 'list -C'", take_clock },
	{ 0, "cmdlines-size", "N", "how many names of tasks the kernel keeps", take_cmdlines_size },
	{ 'B', NULL, "NAME", "later options are for this instance, made if need be",
	  take_instance },
	{ 'N', NULL, "HOST", NULL, take_refused },
	{ 'V', NULL, "HOST", NULL, take_refused },
	{ 'H', NULL, "HOOK", NULL, take_refused },
	{ 'S', NULL, NULL, NULL, take_refused },
	{ 'G', NULL, NULL, NULL, take_refused },
	{ 0, "profile", NULL, NULL, take_refused },
	{ 0, "by-comm", NULL, NULL, take_refused },
	{ 0, "proc-map", NULL, NULL, take_refused },
	{ 0, "proxy", "ADDRESS", NULL, take_refused },
	{ 0, "daemonize", NULL, NULL, take_refused },
	{ 0, "ts-offset", "OFFSET", NULL, take_refused },
	{ 0, "verbose", "[=LEVEL]", NULL, take_nothing },
	{ 0 },
};

const struct option_spec instance_options[] = {
	{ 'B', NULL, "NAME", "this instance instead of the top one; may be repeated",
	  take_instance },
	{ 'a', NULL, NULL, "all instances but the top one", take_flag, IN_PLAN(all_instances) },
	{ 't', NULL, NULL, "the top instance too", take_top },
	{ 0 },
};

struct tl_error *take_operand_command(void *target, const char *argument)
{
	struct plan *plan = target;

	if (!vector_push(&plan->command, argument) || !vector_push(&plan->command, NULL))
		return error_no_memory();
	plan->command.count--;
	return NULL;
}

struct tl_error *take_no_operand(void *target, const char *argument)
{
	(void)target;
	return error_usage("did not expect '%s'; see --help", argument);
}

/* trace-cmd sends every option that follows -A, even those that only concern the host. */
static const struct option_spec host_options[] = {
	{ 'o', NULL, "FILE", NULL, take_nothing },
	{ 's', NULL, "INTERVAL", NULL, take_nothing },
	{ 'r', NULL, "PRIORITY", NULL, take_nothing },
	{ 'm', NULL, "SIZE", NULL, take_nothing },
	{ 'q', "quiet", NULL, NULL, take_nothing },
	{ 'a', NULL, NULL, NULL, take_nothing },
	{ 0, "date", NULL, NULL, take_nothing },
	{ 0, "poll", NULL, NULL, take_nothing },
	{ 0, "no-filter", NULL, NULL, take_nothing },
	{ 0, "no-fifos", NULL, NULL, take_nothing },
	{ 0, "tsc2nsec", NULL, NULL, take_nothing },
	{ 0, "tsync-interval", "INTERVAL", NULL, take_nothing },
	{ 0, "temp", "FOLDER", NULL, take_nothing },
	{ 0, "file-version", "VERSION", NULL, take_nothing },
	{ 0, "compression", "NAME", NULL, take_nothing },
	{ 0 },
};

struct tl_error *plan_parse_words(struct plan *plan, size_t count, char *const *words)
{
	static char program[] = "agent";
	const struct option_group groups[] = { { NULL, host_options, plan },
					       { NULL, plan_options, plan } };
	struct command_line line = { groups, ARRAY_SIZE(groups), take_no_operand };
	char **argv = count < INT_MAX ? arena_array(&plan->arena, char *, count + 2) : NULL;
	bool wants_help = false;

	if (!argv)
		return error_no_memory();
	argv[0] = program;
	for (size_t i = 0; i < count; i++)
		argv[i + 1] = words[i];
	TRY(options_parse(&line, (int)count + 1, argv, &wants_help));
	return wants_help ? error_usage("a host cannot ask for help") : NULL;
}

void say_notices(struct setup *setup)
{
	vector_each(notice, &setup->notices)
		say("%s", *notice);
	setup->notices.count = 0;
}
