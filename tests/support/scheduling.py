"""Made-up schedules, and an independent account of the threads in a reference tool's text."""

import json
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from .kernel_events import HARDIRQ, IRQS_OFF, SCHED_SWITCH, SCHED_WAKEUP, SCHED_WAKING
from .programs import tracelathe
from .synthetic import MICROSECOND, SECOND, Trace

RUNNABLE, ASLEEP, BLOCKED, DEAD, PREEMPTED = 0, 1, 2, 0x10, 0x100
IN_TASK, IN_IRQ = IRQS_OFF, IRQS_OFF | HARDIRQ


def tables(*args: object) -> Any:
    return json.loads(tracelathe(*args, "--format", "json").out)


def columns(rows: list[dict[str, Any]], *names: str) -> list[tuple[Any, ...]]:
    return [tuple(row[name] for name in names) for row in rows]


def at(microseconds: int) -> int:
    return SECOND + microseconds * MICROSECOND


class Schedule:
    """Times are microseconds after the first second. Thread N is called tN unless `names` says."""

    def __init__(self, names: dict[int, str] | None = None) -> None:
        self.trace = Trace()
        self.names = names or {}
        self.current: dict[int, int] = defaultdict(int)

    def name(self, tid: int) -> str:
        return self.names.get(tid, f"t{tid}")

    def add(self, time: int, cpu: int, event: Any, flags: int = IN_TASK) -> None:
        self.trace.cpu(cpu).add(at(time), event, pid=self.current[cpu], flags=flags)

    def switch(self, time: int, cpu: int, to: int, state: int = ASLEEP) -> None:
        previous = self.current[cpu]
        event = SCHED_SWITCH(
            prev_comm=self.name(previous),
            prev_pid=previous,
            prev_prio=120,
            prev_state=state if previous else RUNNABLE,
            next_comm=self.name(to),
            next_pid=to,
            next_prio=120,
        )
        self.add(time, cpu, event)
        self.current[cpu] = to

    def wakeup(self, time: int, cpu: int, tid: int, flags: int = IN_TASK) -> None:
        self.add(time, cpu, SCHED_WAKEUP(comm=self.name(tid), pid=tid), flags)

    def waking(self, time: int, cpu: int, tid: int, flags: int = IN_TASK) -> None:
        self.add(time, cpu, SCHED_WAKING(comm=self.name(tid), pid=tid), flags)


_LINE = re.compile(r"\[(\d+)\].*? (\d+)\.(\d{9}): +(?:sched:)?sched_(switch|wak\w+): +(.*)")
_SWITCH = re.compile(r"prev_pid=(\d+) .*prev_state=(\S+) .*next_pid=(\d+)")
_SHORT_SWITCH = re.compile(r":(\d+) \[\d+\] (\S+) ==> .*:(\d+) \[")
_WOKEN = re.compile(r"(?: pid=|:)(\d+) (?:prio|\[)")


@dataclass
class Account:
    """Lists of (begin, duration) by thread. Only what two events bound is counted."""

    woken: dict[int, list[tuple[int, int]]] = field(default_factory=lambda: defaultdict(list))
    preempted: dict[int, list[tuple[int, int]]] = field(default_factory=lambda: defaultdict(list))
    spent: dict[str, Counter[int]] = field(default_factory=lambda: defaultdict(Counter))
    switches: Counter[int] = field(default_factory=Counter)
    migrations: Counter[int] = field(default_factory=Counter)
    born: set[int] = field(default_factory=set)
    dead: set[int] = field(default_factory=set)


def account(text: str) -> Account:
    """`text` has times to the nanosecond, and no losses."""
    found = Account()
    starts = {"wakeup" if "sched_wakeup:" in text else "waking", "wakeup_new"}
    states: dict[int, tuple[str, int]] = {}
    last_cpus: dict[int, str] = {}

    def enter(tid: int, state: str, now: int) -> None:
        old, since = states.get(tid, ("", now))
        found.spent[old][tid] += now - since
        if state == "running" and tid and old in ("woken", "preempted"):
            getattr(found, old)[tid].append((since, now - since))
        states[tid] = state, now

    for cpu, seconds, nanoseconds, name, body in _LINE.findall(text):
        now = int(seconds + nanoseconds)
        if name == "switch":
            out, letters, into = (_SWITCH.findall(body) or _SHORT_SWITCH.findall(body))[0]
            state = {"R": "preempted", "D": "io", "X": "dead", "Z": "dead"}.get(letters[0])
            enter(int(out), state or "sleeping", now)
            enter(int(into), "running", now)
            found.switches[int(out)] += 1
            found.migrations[int(into)] += last_cpus.get(int(into), cpu) != cpu
            found.dead.update([int(out)] if state == "dead" else [])
            last_cpus[int(out)] = cpu
        elif name in starts:
            tid = int(_WOKEN.findall(body)[0])
            found.born.update([tid] if name == "wakeup_new" else [])
            if states.get(tid, ("",))[0] not in ("running", "woken", "preempted"):
                enter(tid, "woken", now)
    return found
