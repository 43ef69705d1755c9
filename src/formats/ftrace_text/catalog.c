#include "formats/ftrace_text/catalog.h"

#include <fnmatch.h>

/* The first that matches counts. */
static const struct {
	const char *system, *names;
} systems[] = {
	{ "ftrace", "@(print|bprint|bputs|kernel_stack|user_stack|wakeup|context_switch|line|"
		    "func_repeats|hwlat|osnoise|timerlat|raw_data|branch|blktrace)" },
	{ "sched", "sched_*" },
	{ "raw_syscalls", "sys_@(enter|exit)" },
	{ "syscalls", "sys_@(enter|exit)_*" },
	{ "irq", "@(irq_handler|softirq|tasklet)_*" },
	{ "irq_vectors", "@(@(local_timer|reschedule|call_function?(_single)|irq_work)_"
			 "@(entry|exit)|vector_*)" },
	{ "preemptirq", "@(irq|preempt)_@(enable|disable)" },
	{ "task", "task_@(newtask|rename)" },
	{ "power", "@(cpu_idle*|cpu_frequency*|clock_@(enable|disable|set_rate)|suspend_resume|"
		   "wakeup_source_*|pm_qos_*|dev_pm_qos_*|device_pm_callback_*|pstate_sample)" },
	{ "timer", "@(timer_*|hrtimer_*|itimer_*|tick_stop)" },
	{ "kmem", "@(kmalloc*|kfree|kmem_cache_*|mm_page_*|rss_stat)" },
	{ "vmscan", "mm_@(vmscan|shrink_slab)_*" },
	{ "filemap", "mm_filemap_*" },
	{ "compaction", "mm_compaction_*" },
	{ "pagemap", "mm_lru_*" },
	{ "exceptions", "page_fault_@(user|kernel)" },
	{ "net", "@(net_dev_*|netif_*|napi_gro_*)" },
	{ "skb", "@(kfree_skb|consume_skb|skb_copy_datagram_iovec)" },
	{ "lock", "@(contention_@(begin|end)|lock_@(acquire|acquired|release|contended))" },
	{ "writeback", "@(writeback_*|balance_dirty_pages|global_dirty_state|wbc_writepage)" },
	{ "printk", "console" },
	{ "tlb", "tlb_flush" },
};

/* The events of these systems start with the system's name and '_'. */
static const char *const prefixed_systems[] = {
	"binder",    "block", "btrfs",  "cgroup",   "clk",   "csd",     "dma_fence", "drm",
	"ext4",      "f2fs",  "i2c",    "io_uring", "iomap", "ipi",     "jbd2",      "kvm",
	"mmap_lock", "mmc",   "module", "napi",     "nvme",  "rcu",     "regulator", "rpm",
	"rseq",      "scsi",  "signal", "spi",      "tcp",   "thermal", "workqueue", "xfs",
};

const char *catalog_system(const char *name)
{
	array_each(entry, systems) {
		if (!fnmatch(entry->names, name, FNM_EXTMATCH))
			return entry->system;
	}
	array_each(system, prefixed_systems) {
		struct span rest = span_of(name);

		if (span_skip(&rest, *system) && take_char(&rest, '_'))
			return *system;
	}
	return "";
}

#define WAKEUPS "sched_@(waking|wakeup|wakeup_new)"
#define TASK "comm={comm:s} pid={pid:d}"
#define SHORT_TASK "{comm:s}:{pid:d} [{prio:d}]"
#define PREVIOUS                                                                 \
	"prev_comm={prev_comm:s} prev_pid={prev_pid:d} prev_prio={prev_prio:d} " \
	"prev_state={prev_state:t}"
#define NEXT "next_comm={next_comm:s} next_pid={next_pid:d} next_prio={next_prio:d}"
#define REQUEST "{dev:v} {rwbs:s} {bytes:d} ({cmd:s}) {sector:d} + {nr_sector:d}"
#define COMPLETION "{dev:v} {rwbs:s} ({cmd:s}) {sector:d} + {nr_sector:d}"
#define REQUESTS "block_@(rq_@(issue|insert|merge)|io_@(start|done))"
#define COMPLETIONS "block_rq_@(complete|error|requeue)"

/*
 * Only what "name=value" would get wrong needs a form: names of tasks, which can hold anything,
 * values in other notations, and fields that the text names otherwise than a trace.dat, or not at
 * all.
 */
static const struct {
	const char *names, *template;
	bool is_short;
} templates[] = {
	{ "sched_switch", PREVIOUS " ==> " NEXT },
	{ "sched_switch",
	  "{prev_comm:s}:{prev_pid:d} [{prev_prio:d}] {prev_state:T} ==> "
	  "{next_comm:s}:{next_pid:d} [{next_prio:d}]",
	  true },
	{ "sched_switch", PREVIOUS " " NEXT },
	{ WAKEUPS, TASK " prio={prio:d} target_cpu={target_cpu:d}" },
	{ WAKEUPS, TASK " prio={prio:d} success={success:d} target_cpu={target_cpu:d}" },
	{ WAKEUPS, SHORT_TASK " CPU:{target_cpu:d}", true },
	{ WAKEUPS, SHORT_TASK " success={success:d} CPU:{target_cpu:d}", true },
	{ "sched_stat_runtime", TASK " runtime={runtime:d} [ns]" },
	{ "sched_stat_runtime", TASK " runtime={runtime:d} [ns] vruntime={vruntime:d} [ns]" },
	{ "sched_migrate_task", TASK " prio={prio:d} orig_cpu={orig_cpu:d} dest_cpu={dest_cpu:d}" },
	{ "sched_process_@(exit|free|wait)", TASK " prio={prio:d}" },
	{ "sched_process_fork", "comm={parent_comm:s} pid={parent_pid:d} child_comm={child_comm:s} "
				"child_pid={child_pid:d}" },
	{ "sched_process_exec", "filename={filename:s} pid={pid:d} old_pid={old_pid:d}" },
	{ "task_newtask", "pid={pid:d} comm={comm:s} clone_flags={clone_flags:x} "
			  "oom_score_adj={oom_score_adj:d}" },
	{ "task_rename", "pid={pid:d} oldcomm={oldcomm:s} newcomm={newcomm:s} "
			 "oom_score_adj={oom_score_adj:d}" },
	{ "sys_enter", "NR {id:d} ({arg0:x}, {arg1:x}, {arg2:x}, {arg3:x}, {arg4:x}, {arg5:x})" },
	{ "sys_exit", "NR {id:d} = {ret:d}" },
	{ "sys_exit_*", "{ret:r}" },
	{ "irq_handler_entry", "irq={irq:d} name={name:s}" },
	{ "irq_handler_exit", "irq={irq:d} ret={ret:h}" },
	{ "softirq_*", "vec={vec:d} [action={action:s}]" },
	{ REQUESTS, REQUEST " [{comm:s}]" },
	{ REQUESTS, REQUEST " {ioprio:s} [{comm:s}]" },
	{ COMPLETIONS, COMPLETION " [{error:d}]" },
	{ COMPLETIONS, COMPLETION " {ioprio:s} [{error:d}]" },
	{ "block_@(bio_@(queue|backmerge|frontmerge)|getrq)",
	  "{dev:v} {rwbs:s} {sector:d} + {nr_sector:d} [{comm:s}]" },
	{ "rss_stat", "mm_id={mm_id:d} curr={curr:d} type={type:s} size={size:d}B" },
	{ "rss_stat", "mm_id={mm_id:d} curr={curr:d} member={member:d} size={size:d}B" },
	{ "rss_stat", "member={member:d} size={size:d}B" },
	{ "signal_deliver", "sig={sig:d} errno={errno:d} code={code:d} sa_handler={sa_handler:x} "
			    "sa_flags={sa_flags:x}" },
	{ "clock_@(enable|disable|set_rate)", "{name:s} state={state:d} cpu_id={cpu_id:d}" },
	{ "@(print|bprint|bputs)", "ip={ip:s} buf={buf:s}" },
	{ "@(print|bprint|bputs)", "{ip:s}: {buf:s}" },
};

bool catalog_forms(struct arena *arena, const char *name, const struct form **forms)
{
	*forms = NULL;
	array_each(entry, templates) {
		if (fnmatch(entry->names, name, FNM_EXTMATCH))
			continue;
		struct form *form = form_compile(arena, entry->template);

		if (!form)
			return false;
		form->is_short = entry->is_short;
		*forms = form;
		forms = &form->next;
	}
	return true;
}
