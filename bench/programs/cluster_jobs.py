"""Prints a title, CPU seconds and wall seconds for jobs on a cluster of this machine.

Usage: cluster_jobs.py WORKERS RANGES:FOLDER...
"""

import math
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import tracelathe.dask


@contextmanager
def timing(client: Any, title: str) -> Iterator[None]:
    def cpu() -> float:
        return float(time.process_time() + sum(client.run(time.process_time).values()))

    cpu_before, wall_before = cpu(), time.perf_counter()
    yield
    wall = time.perf_counter() - wall_before
    print(title, cpu() - cpu_before, wall, sep="\t")


def count_switches(folder: Path, ranges: int) -> None:
    size = math.ceil(next(folder.iterdir()).stat().st_size / ranges)
    frame: Any = tracelathe.dask.read_events(folder / "*", "sched_switch", partition_size=size)
    frame.groupby("next_comm").size(split_out=1).compute()


def main() -> None:
    warnings.simplefilter("ignore")
    jobs = [(int(job.partition(":")[0]), Path(job.partition(":")[2])) for job in sys.argv[2:]]
    with import_module("distributed").Client(
        n_workers=int(sys.argv[1]),
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as client:
        # The workers import their packages.
        count_switches(jobs[0][1], 1)
        for ranges, folder in jobs:
            with timing(client, f"{folder.name}: switches" + f", {ranges} ranges" * (ranges > 1)):
                count_switches(folder, ranges)
            if ranges == 1:
                with timing(client, f"{folder.name}: latency"):
                    tracelathe.dask.analyse(folder / "*", "latency")


if __name__ == "__main__":
    main()
