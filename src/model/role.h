/* What an event means, whatever its tracer calls it. */
#pragma once

#include <stdbool.h>

enum role {
	ROLE_NONE,
	ROLE_LOSS,       /* the tracer dropped events here: COUNT, 0 if it does not know how many */
	ROLE_UNREADABLE, /* a record that no format explains */
	ROLE_SWITCH, /* from OTHER_TID, OTHER_NAME to TID, NAME; STATE, PRIORITY, OTHER_PRIORITY */
	ROLE_WAKING, /* TID, NAME; in the waker */
	ROLE_WAKEUP, /* TID, NAME */
	ROLE_WAKEUP_NEW,    /* TID, NAME */
	ROLE_MIGRATE,       /* TID moves from OTHER_CPU to CPU */
	ROLE_CPU_IDLE,      /* CPU enters the idle STATE, or with -1 leaves it */
	ROLE_CPU_FREQUENCY, /* CPU runs at STATE kHz */
	ROLE_TIMER_ENTRY,   /* a timer's function at ADDRESS runs */
	ROLE_TIMER_EXIT,
	ROLE_FORK,            /* OTHER_TID, OTHER_NAME makes TID, NAME */
	ROLE_RENAME,          /* TID, or the running task, is called NAME from now on */
	ROLE_EXEC,            /* TID runs the file NAME */
	ROLE_TASK_STATE,      /* TID is called NAME, and belongs to PID */
	ROLE_EXIT,            /* TID of PID ends */
	ROLE_MAP,             /* into the running process or the kernel; the format says what */
	ROLE_SAMPLE,          /* of a counter or a clock */
	ROLE_CALL,            /* ADDRESS was called from CALLER */
	ROLE_CALL_ENTRY,      /* ADDRESS, DEPTH */
	ROLE_CALL_EXIT,       /* ADDRESS, DEPTH, START, END, and perhaps RESULT */
	ROLE_USER_CALL_ENTRY, /* ADDRESS, in the running process */
	ROLE_USER_CALL_EXIT,  /* perhaps ADDRESS */
	ROLE_STACK,           /* belongs to the event before it in its stream */
	ROLE_IRQ_ENTRY,       /* NUMBER, LABEL */
	ROLE_IRQ_EXIT,        /* NUMBER */
	ROLE_SOFTIRQ_RAISE,   /* NUMBER */
	ROLE_SOFTIRQ_ENTRY,   /* NUMBER */
	ROLE_SOFTIRQ_EXIT,    /* NUMBER */
	ROLE_SYSCALL_ENTRY,   /* NUMBER, or else the event's name ends in the call's */
	ROLE_SYSCALL_EXIT,    /* the same, and RESULT */
	ROLE_BLOCK_INSERT,    /* COUNT sectors from SECTOR of DEVICE join its queue */
	ROLE_BLOCK_ISSUE,     /* the same go to the device */
	ROLE_BLOCK_COMPLETE,  /* the same, and RESULT */
	ROLE_BLOCK_REQUEUE,   /* the same go back to the queue */
	ROLE_BLOCK_PREPEND,   /* the same join the queued request that starts at their end */
	ROLE_BLOCK_APPEND,    /* the same join the one that ends at their start */
	ROLE_BLOCK_STEP,      /* may be any of those six: see tracepoint/block_step.h */
	ROLE_ALLOCATE, /* CALLER (in a text, LABEL) asks for REQUESTED, gets COUNT at ADDRESS */
	ROLE_FREE,     /* CALLER gives back ADDRESS */
	ROLE_MARKER,   /* a program wrote LABEL, or what output/printk.h prints */
};

/* The parts that a role's fields play. */
enum part {
	PART_TID,
	PART_NAME,
	PART_OTHER_TID,
	PART_OTHER_NAME,
	PART_PID, /* the process of PART_TID */
	PART_OTHER_PID,
	PART_STATE,
	PART_PRIORITY,
	PART_OTHER_PRIORITY,
	PART_CPU,
	PART_OTHER_CPU,
	PART_OWN_NAME,        /* in any role: that of the task that the event ran in */
	PART_ALREADY_RUNNING, /* a fork that the recorder made up for a task that it found */
	PART_ADDRESS,
	PART_CALLER,
	PART_KERNEL_STACK, /* in any role: arrays of addresses, innermost first */
	PART_USER_STACK,
	PART_DEPTH,
	PART_START,
	PART_END,
	PART_RESULT,
	PART_COUNT,
	PART_NUMBER,
	PART_LABEL,
	PART_DEVICE,
	PART_SECTOR,
	PART_REQUESTED,
	/* Any event of the kernel's tracer may have these. */
	PART_IRQ_FLAGS,
	PART_PREEMPT_COUNT,
	PART_MIGRATE_DISABLE, /* only where it is not the high half of PART_PREEMPT_COUNT */
	PARTS,
};

/* The bits of PART_IRQ_FLAGS. */
enum irq_flag {
	IRQ_FLAG_IRQS_OFF = 0x01,
	IRQ_FLAG_LAZY_RESCHED = 0x02, /* before Linux 6.13: the machine cannot tell IRQS_OFF */
	IRQ_FLAG_NEED_RESCHED = 0x04,
	IRQ_FLAG_HARDIRQ = 0x08,
	IRQ_FLAG_SOFTIRQ = 0x10,
	IRQ_FLAG_PREEMPT_RESCHED = 0x20,
	IRQ_FLAG_NMI = 0x40,
	IRQ_FLAG_BH_OFF = 0x80,
};

static inline bool role_wakes(enum role role)
{
	return role == ROLE_WAKING || role == ROLE_WAKEUP || role == ROLE_WAKEUP_NEW;
}
