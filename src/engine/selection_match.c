/* A compiled selection at work. */
#include "engine/selection.h"

bool selection_may_keep(const struct selection *selection, const struct event_class *class)
{
	const struct class_rule *rule = &selection->rules[class->number];

	if (class_is_remark(class) || (selection->context.count && is_context_class(class)))
		return true;
	if (!rule->is_listed ||
	    (rule->drop && rule->drop->kind == EXPR_CONSTANT && rule->drop->value))
		return false;
	return class->role == ROLE_STACK || !rule->keep || !expr_is_constant(rule->keep, 0);
}

uint64_t context_key(const struct event *event)
{
	const uint64_t parts[] = { (uint64_t)event->time, event->stream->index,
				   (uint16_t)event->cpu, event->class->number,
				   event_part(event, PART_TID) };
	uint64_t key = 0;

	array_each(part, parts)
		key = hash_integer(key ^ key >> 32 ^ *part);
	return key ? key : 1;
}

bool selection_keeps_cpu(const struct selection *selection, int cpu)
{
	return !selection->cpus || (cpu >= 0 && cpu < MAX_CPUS && selection->cpus[cpu]);
}

bool selection_may_read(const struct selection *selection, const struct stream *stream)
{
	return selection->instances[stream->index] &&
	       (stream->cpu == UNKNOWN_ID || selection_keeps_cpu(selection, stream->cpu));
}

static bool is_in(const struct task_set *set, int32_t id, struct span name)
{
	vector_each(wanted, &set->names) {
		if (span_equal(name, *wanted) || span_equal(name, span_first(*wanted, COMM_LENGTH)))
			return true;
	}
	return map_get(&set->ids, (uint64_t)id) != NULL;
}

static bool allows(const struct task_set *set, int32_t id, struct span name)
{
	return (!set->ids.count && !set->names.count) || is_in(set, id, name);
}

bool selection_keeps_task(const struct selection *selection, int32_t tid, int32_t pid,
			  const char *task_name)
{
	struct span name = task_name ? span_of(task_name) : SPAN("");

	return allows(&selection->tids, tid, name) && allows(&selection->pids, pid, name) &&
	       allows(&selection->comms, tid, name) && allows(&selection->tasks, tid, name);
}

static bool names_task(const struct task_set *set, const struct event *event, enum part tid,
		       enum part name)
{
	const struct field *const *parts = event->class->parts;

	return parts[tid] && is_in(set, (int32_t)field_integer(parts[tid], event),
				   parts[name] ? field_string(parts[name], event) : SPAN(""));
}

static bool passes_task_tests(const struct selection *selection, const struct event *event,
			      const char *task_name)
{
	struct span name = task_name ? span_of(task_name) : SPAN("");
	enum role role = event->class->role;

	if (!allows(&selection->tids, event->tid, name) ||
	    !allows(&selection->pids, event->pid, name) ||
	    !allows(&selection->comms, event->tid, name))
		return false;
	if (allows(&selection->tasks, event->tid, name))
		return true;
	return (role == ROLE_SWITCH || role_wakes(role)) &&
	       (names_task(&selection->tasks, event, PART_TID, PART_NAME) ||
		names_task(&selection->tasks, event, PART_OTHER_TID, PART_OTHER_NAME));
}

static bool passes_filters(const struct class_rule *rule, const struct expr_input *input,
			   bool follows_kept)
{
	return (!rule->keep || follows_kept || expr_integer(rule->keep, input)) &&
	       (!rule->drop || !expr_integer(rule->drop, input));
}

bool selection_keeps_fields(const struct selection *selection, const struct event *event,
			    const char *task_name)
{
	const struct class_rule *rule = &selection->rules[event->class->number];

	return rule->is_listed &&
	       passes_filters(rule, &(struct expr_input){ event, task_name }, false);
}

static bool passes(const struct selection *selection, const struct expr_input *input,
		   bool follows_kept)
{
	const struct event *event = input->event;
	const struct class_rule *rule = &selection->rules[event->class->number];

	if (!rule->is_listed || !selection_keeps_cpu(selection, event->cpu))
		return false;
	if (selection->tests_tasks && !rule->is_exempt &&
	    !passes_task_tests(selection, event, input->task_name))
		return false;
	if (selection->excluded_irq_flags &&
	    event_part(event, PART_IRQ_FLAGS) & selection->excluded_irq_flags)
		return false;
	return passes_filters(rule, input, follows_kept);
}

bool selection_keeps(const struct selection *selection, const struct event *event, const char *name,
		     bool *kept_previous)
{
	struct expr_input input = { event, name };

	if (event->class->role == ROLE_LOSS)
		return selection_keeps_cpu(selection, event->cpu);
	if (selection_has_context(selection, event))
		return true;
	if (event->flags & EVENT_AFTER_GAP)
		*kept_previous = false;
	if (event->class->role == ROLE_STACK)
		return passes(selection, &input, *kept_previous);
	return *kept_previous = passes(selection, &input, false);
}
