"""record beside trace-cmd's, in one guest. The benchmark never traces the machine that runs it."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from tests.support.guest import RUNNER
from tests.support.markers import build_markers

from .figures import Figure, Inputs
from .measure import output_of

LOAD = Path(__file__).with_name("record_load")
MOST_REPETITIONS = 3
# trace-cmd compresses unless it is told not to, and the targets are for its default.
PEERS = {"trace-cmd": "", "trace-cmd --compression none": ", neither compressing"}
# The load, what is measured, its title, its unit and the target.
FIGURES = (
    ("steady", "cpu", "record 20,000 events a second", "CPU s", 2),
    ("steady", "ending", "record: workload's end to file", "wall s", 3),
    ("symbols", "cpu", "record the same with symbols", "CPU s", 2),
    ("symbols", "ending", "record with symbols: end to file", "wall s", 3),
    ("flood", "lost", "record a flood with -b 256", "lost", 1),
)


def measure(repetitions: int) -> dict[tuple[str, str, str], list[float]]:
    """By load, recorder and what is measured."""
    with tempfile.TemporaryDirectory() as folder:
        build_markers(Path(folder))
        printed = output_of(str(RUNNER), folder, str(LOAD), str(repetitions))
    found = defaultdict(list)
    for line in printed.splitlines():
        load, recorder, numbers = line.split(",")
        _, workload_cpu, workload_end, user, system, end, lost = map(float, numbers.split())
        found[load, recorder, "cpu"].append(user + system - workload_cpu)
        found[load, recorder, "ending"].append(end - workload_end)
        found[load, recorder, "lost"].append(lost)
    return found


def recording(inputs: Inputs) -> Iterator[Figure]:
    if inputs.given:
        return
    found = measure(min(inputs.repetitions, MOST_REPETITIONS))
    for load, measured, title, unit, target in FIGURES:
        ours = median(found[load, "tracelathe", measured])
        for peer, remark in PEERS.items():
            theirs = median(found[load, peer, measured])
            yield Figure(title + remark, ours, unit, theirs, None if remark else target)
