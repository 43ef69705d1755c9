"""How the time of tracelathe.dask grows with files, workers and the ranges of one trace."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tests.support.programs import ROOT

from .figures import Figure, Inputs
from .inputs import CACHE
from .python import python_with_packages, run_program

# How many copies of a small trace, and of the large one.
SMALL_FLEETS, LARGE_FLEETS = (100, 1000, 4000), (4, 16)
RANGES = (1, 4, 16)


def fleet(folder: Path, trace: Path, count: int) -> Path:
    """Links, so the page cache holds them all and no disk is measured."""
    own = folder / f"{count} of {trace.name}"
    own.mkdir()
    for number in range(count):
        (own / str(number)).symlink_to(trace.absolute())
    return own


def cluster(inputs: Inputs) -> Iterator[Figure]:
    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory(dir=CACHE) as name:
        folder = Path(name)
        small = Path(shutil.copy(ROOT / "examples/hog.dat", folder))
        jobs = [f"1:{fleet(folder, small, count)}" for count in SMALL_FLEETS]
        for trace in inputs.like("mixed.dat")[:1]:
            jobs += [f"1:{fleet(folder, trace, count)}" for count in LARGE_FLEETS]
            single = fleet(folder, trace, 1)
            jobs += [f"{count}:{single}" for count in RANGES]
        for workers in (count for count in (1, 2, 4, 8, 16) if count <= cores):
            for line in run_program(python_with_packages(), "cluster_jobs.py", workers, *jobs):
                title, cpu, wall = line.split("\t")
                title += f", {workers} worker{'s' * (workers > 1)}"
                yield Figure(title, float(wall), "wall s")
                yield Figure("  in all processes", float(cpu), "CPU s")
