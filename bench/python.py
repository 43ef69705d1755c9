"""The Python package beside python3-bt2 and trace-cmd, through bench/programs/python_jobs.py."""

import os
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from statistics import median

from tests.support.library import BUILD
from tests.support.programs import ROOT

from .figures import Figure, Inputs
from .inputs import WRAPPER
from .measure import Times, interleaved, output_of

JOBS = "python_jobs.py"
# Our job, that of python3-bt2, and the target.
BESIDE_BT2 = (("iterate", "bt2_iterate", 10), ("to_pandas", "bt2_to_pandas", 100))


def run_program(python: str, name: str, *args: object) -> list[str]:
    """The lines of one of bench/programs, which can import the package that was built."""
    command = [python, str(ROOT / "bench/programs" / name), *map(str, args)]
    env = {**os.environ, "PYTHONPATH": str(BUILD / "python"), "PYTHONPYCACHEPREFIX": ""}
    done = subprocess.run(command, env=env, check=True, capture_output=True)
    return done.stdout.decode().splitlines()


@cache
def python_with_packages() -> str:
    return output_of(str(ROOT / "scripts/python_environment")).strip()


def timed(python: str, repetitions: int, *args: object) -> tuple[str, Times]:
    runs = [run_program(python, JOBS, *args) for _ in range(repetitions)]
    cpu, wall = (median(float(run[1].split()[i]) for run in runs) for i in range(2))
    return runs[0][0], Times(cpu, wall)


def compared(
    job: str, trace: Path, inputs: Inputs, theirs: Times, target: float, answer: str | None = None
) -> Iterator[Figure]:
    ours = python_with_packages()
    (found, one), (_, two) = (timed(ours, inputs.repetitions, job, trace, n) for n in (1, 2))
    if answer not in (None, found):
        raise subprocess.CalledProcessError(1, job, stderr=f"{job} gives {found}, not {answer}")
    title = f"{trace.name}: {job}, by {'python3-bt2' if answer else 'trace-cmd report'}"
    ratio = target if inputs.standard else None
    yield Figure(f"{title}, 1 thread", one.cpu, "CPU s", theirs.cpu, ratio)
    yield Figure(f"{title}, 2 threads", two.wall, "wall s", theirs.wall, ratio)


def python(inputs: Inputs) -> Iterator[Figure]:
    for trace in inputs.like("mixed.dat"):
        report = [*WRAPPER, "trace-cmd", "report", str(trace)]
        (theirs,) = interleaved([report], inputs.repetitions)
        for job in ("to_pandas", "to_polars"):
            yield from compared(job, trace, inputs, theirs, 4)
    for trace in inputs.like("lttng-kernel"):
        for job, peer, target in BESIDE_BT2:
            # It takes up to a minute, so once is enough.
            answer, theirs = timed(sys.executable, 1, peer, trace)
            yield from compared(job, trace, inputs, theirs, target, answer)
