#include "engine/task_names.h"

void task_names_free(struct task_names *names)
{
	map_free(&names->learned);
	intern_free(&names->strings);
}

const char *task_name(const struct task_names *names, int32_t tid)
{
	const char *name = map_get(&names->learned, (uint32_t)tid);

	if (!tid)
		return "<idle>";
	return name ? name : map_get(&names->trace->saved_names, (uint32_t)tid);
}

bool naming_learns_from(enum naming naming, enum role role)
{
	if (role == ROLE_SWITCH || role == ROLE_WAKEUP || role == ROLE_WAKEUP_NEW)
		return naming != NAMING_SAVED;
	return naming == NAMING_CURRENT &&
	       (role == ROLE_WAKING || role == ROLE_FORK || role == ROLE_RENAME ||
		role == ROLE_EXEC || role == ROLE_TASK_STATE);
}

static struct tl_error *learn(struct task_names *names, const struct event *event,
			      enum part tid_part, enum part name_part)
{
	const struct field *const *parts = event->class->parts;
	bool is_own = name_part == PART_OWN_NAME;
	int32_t tid = (int32_t)field_integer_or(is_own ? NULL : parts[tid_part], event,
						(uint64_t)event->tid);
	const char *known = task_name(names, tid);

	if (!parts[name_part] || !tid || (known && names->naming != NAMING_CURRENT))
		return NULL;
	struct span name = field_string(parts[name_part], event);

	if (event->class->role == ROLE_EXEC && !is_own) {
		while (span_seek(&name, "/"))
			continue;
		name = span_first(name, COMM_LENGTH);
	}
	if (known && span_is(name, known))
		return NULL;
	names->changes++;
	known = intern(&names->strings, name);
	return known && map_put(&names->learned, (uint32_t)tid, known) ? NULL : error_no_memory();
}

struct tl_error *task_names_learn_before(struct task_names *names, const struct event *event)
{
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
	TRY(learn(names, event, PART_OTHER_TID, PART_OTHER_NAME));
	return learn(names, event, PART_TID, PART_NAME);
}
