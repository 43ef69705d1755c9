"""What is left of a known offset and drift between a host's clock and its guest's.

Both ends run under one emulated kernel and talk over vsock, so the true relation can be read off.
"""

import statistics
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from tests.support.agents import play

from .figures import Figure, Inputs

# trace-cmd samples only the start and the end unless it is told otherwise.
SCENE = "drift,{0},{0},vsock,--tsync-interval,1000#{1}"
SUMMARIES: dict[str, Callable[[list[float]], float]] = {"median": statistics.median, "worst": max}


def clock_sync(inputs: Inputs) -> Iterator[Figure]:
    runs = range(inputs.repetitions)
    errors: dict[str, list[float]] = {"ours": [], "stock": []}
    with tempfile.TemporaryDirectory() as folder:
        names = {SCENE.format(program, run): program for run in runs for program in errors}
        for name, scene in play(Path(folder), names).items():
            errors[names[name]] += [error / 1000 for error in scene.sync_errors()]
    for title, summary in SUMMARIES.items():
        ours, theirs = (summary(found) for found in errors.values())
        yield Figure(f"clock sync by round trips, {title} error", ours, "us", theirs)
