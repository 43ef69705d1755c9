"""Does one job on a trace, and prints a count of its events, then its CPU and wall seconds.

Usage: python_jobs.py JOB TRACE [THREADS]

The times leave out Python's start and its imports, which a notebook pays once.
"""

import sys
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any


def our_trace() -> Any:
    return sys.modules["tracelathe"].open(sys.argv[2], threads=sys.argv[3])


def bt2_messages() -> Iterator[Any]:
    bt2 = sys.modules["bt2"]
    for message in bt2.TraceCollectionMessageIterator(sys.argv[2]):
        if type(message) is bt2._EventMessageConst:
            yield message


def iterate() -> object:
    """Reads each event's name, and a field of each switch."""
    count = total = 0
    for event in our_trace():
        count += 1
        if event.name == "sched_switch":
            total += event["next_prio"]
    return count, total


def bt2_iterate() -> object:
    count = total = 0
    for message in bt2_messages():
        count += 1
        event = message.event
        if event.name == "sched_switch":
            total += int(event.payload_field["next_prio"])
    return count, total


def rows_of(frames: dict[str, Any]) -> int:
    return sum(len(frame) for name, frame in frames.items() if name != "lost_events")


def to_pandas() -> object:
    return rows_of(our_trace().tables().to_pandas())


def to_polars() -> object:
    return rows_of(our_trace().tables().to_polars())


def bt2_to_pandas() -> object:
    """Takes the time, the CPU and the payload; ours has the task and the contexts too."""
    bt2 = sys.modules["bt2"]

    def plain(field: Any) -> object:
        return int(field) if isinstance(field, bt2._IntegerFieldConst) else str(field)

    rows = defaultdict(list)
    for message in bt2_messages():
        event = message.event
        row = {name: plain(field) for name, field in event.payload_field.items()}
        row["ts_ns"] = message.default_clock_snapshot.ns_from_origin
        row["cpu"] = int(event.packet.context_field["cpu_id"])
        rows[event.name].append(row)
    return rows_of({name: sys.modules["pandas"].DataFrame(own) for name, own in rows.items()})


JOBS: dict[Callable[[], object], tuple[str, ...]] = {
    iterate: ("tracelathe",),
    to_pandas: ("tracelathe", "tracelathe._frames"),
    to_polars: ("tracelathe", "polars"),
    bt2_iterate: ("bt2",),
    bt2_to_pandas: ("bt2", "pandas"),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    job = next(job for job in JOBS if job.__name__ == sys.argv[1])
    for module in JOBS[job]:
        import_module(module)
    cpu, wall = time.process_time(), time.perf_counter()
    print(job())
    print(time.process_time() - cpu, time.perf_counter() - wall)
