"""Each command and output, on each format, through each interface, on a tiny and a large input."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from .figures import Figure, Inputs
from .inputs import (
    WRAPPER,
    Derivation,
    count_events,
    ctf2_copy,
    derived,
    moment,
    saved_report,
    zstd_copy,
)
from .measure import Times, interleaved, run_once
from .work import INTERFACES, WORK, Work

TRACE_CMD = ("trace-cmd", "report", "-i")
PERF = ("perf", "script", "--force", "-i")
BABELTRACE = ("babeltrace2",)
# The heading, the standard trace, what is made of it, and the tool that prints it.
FORMATS: tuple[tuple[str, str, Derivation | None, tuple[str, ...]], ...] = (
    ("dat", "mixed.dat", None, TRACE_CMD),
    ("zstd", "mixed.dat", zstd_copy, TRACE_CMD),
    ("graph", "graph.dat", None, TRACE_CMD),
    ("text", "mixed.dat", saved_report, ()),
    ("perf", "tracepoints.perf", None, PERF),
    ("stacks", "stacks.perf", None, PERF),
    ("ctf", "lttng-kernel", None, BABELTRACE),
    ("ctf2", "lttng-kernel", ctf2_copy, BABELTRACE),
)
RANKED = 20
TARGET = 2


@dataclass(frozen=True)
class Column:
    heading: str
    trace: Path
    events: int
    peer: float | None  # the wall time of printing it with its own tool


@dataclass(frozen=True)
class Cell:
    title: str
    column: Column
    times: Times

    @property
    def nanoseconds(self) -> float:
        return self.times.cpu * 1e9 / self.column.events


def columns(inputs: Inputs, *, tiny: bool) -> Iterator[Column]:
    (wrapper,) = interleaved([[*WRAPPER, "true"]], 9)
    for heading, name, derive, peer in FORMATS:
        for trace in inputs.like(name):
            trace = derived(trace, moment) if tiny else trace
            trace = derived(trace, derive) if derive else trace
            events = count_events(trace)
            printing = run_once([*WRAPPER, *peer, str(trace)]).less(wrapper) if peer else None
            yield Column(heading, trace, events, printing.wall if printing else None)


def grid(
    interface: str, across: list[Column], figure: Callable[[Cell], float], cells: list[Cell]
) -> Iterator[str]:
    rows: dict[Work, list[str]] = {work: [] for work in WORK}
    for column in across:
        with INTERFACES[interface](column.trace) as timer:
            for work, row in rows.items():
                if times := work(timer):
                    cells.append(Cell(f"{work}, {column.heading}, {interface}", column, times))
                row.append(f"{figure(cells[-1]):.0f}" if times else "")
    filled = ((str(work), row) for work, row in rows.items() if any(row))
    for title, row in ((interface, [column.heading for column in across]), *filled):
        yield f"{title:32}" + "".join(f"{text:>8}" for text in row)
    yield ""


def by_ratio(cells: list[Cell]) -> Iterator[Figure]:
    """Few of these jobs have a peer; a user of those tools would begin by printing the trace."""
    yield from sorted(
        (
            Figure(cell.title, cell.times.wall, "wall s", cell.column.peer, TARGET)
            for cell in cells
            if cell.column.peer
        ),
        key=lambda figure: (figure.theirs or 0) / figure.ours,
    )[:RANKED]


def matrix(inputs: Inputs) -> Iterator[Figure | str]:
    tiny: list[Cell] = []
    large: list[Cell] = []
    for cells, unit, figure in (
        (tiny, "Tiny inputs, in wall milliseconds", lambda cell: cell.times.wall * 1000),
        (large, "Large inputs, in CPU nanoseconds an event", lambda cell: cell.nanoseconds),
    ):
        across = list(columns(inputs, tiny=cells is tiny))
        yield f"{unit}. Events: " + ", ".join(f"{c.heading} {c.events:,}" for c in across)
        for interface in INTERFACES:
            yield from grid(interface, across, figure, cells)
    yield "The dearest events"
    for cell in sorted(large, key=lambda cell: -cell.nanoseconds)[:RANKED]:
        yield Figure(cell.title, cell.nanoseconds, "CPU ns")
    for size, cells in (("large", large), ("tiny", tiny)):
        yield f"\nThe slowest on {size} inputs, beside printing with the trace's own tool"
        yield from by_ratio(cells)
