#include "formats/ctf/roles.h"

#include "tracepoint/roles.h"

#define WOKEN                                            \
	{                                                \
		[PART_TID] = "tid", [PART_NAME] = "comm" \
	}

#define IMAGE                                                                           \
	{                                                                               \
		[PART_ADDRESS] = "baddr", [PART_COUNT] = "memsz", [PART_LABEL] = "path" \
	}

/* LTTng's events, where their names or fields are not the kernel's. */
static const struct lttng_role {
	const char *name;
	enum role role;
	const char *fields[PARTS];
	const char *system; /* how a provider in user space starts; NULL for the kernel */
} lttng_roles[] = {
	{ "func_entry",
	  ROLE_USER_CALL_ENTRY,
	  { [PART_ADDRESS] = "addr" },
	  "lttng_ust_cyg_profile" },
	{ "func_exit", ROLE_USER_CALL_EXIT, { [PART_ADDRESS] = "addr" }, "lttng_ust_cyg_profile" },
	{ "lttng_logger", ROLE_MARKER, { [PART_LABEL] = "msg" } },
	{ "event", ROLE_MARKER, { [PART_LABEL] = "msg" }, "lttng_ust_tracef" },
	{ "TRACE_", ROLE_MARKER, { [PART_LABEL] = "msg" }, "lttng_ust_tracelog" },
	{ "LTTNG_UST_", ROLE_MARKER, { [PART_LABEL] = "msg" }, "lttng_ust_tracelog" },
	{ "bin_info", ROLE_MAP, IMAGE, "lttng_ust_statedump" },
	{ "load", ROLE_MAP, IMAGE, "lttng_ust_lib" },
	{ "dlopen", ROLE_MAP, IMAGE, "lttng_ust_dl" },
	{ "build_id", ROLE_MAP, IMAGE, "lttng_ust_" },
	{ "sched_switch",
	  ROLE_SWITCH,
	  { [PART_TID] = "next_tid",
	    [PART_NAME] = "next_comm",
	    [PART_OTHER_TID] = "prev_tid",
	    [PART_OTHER_NAME] = "prev_comm",
	    [PART_STATE] = "prev_state",
	    [PART_PRIORITY] = "next_prio",
	    [PART_OTHER_PRIORITY] = "prev_prio" } },
	{ "sched_migrate_task",
	  ROLE_MIGRATE,
	  { [PART_TID] = "tid", [PART_CPU] = "dest_cpu", [PART_OTHER_CPU] = "orig_cpu" } },
	{ "sched_waking", ROLE_WAKING, WOKEN },
	{ "sched_wakeup", ROLE_WAKEUP, WOKEN },
	{ "sched_wakeup_new", ROLE_WAKEUP_NEW, WOKEN },
	{ "sched_process_fork",
	  ROLE_FORK,
	  { [PART_TID] = "child_tid",
	    [PART_PID] = "child_pid",
	    [PART_NAME] = "child_comm",
	    [PART_OTHER_TID] = "parent_tid",
	    [PART_OTHER_NAME] = "parent_comm" } },
	{ "sched_process_exec", ROLE_EXEC, { [PART_TID] = "tid", [PART_NAME] = "filename" } },
	{ "lttng_statedump_process_state",
	  ROLE_TASK_STATE,
	  { [PART_TID] = "tid", [PART_PID] = "pid", [PART_NAME] = "name" } },
	{ "syscall_entry_unknown", ROLE_SYSCALL_ENTRY, { [PART_NUMBER] = "id" } },
	{ "syscall_exit_unknown",
	  ROLE_SYSCALL_EXIT,
	  { [PART_NUMBER] = "id", [PART_RESULT] = "ret" } },
	{ "syscall_entry_", ROLE_SYSCALL_ENTRY, { 0 } },
	{ "syscall_exit_", ROLE_SYSCALL_EXIT, { [PART_RESULT] = "ret" } },
	{ "compat_syscall_entry_unknown", ROLE_SYSCALL_ENTRY, { [PART_NUMBER] = "id" } },
	{ "compat_syscall_exit_unknown",
	  ROLE_SYSCALL_EXIT,
	  { [PART_NUMBER] = "id", [PART_RESULT] = "ret" } },
	{ "compat_syscall_entry_", ROLE_SYSCALL_ENTRY, { 0 } },
	{ "compat_syscall_exit_", ROLE_SYSCALL_EXIT, { [PART_RESULT] = "ret" } },
};

/* In order of preference. */
static const char *const tid_fields[] = { "context.tid", "context.vtid", "perf_tid", NULL };
static const char *const pid_fields[] = { "context.pid", "context.vpid", "perf_pid", NULL };
static const char *const context_fields[PARTS] = { [PART_OWN_NAME] = "context.procname",
						   [PART_KERNEL_STACK] = "context.callstack_kernel",
						   [PART_USER_STACK] = "context.callstack_user" };
/* As `convert` writes a trace_printk(). */
static const char *const printk_fields[PARTS] = { [PART_LABEL] = "message" };

static const struct lttng_role *find_role(const struct event_class *class)
{
	array_each(role, lttng_roles) {
		if (role_name_fits(class->name, role->name) &&
		    (role->system ? span_starts(span_of(class->system), role->system) :
				    !*class->system))
			return role;
	}
	return NULL;
}

static const struct field *first_integer(const struct event_class *class, const char *const *names)
{
	for (; *names; names++) {
		const struct field *field = class_find_field(class, span_of(*names));

		if (field && field->kind == FIELD_INTEGER)
			return field;
	}
	return NULL;
}

void ctf_cast_role(struct ctf_event_class *event)
{
	struct event_class *class = &event->class;
	const struct lttng_role *role = find_role(class);

	class->role = role ? role->role : role_of_tracepoint(class->system, class->name);
}

void ctf_cast_parts(struct ctf_event_class *event)
{
	struct event_class *class = &event->class;
	const struct lttng_role *role = find_role(class);

	if (role)
		role_bind_fields(class, role->fields);
	else
		role_bind_parts(class);
	if (class->role == ROLE_MARKER)
		role_bind_fields(class, printk_fields);
	role_bind_fields(class, context_fields);
	event->tid = first_integer(class, tid_fields);
	event->pid = first_integer(class, pid_fields);
}

void ctf_survey_tasks(struct ctf_trace *trace)
{
	bool lacks_tids = false, lacks_pids = false, switches = false, tells_pids = false;
	const struct ctf_stream_class *stream = NULL;
	uint64_t surveyed = 0; /* a bit for each role */
	struct trace *model = &trace->trace;

	model->knows_processes = trace->pid != UNKNOWN_ID;
	vector_each(class, &model->classes) {
		const struct ctf_event_class *event = ctf_class_of(*class);
		enum role role = (*class)->role;

		if (role == ROLE_LOSS)
			continue;
		/* Contexts belong to the stream, so one event speaks for its neighbours. */
		if (event->stream != stream)
			surveyed = 0;
		stream = event->stream;
		if (surveyed >> role & 1)
			continue;
		surveyed |= (uint64_t)1 << role;
		class_prepare(*class);
		lacks_tids |= !event->tid;
		lacks_pids |= !event->pid;
		switches |= role == ROLE_SWITCH;
		tells_pids |= (*class)->parts[PART_PID] != NULL;
		model->knows_processes |= event->pid != NULL;
		model->events_name_tasks |= (*class)->parts[PART_OWN_NAME] != NULL;
	}
	model->infers_threads = lacks_tids && switches;
	model->infers_processes = lacks_pids && tells_pids;
	model->knows_processes |= model->infers_processes;
}
