"""Works out interrupts, system calls and block requests from the reference tools' text."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from .programs import tracelathe
from .text import entries

Row = dict[str, Any]
UNKNOWN_TO_LTTNG = {158: "arch_prctl", 318: "getrandom", 334: "rseq"}
SOFTIRQS = (
    "HI",
    "TIMER",
    "NET_TX",
    "NET_RX",
    "BLOCK",
    "IRQ_POLL",
    "TASKLET",
    "SCHED",
    "HRTIMER",
    "RCU",
)


@dataclass(frozen=True)
class Line:
    ns: int
    cpu: int
    tid: int
    name: str
    body: str

    def number(self, field: str) -> int:
        found = re.search(rf"\b{field} ?= ?(-?\w+)", self.body)
        assert found, self
        return int(found[1], 0)


def tables(*args: object) -> dict[str, list[Row]]:
    found: dict[str, list[Row]] = json.loads(tracelathe(*args, "--format", "json").out)
    return found


def query(trace: object, sql: str, *args: object) -> list[tuple[Any, ...]]:
    return [tuple(row.values()) for row in tables("sql", trace, sql, *args)["result"]]


def ftrace_lines(text: str) -> list[Line]:
    return [Line(e.ns, e.cpu, e.tid, e.name, e.body) for e in entries(text)]


def perf_lines(text: str) -> list[Line]:
    """Of perf script --ns."""
    pattern = r"(\d+) \[(\d+)\] +(\d+)\.(\d{9}): +\w+:(\w+): (.*)"
    return [
        Line(int(s + ns), int(cpu), int(tid), name, body)
        for tid, cpu, s, ns, name, body in re.findall(pattern, text)
    ]


def lttng_lines(text: str) -> list[Line]:
    """Of babeltrace2 --clock-seconds, with the context tid."""
    pattern = r"\[(\d+)\.(\d+)\] \S+ \S+ (\w+): { cpu_id = (\d+) }, {.*?tid = (\d+).*? }, (.*)"
    return [
        Line(int(s + ns), int(cpu), int(tid), name, body)
        for s, ns, name, cpu, tid, body in re.findall(pattern, text)
    ]


def pair(
    lines: Iterable[Line], start: str, stop: str, key: Callable[[Line], Hashable]
) -> Iterator[tuple[Line, Line]]:
    """`start` and `stop` are patterns of names."""
    waiting: dict[Hashable, Line] = {}
    for line in lines:
        if re.fullmatch(start, line.name):
            waiting[key(line)] = line
        elif re.fullmatch(stop, line.name) and key(line) in waiting:
            yield waiting.pop(key(line)), line


def interrupts(lines: list[Line]) -> dict[Hashable, list[int]]:
    """Durations by kind and number."""
    found: dict[Hashable, list[int]] = defaultdict(list)
    for kind, event, field in (("irq", "irq_handler", "irq"), ("softirq", "(irq_)?softirq", "vec")):

        def key(line: Line, field: str = field) -> Hashable:
            return line.cpu, line.number(field)

        for entry, leave in pair(lines, f"{event}_entry", f"{event}_exit", key):
            found[kind, entry.number(field)].append(leave.ns - entry.ns)
    return found


def _call(line: Line) -> str:
    """LTTng tells the calls that it does not know by their numbers, which are x86-64's here."""
    name = line.name.split("_", 2)[2]
    return UNKNOWN_TO_LTTNG.get(line.number("id"), name) if name == "unknown" else name


def named_calls(lines: list[Line]) -> dict[Hashable, list[tuple[int, bool]]]:
    """By name: each call's duration, and whether it failed."""
    found: dict[Hashable, list[tuple[int, bool]]] = defaultdict(list)
    for entry, leave in pair(
        lines, "sys(_enter|call_entry)_.*", "sys(call)?_exit_.*", lambda e: e.tid
    ):
        result = int(leave.body, 16) if leave.body.startswith("0x") else leave.number("ret")
        if _call(entry) == _call(leave):
            found[_call(entry)].append((leave.ns - entry.ns, result % 2**64 > 2**64 - 4096))
    return found


def _extent(line: Line) -> tuple[int, int]:
    if "nr_sector" in line.body:
        sector, count = line.number("sector"), line.number("nr_sector")
    else:
        found = re.search(r"(\d+) \+ (\d+)", line.body)
        sector, count = (int(found[1]), int(found[2])) if found else (0, 0)
    return sector, count


def requests(lines: list[Line]) -> list[tuple[int, int, int, int]]:
    """The start, duration, sector and bytes of each block request with data."""
    steps = {"D": "block_rq_issue", "C": "block_rq_complete"}
    lines = [
        Line(e.ns, e.cpu, e.tid, steps.get(e.body.split()[1], ""), e.body)
        if e.name == "blktrace"
        else e
        for e in lines
    ]
    return [
        (issue.ns, done.ns - issue.ns, _extent(issue)[0], _extent(issue)[1] * 512)
        for issue, done in pair(lines, steps["D"], steps["C"], _extent)
        if _extent(issue)[1]
    ]


def summed(durations: list[int]) -> tuple[int, int, int, int]:
    """As `sums_of` gives them."""
    return (
        len(durations),
        sum(durations),
        sorted(durations)[(len(durations) - 1) // 2],
        max(durations),
    )


def sums_of(row: Row) -> tuple[int, int, int, int]:
    return row["count"], row["total_ns"], row["p50_ns"], row["max_ns"]


def check_interrupts(trace: object, lines: list[Line]) -> None:
    rows = [row for row in tables("irq", trace)["irqs"] if row["kind"] != "vector"]
    expected = {key: summed(durations) for key, durations in interrupts(lines).items()}
    assert expected
    assert {(row["kind"], row["number"]): sums_of(row) for row in rows} == expected
    assert all(row["name"] == SOFTIRQS[row["number"]] for row in rows if row["kind"] == "softirq")


def check_named_calls(trace: object, lines: list[Line]) -> None:
    expected = {
        name: (summed([ns for ns, _ in calls]), sum(failed for _, failed in calls))
        for name, calls in named_calls(lines).items()
    }
    rows = tables("syscalls", trace)["syscalls"]
    assert expected
    assert {row["name"]: (sums_of(row), row["errors"]) for row in rows} == expected


def check_requests(trace: object, lines: list[Line]) -> None:
    expected = requests(lines)
    sql = "SELECT start_ns, duration_ns, sector, bytes FROM block_requests WHERE bytes"
    assert expected
    assert query(trace, sql) == expected
    rows = [row for row in tables("block", trace)["devices"] if row["bytes"]]
    assert sum(row["bytes"] for row in rows) == sum(size for *_, size in expected)
