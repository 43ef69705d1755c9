"""Traces whose content the tests know."""

from pathlib import Path
from typing import Any

from tests.support.events import EventFormat
from tests.support.programs import ROOT
from tests.support.synthetic import SECOND, Trace

HOG = ROOT / "examples/hog.dat"
HOSTILE = "<b>\x1b[2J$x$"
TICK = EventFormat(
    "demo",
    "tick",
    ["int n", "u64 big", "__data_loc char[] why", "short pair[2]"],
    '"%d", REC->n',
)
TOCK = EventFormat("demo", "tock", ["int n"], '"%d", REC->n')
# The fields and values of one event on two kernels, and the columns that they share.
DRIFTING_KERNELS: list[tuple[list[str], dict[str, Any]]] = [
    (
        ["short wide", "int sign", "long huge", "int gone", "int text", "u8 list[2]"],
        {"wide": -1, "sign": -1, "huge": -1, "gone": 4, "text": 12, "list": [255, 0]},
    ),
    (
        ["long wide", "u32 sign", "u64 huge", "u64 added", "char text[4]", "short list[2]"],
        {"wide": 2**40, "sign": 2**32 - 1, "huge": 2**64 - 1, "added": 2**64 - 2}
        | {"text": "ab", "list": [-1, 1]},
    ),
]
DRIFTED_COLUMNS: dict[str, list[Any]] = {
    "wide": [-1, 2**40],
    "sign": [-1, 2**32 - 1],
    "huge": [-1, None],
    "huge_2": [None, 2**64 - 1],
    "gone": [4, None],
    "added": [None, 2**64 - 2],
    "text": [12, None],
    "text_2": [None, "ab"],
    "list": [[255, 0], [-1, 1]],
}


def ticks(path: Path, count: int = 6, lost: int = 0) -> Path:
    """Tick N is on CPU N % 2, N microseconds after the first second. A tock comes last."""
    trace = Trace(comms={7: "worker", 8: HOSTILE})
    for n in range(count):
        cpu, time = trace.cpu(n % 2), SECOND + 1000 * n
        if lost and n == 4:
            cpu.lose(time, lost)
        cpu.add(time, TICK(n=-n, big=2**64 - 1 - n, why=f"é{n}", pair=[n, -n]), pid=7 + n % 2)
    trace.cpu(0).add(2 * SECOND, TOCK(n=1), pid=7)
    return trace.write(path)


def tick_fields(n: int) -> dict[str, object]:
    return {"n": -n, "big": 2**64 - 1 - n, "why": f"é{n}", "pair": [n, -n]}


def damaged(path: Path) -> Path:
    """Of 2000 ticks, the last are cut off."""
    trace = Trace(version=6)
    for n in range(2000):
        trace.cpu(0).add(SECOND + n, TICK(n=-n))
    path.write_bytes(trace.write(path).read_bytes()[:-5000])
    return path
