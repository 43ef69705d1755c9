"""Formats of events that Linux itself defines, with the fields and ids of version 6.1."""

from .events import EventFormat

# Bits of common_flags.
IRQS_OFF, NEED_RESCHED, HARDIRQ, SOFTIRQ = 0x01, 0x04, 0x08, 0x10

_EIGHT_FRAMES = '"' + r"\t=> %ps\n" * 8 + '"'
_EIGHT_FRAMES += "".join(f", (void *)REC->caller[{frame}]" for frame in range(8))

FUNCTION = EventFormat(
    "ftrace",
    "function",
    ["unsigned long ip", "unsigned long parent_ip"],
    '" %ps <-- %ps", (void *)REC->ip, (void *)REC->parent_ip',
    id=1,
)
KERNEL_STACK = EventFormat(
    "ftrace", "kernel_stack", ["int size", "unsigned long caller[8]"], _EIGHT_FRAMES, id=4
)
PRINT = EventFormat(
    "ftrace",
    "print",
    ["unsigned long ip", "char buf[]"],
    '"%ps: %s", (void *)REC->ip, REC->buf',
    id=5,
)
BPRINT = EventFormat(
    "ftrace",
    "bprint",
    ["unsigned long ip", "const char * fmt", "u32 buf[]"],
    '"%ps: %s", (void *)REC->ip, REC->fmt',
    id=6,
)
GRAPH_EXIT = EventFormat(
    "ftrace",
    "funcgraph_exit",
    [
        "unsigned long func",
        "int depth",
        "unsigned int overrun",
        "unsigned long long calltime",
        "unsigned long long rettime",
    ],
    '"<-- %ps (%d) (start: %llx  end: %llx) over: %d", (void *)REC->func, REC->depth, '
    "REC->calltime, REC->rettime, REC->depth",
    id=10,
)
GRAPH_ENTRY = EventFormat(
    "ftrace",
    "funcgraph_entry",
    ["unsigned long func", "int depth"],
    '"--> %ps (%d)", (void *)REC->func, REC->depth',
    id=11,
)
USER_STACK = EventFormat(
    "ftrace", "user_stack", ["unsigned int tgid", "unsigned long caller[8]"], _EIGHT_FRAMES, id=12
)
BPUTS = EventFormat(
    "ftrace",
    "bputs",
    ["unsigned long ip", "const char * str"],
    '"%ps: %s", (void *)REC->ip, REC->str',
    id=14,
)
FTRACE_FORMATS = (FUNCTION, KERNEL_STACK, PRINT, BPRINT, GRAPH_EXIT, GRAPH_ENTRY, USER_STACK, BPUTS)

_STATE_LETTERS = ", ".join(f'{{ {1 << bit:#x}, "{c}" }}' for bit, c in enumerate("SDTtXZPI"))

SCHED_SWITCH = EventFormat(
    "sched",
    "sched_switch",
    [
        "char prev_comm[16]",
        "pid_t prev_pid",
        "int prev_prio",
        "long prev_state",
        "char next_comm[16]",
        "pid_t next_pid",
        "int next_prio",
    ],
    '"prev_comm=%s prev_pid=%d prev_prio=%d prev_state=%s%s ==> next_comm=%s next_pid=%d '
    'next_prio=%d", REC->prev_comm, REC->prev_pid, REC->prev_prio, (REC->prev_state & 0xff) ? '
    f'__print_flags(REC->prev_state & 0xff, "|", {_STATE_LETTERS}) : "R", '
    'REC->prev_state & 0x100 ? "+" : "", REC->next_comm, REC->next_pid, REC->next_prio',
)
SCHED_WAKING, SCHED_WAKEUP, SCHED_WAKEUP_NEW = (
    EventFormat(
        "sched",
        name,
        ["char comm[16]", "pid_t pid", "int prio", "int target_cpu"],
        '"comm=%s pid=%d prio=%d target_cpu=%03d", REC->comm, REC->pid, REC->prio, REC->target_cpu',
    )
    for name in ("sched_waking", "sched_wakeup", "sched_wakeup_new")
)
