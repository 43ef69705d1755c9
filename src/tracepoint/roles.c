#include "tracepoint/roles.h"

#define VECTOR_NUMBER                 \
	{                             \
		[PART_NUMBER] = "vec" \
	}
#define REQUEST                                                                              \
	{                                                                                    \
		[PART_DEVICE] = "dev", [PART_SECTOR] = "sector", [PART_COUNT] = "nr_sector", \
		[PART_RESULT] = "error", [PART_LABEL] = "rwbs", [PART_NUMBER] = "rwbs"       \
	}
#define MEMORY                                                                                   \
	{                                                                                        \
		[PART_ADDRESS] = "ptr", [PART_CALLER] = "call_site", [PART_LABEL] = "call_site", \
		[PART_COUNT] = "bytes_alloc", [PART_REQUESTED] = "bytes_req"                     \
	}

static const struct tracepoint_role {
	const char *system, *name;
	enum role role;
	const char *fields[PARTS];
} roles[] = {
	{ "sched",
	  "sched_switch",
	  ROLE_SWITCH,
	  { [PART_TID] = "next_pid",
	    [PART_NAME] = "next_comm",
	    [PART_OTHER_TID] = "prev_pid",
	    [PART_OTHER_NAME] = "prev_comm",
	    [PART_STATE] = "prev_state",
	    [PART_PRIORITY] = "next_prio",
	    [PART_OTHER_PRIORITY] = "prev_prio" } },
	{ "sched",
	  "sched_migrate_task",
	  ROLE_MIGRATE,
	  { [PART_TID] = "pid", [PART_CPU] = "dest_cpu", [PART_OTHER_CPU] = "orig_cpu" } },
	{ "power", "cpu_idle", ROLE_CPU_IDLE, { [PART_CPU] = "cpu_id", [PART_STATE] = "state" } },
	{ "power",
	  "cpu_frequency",
	  ROLE_CPU_FREQUENCY,
	  { [PART_CPU] = "cpu_id", [PART_STATE] = "state" } },
	{ "timer",
	  "hrtimer_expire_entry",
	  ROLE_TIMER_ENTRY,
	  { [PART_ADDRESS] = "function", [PART_LABEL] = "function" } },
	{ "timer", "hrtimer_expire_exit", ROLE_TIMER_EXIT, { 0 } },
	{ "timer",
	  "timer_expire_entry",
	  ROLE_TIMER_ENTRY,
	  { [PART_ADDRESS] = "function", [PART_LABEL] = "function" } },
	{ "timer", "timer_expire_exit", ROLE_TIMER_EXIT, { 0 } },
	{ "sched", "sched_waking", ROLE_WAKING, { [PART_TID] = "pid", [PART_NAME] = "comm" } },
	{ "sched",
	  "sched_wakeup",
	  ROLE_WAKEUP,
	  { [PART_TID] = "pid", [PART_NAME] = "comm", [PART_RESULT] = "success" } },
	{ "sched",
	  "sched_wakeup_new",
	  ROLE_WAKEUP_NEW,
	  { [PART_TID] = "pid", [PART_NAME] = "comm" } },
	{ "sched",
	  "sched_process_fork",
	  ROLE_FORK,
	  { [PART_TID] = "child_pid",
	    [PART_NAME] = "child_comm",
	    [PART_OTHER_TID] = "parent_pid",
	    [PART_OTHER_NAME] = "parent_comm" } },
	{ "sched",
	  "sched_process_exec",
	  ROLE_EXEC,
	  { [PART_TID] = "pid", [PART_NAME] = "filename" } },
	{ "task", "task_newtask", ROLE_FORK, { [PART_TID] = "pid", [PART_NAME] = "comm" } },
	{ "task", "task_rename", ROLE_RENAME, { [PART_TID] = "pid", [PART_NAME] = "newcomm" } },
	{ "ftrace", "function", ROLE_CALL, { [PART_ADDRESS] = "ip", [PART_CALLER] = "parent_ip" } },
	{ "ftrace",
	  "func_repeats",
	  ROLE_CALL,
	  { [PART_ADDRESS] = "ip", [PART_CALLER] = "parent_ip" } },
	{ "ftrace",
	  "funcgraph_entry",
	  ROLE_CALL_ENTRY,
	  { [PART_ADDRESS] = "func", [PART_DEPTH] = "depth" } },
	{ "ftrace",
	  "fgraph_retaddr_entry",
	  ROLE_CALL_ENTRY,
	  { [PART_ADDRESS] = "func", [PART_DEPTH] = "depth", [PART_CALLER] = "retaddr" } },
	{ "ftrace",
	  "funcgraph_exit",
	  ROLE_CALL_EXIT,
	  { [PART_ADDRESS] = "func",
	    [PART_DEPTH] = "depth",
	    [PART_START] = "calltime",
	    [PART_END] = "rettime",
	    [PART_RESULT] = "retval" } },
	{ "ftrace",
	  "kernel_stack",
	  ROLE_STACK,
	  { [PART_KERNEL_STACK] = "caller", [PART_COUNT] = "size" } },
	{ "ftrace", "print", ROLE_MARKER, { [PART_LABEL] = "buf" } },
	{ "ftrace", "bprint", ROLE_MARKER, { [PART_LABEL] = "buf" } },
	{ "ftrace", "bputs", ROLE_MARKER, { [PART_LABEL] = "buf" } },
	{ "ftrace", "tracing_mark_write", ROLE_MARKER, { [PART_LABEL] = "buf" } },
	{ "ftrace", "user_stack", ROLE_STACK, { [PART_USER_STACK] = "caller" } },
	{ "irq",
	  "irq_handler_entry",
	  ROLE_IRQ_ENTRY,
	  { [PART_NUMBER] = "irq", [PART_LABEL] = "name" } },
	{ "irq", "irq_handler_exit", ROLE_IRQ_EXIT, { [PART_NUMBER] = "irq" } },
	{ "irq", "softirq_raise", ROLE_SOFTIRQ_RAISE, VECTOR_NUMBER },
	{ "irq", "softirq_entry", ROLE_SOFTIRQ_ENTRY, VECTOR_NUMBER },
	{ "irq", "softirq_exit", ROLE_SOFTIRQ_EXIT, VECTOR_NUMBER },
	{ "raw_syscalls", "sys_enter", ROLE_SYSCALL_ENTRY, { [PART_NUMBER] = "id" } },
	{ "raw_syscalls",
	  "sys_exit",
	  ROLE_SYSCALL_EXIT,
	  { [PART_NUMBER] = "id", [PART_RESULT] = "ret" } },
	{ "syscalls", "sys_enter_", ROLE_SYSCALL_ENTRY, { 0 } },
	{ "syscalls", "sys_exit_", ROLE_SYSCALL_EXIT, { [PART_RESULT] = "ret" } },
	{ "ftrace",
	  "blktrace",
	  ROLE_BLOCK_STEP,
	  { [PART_SECTOR] = "sector", [PART_LABEL] = "message" } },
	/* The kernel prints the blk tracer's lines without a name. */
	{ "ftrace", "line", ROLE_BLOCK_STEP, { [PART_LABEL] = "message" } },
	{ "block", "block_getrq", ROLE_BLOCK_INSERT, REQUEST },
	{ "block", "block_rq_insert", ROLE_BLOCK_INSERT, REQUEST },
	{ "block", "block_rq_issue", ROLE_BLOCK_ISSUE, REQUEST },
	{ "block", "block_rq_complete", ROLE_BLOCK_COMPLETE, REQUEST },
	{ "block", "block_rq_requeue", ROLE_BLOCK_REQUEUE, REQUEST },
	{ "block", "block_bio_frontmerge", ROLE_BLOCK_PREPEND, REQUEST },
	{ "block", "block_rq_merge", ROLE_BLOCK_APPEND, REQUEST },
	{ "kmem", "kmalloc", ROLE_ALLOCATE, MEMORY },
	{ "kmem", "kmalloc_node", ROLE_ALLOCATE, MEMORY },
	{ "kmem", "kmem_cache_alloc", ROLE_ALLOCATE, MEMORY },
	{ "kmem", "kmem_cache_alloc_node", ROLE_ALLOCATE, MEMORY },
	{ "kmem", "kfree", ROLE_FREE, MEMORY },
	{ "kmem", "kmem_cache_free", ROLE_FREE, MEMORY },
};

static const char *const common_fields[PARTS] = {
	[PART_IRQ_FLAGS] = "common_flags",
	[PART_PREEMPT_COUNT] = "common_preempt_count",
	[PART_MIGRATE_DISABLE] = "common_migrate_disable",
};

bool role_name_fits(const char *name, const char *pattern)
{
	if (name[0] != pattern[0])
		return false;
	return span_ends(span_of(pattern), "_") ? span_starts(span_of(name), pattern) :
						  !strcmp(name, pattern);
}

/* LTTng's name for a kernel event has no system, but may start with one. */
static bool is_lttng_name(const char *name, const struct tracepoint_role *role)
{
	struct span rest = span_of(name);

	if (span_skip(&rest, role->system) && span_skip(&rest, "_") && span_is(rest, role->name))
		return true;
	return strcmp(role->system, "ftrace") != 0 && !strcmp(name, role->name);
}

static const struct tracepoint_role *find_role(const char *system, const char *name)
{
	array_each(role, roles) {
		if (*system ? role_name_fits(name, role->name) && !strcmp(system, role->system) :
			      is_lttng_name(name, role))
			return role;
	}
	return NULL;
}

enum role role_of_tracepoint(const char *system, const char *name)
{
	const struct tracepoint_role *role = find_role(system, name);

	return role ? role->role : ROLE_NONE;
}

void role_bind_fields(struct event_class *class, const char *const names[PARTS])
{
	for (unsigned part = 0; part < PARTS; part++) {
		const struct field *field =
			names[part] ? class_find_field(class, span_of(names[part])) : NULL;
		bool is_name = part == PART_NAME || part == PART_OTHER_NAME ||
			       part == PART_OWN_NAME || part == PART_LABEL;
		/* Kernels have declared their stacks in many ways. */
		bool is_stack = part == PART_KERNEL_STACK || part == PART_USER_STACK;

		if (field && (is_stack || field->kind == (is_name ? FIELD_STRING : FIELD_INTEGER)))
			class->parts[part] = field;
	}
}

void role_bind_parts(struct event_class *class)
{
	const struct tracepoint_role *role = find_role(class->system, class->name);

	role_bind_fields(class, common_fields);
	if (role)
		role_bind_fields(class, role->fields);
}
