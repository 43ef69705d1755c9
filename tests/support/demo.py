"""Small ready-made traces, and shorthands for reading what tracelathe makes of them."""

import json
import random
from pathlib import Path
from typing import Any

from .events import Event, EventFormat
from .options import Sample, time_shift
from .programs import tracelathe
from .synthetic import SECOND, Trace
from .text import Entry, entries

TICK = EventFormat("demo", "tick", ["int n"], '"n=%d", REC->n')
NOTE = EventFormat(
    "demo", "note", ["int n", "__data_loc char[] text"], '"n=%d %s", REC->n, __get_str(text)'
)


def report(*args: object) -> list[Entry]:
    """The events that a successful `report` prints, with times to the nanosecond."""
    return entries(tracelathe("report", "-t", *args).out)


def info(*args: object) -> Any:
    return json.loads(tracelathe("info", "--format", "json", *args).out)


def numbers(printed: list[Entry]) -> list[int]:
    """The `n` of each TICK or NOTE."""
    return [int(entry.body.split()[0].removeprefix("n=")) for entry in printed]


def bodies(path: Path, events: list[Event], *args: object, **settings: Any) -> list[str]:
    """What `report` prints after each event's name. `settings` are those of Trace."""
    trace = Trace(**settings)
    for index, event in enumerate(events):
        trace.cpu(0).add(SECOND + index, event)
    return [entry.body for entry in report(trace.write(path), *args)]


def ticks(times: list[int], **settings: Any) -> Trace:
    """One CPU with a TICK at each time, numbered from 0."""
    trace = Trace(**settings)
    for n, time in enumerate(times):
        trace.cpu(0).add(time, TICK(n=n))
    return trace


def stepping_back() -> Trace:
    """A guest whose clock is set back between its first event and its second."""
    samples = [Sample(0, 5 * SECOND), Sample(2 * SECOND, 0), Sample(9 * SECOND, 0)]
    trace = ticks([SECOND, 3 * SECOND, 4 * SECOND])
    trace.options.append(time_shift(trace.abi, 1, [samples], interpolate=False))
    return trace


def busy(count: int, cpus: int = 3, seed: int = 0, **settings: Any) -> tuple[Trace, list[int]]:
    """NOTEs of many sizes on random CPUs, numbered in time order; also returns their times."""
    trace, rng, times = Trace(**settings), random.Random(seed), [10 * SECOND]
    for n in range(count):
        times.append(times[-1] + rng.choice([1, 700, 30_000, 2_000_000]))
        trace.cpu(rng.randrange(cpus)).add(times[-1], NOTE(n=n, text="x" * rng.randrange(150)))
    return trace, times[1:]


def seconds(ns: int) -> str:
    return f"{ns // SECOND}.{ns % SECOND:09d}"
