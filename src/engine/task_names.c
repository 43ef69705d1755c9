#include "engine/task_names.h"

static const char forgotten[] = "";

void task_names_free(struct task_names *names)
{
	dated_map_free(&names->learned);
	intern_free(&names->strings);
}

const char *task_name(const struct task_names *names, int32_t tid)
{
	const char *name = dated_map_get(&names->learned, (uint32_t)tid);

	if (!tid)
		return names->trace->has_side_records ? "swapper" : "<idle>";
	if (name == forgotten)
		return NULL;
	return name ? name : map_get(&names->trace->saved_names, (uint32_t)tid);
}

bool naming_learns_from(enum naming naming, const struct event_class *class)
{
	enum role role = class->role;

	if (class->trace->has_side_records)
		return class->is_side &&
		       (role == ROLE_RENAME || role == ROLE_FORK || role == ROLE_EXIT);
	if (role == ROLE_SWITCH || role == ROLE_WAKEUP || role == ROLE_WAKEUP_NEW)
		return naming != NAMING_SAVED;
	return naming == NAMING_CURRENT &&
	       (role == ROLE_WAKING || role == ROLE_FORK || role == ROLE_RENAME ||
		role == ROLE_EXEC || role == ROLE_TASK_STATE);
}

/* `name` is interned, or NULL for none. */
static struct tl_error *set_name(struct task_names *names, int32_t tid, const char *name)
{
	names->changes++;
	return dated_map_put(&names->learned, (uint32_t)tid, name ? name : forgotten) ?
		       NULL :
		       error_no_memory();
}

static struct tl_error *learn(struct task_names *names, const struct event *event,
			      enum part tid_part, enum part name_part)
{
	const struct field *const *parts = event->class->parts;
	bool is_own = name_part == PART_OWN_NAME;
	int32_t tid = (int32_t)field_integer_or(is_own ? NULL : parts[tid_part], event,
						(uint64_t)event->tid);
	const char *known = task_name(names, tid);

	if (!parts[name_part] || !tid ||
	    (known && names->naming != NAMING_CURRENT && !event->class->is_side))
		return NULL;
	struct span name = field_string(parts[name_part], event);

	if (event->class->role == ROLE_EXEC && !is_own) {
		while (span_seek(&name, "/"))
			continue;
		name = span_first(name, COMM_LENGTH);
	}
	if (known && span_is(name, known))
		return NULL;
	known = intern(&names->strings, name);
	return known ? set_name(names, tid, known) : error_no_memory();
}

struct tl_error *task_names_learn_before(struct task_names *names, const struct event *event)
{
	if (event->class->is_side)
		return learn(names, event, PART_TID, PART_NAME);
	if (names->naming != NAMING_CURRENT)
		return NULL;
	if (event->class->parts[PART_OWN_NAME])
		return learn(names, event, PART_TID, PART_OWN_NAME);
	/* The kernel renames a task before it reports the exec. */
	if (event->class->role == ROLE_EXEC)
		return learn(names, event, PART_TID, PART_NAME);
	return learn(names, event, PART_OTHER_TID, PART_OTHER_NAME);
}

struct tl_error *task_names_learn_after(struct task_names *names, const struct event *event)
{
	enum role role = event->class->role;
	int32_t tid = (int32_t)event_part(event, PART_TID);

	if (event->class->is_side && role == ROLE_FORK)
		return set_name(names, tid,
				task_name(names, (int32_t)event_part(event, PART_OTHER_TID)));
	if (role == ROLE_EXIT)
		return names->forgets ? set_name(names, tid, NULL) : NULL;
	TRY(learn(names, event, PART_OTHER_TID, PART_OTHER_NAME));
	return learn(names, event, PART_TID, PART_NAME);
}
