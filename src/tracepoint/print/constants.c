#include "tracepoint/print/constants.h"

/* The members of an enum, which count up from `first`. A dash stands for a gap. */
struct constants {
	const char *prefix;
	const char *names;
	unsigned first;
	bool are_bits; /* the count gives the place of a bit */
};

static const struct constants everywhere[] = {
	{ "", "NULL" },
	{ "", "false true" },
	{ "", "HI_SOFTIRQ TIMER_SOFTIRQ NET_TX_SOFTIRQ NET_RX_SOFTIRQ BLOCK_SOFTIRQ "
	      "IRQ_POLL_SOFTIRQ TASKLET_SOFTIRQ SCHED_SOFTIRQ HRTIMER_SOFTIRQ RCU_SOFTIRQ" },
	{ "", "BLOCK_IOPOLL_SOFTIRQ", 5 },
	{ "HRTIMER_", "NORESTART RESTART" },
	/* Formats shift by these. trace-cmd takes each for 0, and so can name only bit 0. */
	{ "VMSCAN_THROTTLE_", "WRITEBACK ISOLATED NOPROGRESS CONGESTED" },
	{ "RPC_TASK_", "RUNNING QUEUED ACTIVE NEED_XMIT NEED_RECV" },
	{ "ES_", "WRITTEN_B UNWRITTEN_B DELAYED_B HOLE_B REFERENCED_B" },
	{ 0 },
};

/* trace-cmd prints the number where a table has one of these, and scripts match that. */
static const struct constants not_in_tables[] = {
	{ "HRTIMER_MODE_", "ABS REL ABS_PINNED REL_PINNED ABS_SOFT REL_SOFT ABS_PINNED_SOFT "
			   "REL_PINNED_SOFT ABS_HARD REL_HARD ABS_PINNED_HARD REL_PINNED_HARD" },
	{ "IOPRIO_CLASS_", "NONE RT BE IDLE - - - INVALID" },
	{ "IPPROTO_", "TCP", 6 },
	{ "IPPROTO_", "UDP", 17 },
	{ "TCP_", "- ESTABLISHED SYN_SENT SYN_RECV FIN_WAIT1 FIN_WAIT2 TIME_WAIT CLOSE CLOSE_WAIT "
		  "LAST_ACK LISTEN CLOSING NEW_SYN_RECV" },
	{ "FAULT_FLAG_",
	  "WRITE MKWRITE ALLOW_RETRY RETRY_NOWAIT KILLABLE TRIED USER REMOTE "
	  "INSTRUCTION INTERRUPTIBLE",
	  .are_bits = true },
	{ "VM_FAULT_",
	  "OOM SIGBUS MAJOR WRITE HWPOISON HWPOISON_LARGE SIGSEGV - NOPAGE LOCKED "
	  "RETRY FALLBACK DONE_COW NEEDDSYNC COMPLETED",
	  .are_bits = true },
	{ "SCSI_PROT_",
	  "NORMAL READ_INSERT WRITE_STRIP READ_STRIP WRITE_INSERT READ_PASS WRITE_PASS" },
	{ "DID_",
	  "OK NO_CONNECT BUS_BUSY TIME_OUT BAD_TARGET ABORT PARITY ERROR RESET BAD_INTR "
	  "PASSTHROUGH SOFT_ERROR IMM_RETRY REQUEUE TRANSPORT_DISRUPTED TRANSPORT_FAILFAST" },
	{ "SAM_STAT_", "GOOD - CHECK_CONDITION - CONDITION_MET - - - BUSY" },
	{ "SAM_STAT_", "INTERMEDIATE - - - INTERMEDIATE_CONDITION_MET - - - RESERVATION_CONFLICT",
	  0x10 },
	{ "SAM_STAT_", "COMMAND_TERMINATED - - - - - TASK_SET_FULL", 0x22 },
	{ "SAM_STAT_", "ACA_ACTIVE", 0x30 },
	{ "SAM_STAT_", "TASK_ABORTED", 0x40 },
	{ "NL80211_BAND_", "2GHZ 5GHZ 60GHZ 6GHZ" },
	{ "PIPE_", "A B C D" },
	{ "SND_SOC_DAPM_DIR_", "IN OUT" },
	{ "PARAVIRT_LAZY_", "NONE MMU CPU" },
	{ "XEN_LAZY_", "NONE MMU CPU" },
	{ "XEN_MC_FL_", "NONE BATCH ARGS CALLBACK" },
	{ "XEN_MC_XE_", "OK BAD_OP NO_SPACE" },
	{ 0 },
};

static bool find(const struct constants *table, struct span name, uint64_t *value)
{
	for (; table->prefix; table++) {
		struct span member = name;

		if (!span_skip(&member, table->prefix))
			continue;
		struct span names = span_of(table->names);

		for (unsigned count = table->first; names.size; count++) {
			if (span_equal(span_split(&names, ' '), member)) {
				*value = table->are_bits ? 1u << count : count;
				return true;
			}
		}
	}
	return false;
}

bool kernel_constant(struct span name, bool in_trace_cmd_table, uint64_t *value)
{
	return find(everywhere, name, value) ||
	       (!in_trace_cmd_table && find(not_in_tables, name, value));
}
