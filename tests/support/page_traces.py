"""Writes the traces of the browser tests: python3 -m tests.support.page_traces FOLDER

viewer/tests/ takes its expected values from what is planted here. Times are in microseconds.
"""

import sys
from pathlib import Path

from .events import EventFormat
from .kernel_events import GRAPH_ENTRY, GRAPH_EXIT, PRINT
from .scheduling import BLOCKED, PREEMPTED, Schedule, at
from .synthetic import Trace

ODD_NAMES = {11: "<b>x</b>", 12: "a b:c,d", 13: "\"&amp;'", 14: "naïve→"}
MARKERS = [
    "",
    "first line\nsecond line",
    "<img src=x onerror=\"document.title='broken'\">",
    "</script><script>document.title='broken'</script>",
    "bell \a and escape \x1b[31m",
]
# Beyond 2^53, where a JavaScript number has lost the last digits.
LATE = 1_700_000_000_123_456_789
LEVEL = EventFormat("demo", "level", ["int value"], '"value=%d", REC->value')
OUTER, INNER, WRITER = 0xFFFFFFFF81000100, 0xFFFFFFFF81000200, 0xFFFFFFFF81000300


def named(names: dict[int, str]) -> Schedule:
    schedule = Schedule(names)
    schedule.trace.comms.update(names)
    schedule.trace.symbols.update(
        {OUTER: "outer", INNER: "inner", WRITER: "tracing_mark_write", WRITER + 256: "end"}
    )
    return schedule


def odd() -> Trace:
    schedule = named(ODD_NAMES)
    for turn, tid in enumerate(ODD_NAMES):
        schedule.switch(1000 * turn, 0, tid)
    for number, text in enumerate([*MARKERS, "B|14|<i>slice</i>"]):
        schedule.add(3100 + 10 * number, 0, PRINT(ip=WRITER, buf=text + "\n"))
    schedule.add(3900, 0, PRINT(ip=WRITER, buf="E|14\n"))
    schedule.switch(4000, 0, 0)
    return schedule.trace


def states() -> Trace:
    """`worker` goes through every state, a millisecond each, and makes two nested calls."""
    schedule = named({21: "worker", 22: "boss", 23: "rival"})
    schedule.switch(0, 0, 21)
    schedule.switch(0, 1, 22)
    schedule.add(100, 0, GRAPH_ENTRY(func=OUTER, depth=0))
    schedule.add(300, 0, GRAPH_ENTRY(func=INNER, depth=1))
    schedule.add(700, 0, GRAPH_EXIT(func=INNER, depth=1, calltime=at(300), rettime=at(700)))
    schedule.add(900, 0, GRAPH_EXIT(func=OUTER, depth=0, calltime=at(100), rettime=at(900)))
    schedule.switch(1000, 0, 0)
    schedule.add(1500, 1, LEVEL(value=10))
    schedule.wakeup(2000, 1, 21)
    schedule.switch(3000, 0, 21)
    schedule.switch(4000, 0, 23, PREEMPTED)
    schedule.add(4500, 1, LEVEL(value=70))
    schedule.switch(5000, 0, 21)
    schedule.switch(6000, 0, 0, BLOCKED)
    schedule.wakeup(7000, 1, 21)
    schedule.switch(7100, 0, 21)
    schedule.switch(8000, 0, 0)
    schedule.switch(8000, 1, 0)
    return schedule.trace


def gaps() -> Trace:
    """CPU 0 loses 17 events from 10 to 30 ms, and nothing is logged from 40 to 140 ms."""
    trace = Trace()
    for millisecond in [*range(41), *range(140, 151)]:
        trace.cpu(1).add(at(1000 * millisecond), LEVEL(value=millisecond))
        if millisecond == 30:
            trace.cpu(0).lose(at(30_000), 17)
        if not 10 < millisecond < 30:
            trace.cpu(0).add(at(1000 * millisecond), LEVEL(value=millisecond))
    return trace


def wide() -> Trace:
    """Thread 1000 + N runs on CPU N for most of the trace."""
    schedule = named({1000 + cpu: f"t{1000 + cpu}" for cpu in range(256)})
    for cpu in range(256):
        schedule.switch(cpu, cpu, 1000 + cpu)
        schedule.switch(5000 + cpu, cpu, 0)
    return schedule.trace


def late() -> Trace:
    trace = Trace()
    for number in range(200):
        trace.cpu(0).add(LATE + number, LEVEL(value=number))
    return trace


def empty() -> Trace:
    return Trace()


if __name__ == "__main__":
    for make in (odd, states, gaps, wide, late, empty):
        make().write(Path(sys.argv[1], f"{make.__name__}.dat"))
