#include "record/plan.h"

#include <inttypes.h>

#define SCHEDULING                                                                         \
	"sched:sched_switch sched:sched_waking sched:sched_wakeup sched:sched_wakeup_new " \
	"sched:sched_migrate_task " NAMING
#define NAMING "sched:sched_process_fork sched:sched_process_exec task:task_rename "
#define INTERRUPTS                                                                        \
	"irq:irq_handler_entry irq:irq_handler_exit irq:softirq_raise irq:softirq_entry " \
	"irq:softirq_exit timer:hrtimer_expire_entry timer:hrtimer_expire_exit "          \
	"timer:timer_expire_entry timer:timer_expire_exit "

/* The events whose roles the analyses ask for: see tracepoint/roles.c. */
static const struct preset {
	const char *name, *events;
} presets[] = {
	{ "latency", SCHEDULING INTERRUPTS },
	{ "io", NAMING "block:block_rq_issue block:block_rq_complete "
		       "block:block_getrq block:block_rq_insert block:block_rq_requeue "
		       "block:block_rq_merge block:block_bio_frontmerge" },
	{ "memory", NAMING "kmem:kmalloc kmem:kmalloc_node kmem:kmem_cache_alloc "
			   "kmem:kmem_cache_alloc_node kmem:kfree kmem:kmem_cache_free" },
	{ "syscalls", NAMING "raw_syscalls:sys_enter raw_syscalls:sys_exit" },
};

static struct tl_error *add_instance(struct plan *plan, const char *name, const char *agent)
{
	struct instance_plan *instance = arena_new(&plan->arena, struct instance_plan);

	if (!instance || !vector_push(&plan->instances, instance))
		return error_no_memory();
	*instance = (struct instance_plan){ name, agent };
	plan->current = instance;
	return NULL;
}

struct tl_error *plan_switch(struct plan *plan, const char *name)
{
	plan->negating = false;
	vector_each(instance, &plan->instances) {
		if (!(*instance)->agent && !strcmp((*instance)->name, name)) {
			plan->current = *instance;
			return NULL;
		}
	}
	return add_instance(plan, name, NULL);
}

struct tl_error *plan_add_agent(struct plan *plan, const char *address)
{
	plan->negating = false;
	return add_instance(plan, "", address);
}

struct tl_error *plan_begin(struct plan *plan)
{
	return plan->current ? NULL : add_instance(plan, "", NULL);
}

struct tl_error *plan_add_event(struct plan *plan, const char *pattern)
{
	struct event_request request = { pattern, .negated = plan->negating };

	if (!*pattern)
		return error_usage("the name of the event is empty");
	TRY(plan_begin(plan));
	return vector_push(&plan->current->events, request) ? NULL : error_no_memory();
}

struct tl_error *plan_add_preset(struct plan *plan, const char *name)
{
	array_each(preset, presets) {
		if (strcmp(preset->name, name) != 0)
			continue;
		for (struct span rest = span_of(preset->events); rest.size;) {
			const char *pattern = arena_string(&plan->arena, span_split(&rest, ' '));

			TRY(pattern ? plan_add_event(plan, pattern) : error_no_memory());
			vector_last(&plan->current->events)->optional = true;
		}
		return vector_push(&plan->current->options, "record-tgid") ? NULL :
									     error_no_memory();
	}
	return error_usage("'%s' is not latency, io, memory or syscalls", name);
}

bool instance_plan_traces(const struct instance_plan *instance)
{
	return instance->events.count || instance->tracer;
}

struct tl_error *error_stacks_everywhere(void)
{
	return error_usage(
		"--func-stack on every function can hang the machine; choose some with -l");
}

static struct tl_error *check_instance(const struct plan *plan,
				       const struct instance_plan *instance)
{
	if (instance->children && !instance->pids.count && !plan->follow_command)
		return error_usage("-c needs -F or -P, to say whose children");
	if (instance->function_stacks && !instance->functions.count)
		return error_stacks_everywhere();
	return NULL;
}

struct tl_error *plan_check(const struct plan *plan, bool amending)
{
	bool traces = amending;

	if (plan->follow_command && !plan->command.count)
		return error_usage("-F needs a command to follow");
	vector_each(instance, &plan->instances) {
		traces |= instance_plan_traces(*instance);
		if ((*instance)->removed && !amending)
			return error_usage(
				"-v before -B removes an instance, which only 'set' does");
		TRY(amending ? NULL : check_instance(plan, *instance));
	}
	return traces ? NULL :
			error_usage("there is nothing to trace; give -e EVENT, -p TRACER or "
				    "--preset NAME");
}

struct wording {
	struct plan *plan;
	string_vector *words;
	bool failed;
};

static void add_flag(struct wording *wording, const char *option, bool wanted)
{
	wording->failed |= wanted && !vector_push(wording->words, option);
}

static void add_value(struct wording *wording, const char *option, const char *value)
{
	add_flag(wording, option, value);
	add_flag(wording, value, value);
}

static void add_values(struct wording *wording, const char *option, const string_vector *values)
{
	vector_each(value, values)
		add_value(wording, option, *value);
}

static void add_number(struct wording *wording, const char *option, uint64_t value)
{
	const char *digits = arena_printf(&wording->plan->arena, "%" PRIu64, value);

	wording->failed |= !digits;
	add_value(wording, option, digits);
}

static void add_size(struct wording *wording, const char *option, uint64_t value)
{
	if (value)
		add_number(wording, option, value);
}

static void add_events(struct wording *wording, const struct instance_plan *instance)
{
	bool negating = false, tolerant = wording->plan->ignore_missing;

	vector_each(request, &instance->events) {
		add_flag(wording, "-v", request->negated && !negating);
		negating |= request->negated;
		tolerant |= request->optional;
		add_value(wording, "-e", request->pattern);
		add_value(wording, "-f", request->filter);
		add_values(wording, "-R", &request->triggers);
	}
	add_flag(wording, "-i", tolerant);
}

struct tl_error *plan_words(struct plan *plan, const struct instance_plan *instance,
			    string_vector *words)
{
	struct wording wording = { plan, words };

	add_events(&wording, instance);
	add_value(&wording, "-p", instance->tracer);
	add_value(&wording, "-C", instance->clock);
	add_value(&wording, "-M", instance->cpu_mask);
	add_values(&wording, "-l", &instance->functions);
	add_values(&wording, "-g", &instance->graph_functions);
	add_values(&wording, "-n", &instance->skipped_functions);
	add_values(&wording, "-O", &instance->options);
	vector_each(pid, &instance->pids)
		add_number(&wording, "-P", *pid);
	add_flag(&wording, "-c", instance->children);
	add_flag(&wording, "--func-stack", instance->function_stacks);
	add_flag(&wording, "-d", instance->no_functions);
	add_flag(&wording, "-D", instance->no_functions_at_all);
	add_size(&wording, "-b", instance->buffer_kb);
	add_size(&wording, "--subbuf-size", instance->subbuffer_kb);
	add_size(&wording, "--max-graph-depth", instance->graph_depth);
	add_size(&wording, "--cmdlines-size", instance->cmdlines_size);
	return wording.failed ? error_no_memory() : NULL;
}

void plan_free(struct plan *plan)
{
	vector_each(item, &plan->instances) {
		struct instance_plan *instance = *item;

		vector_each(request, &instance->events)
			vector_free(&request->triggers);
		vector_free(&instance->events);
		vector_free(&instance->functions);
		vector_free(&instance->graph_functions);
		vector_free(&instance->skipped_functions);
		vector_free(&instance->options);
		vector_free(&instance->pids);
	}
	vector_free(&plan->instances);
	vector_free(&plan->command);
	arena_free(&plan->arena);
}
