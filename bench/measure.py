"""Times commands, and measures their memory."""

import contextlib
import ctypes
import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

Command = Sequence[str]
PR_SET_CHILD_SUBREAPER = 36


class Times(NamedTuple):
    cpu: float  # user and system, in seconds
    wall: float

    def less(self, other: "Times") -> "Times":
        return Times(self.cpu - other.cpu, self.wall - other.wall)


def output_of(*command: str) -> str:
    return os.fsdecode(subprocess.run(command, check=True, capture_output=True).stdout)


def process_cpu(pid: int) -> float:
    """The seconds that a running process has used, on all its threads."""
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock))
    return time.clock_gettime(clock.value)


def _orphans_cpu() -> float:
    """perf leaves its addr2line processes behind, so their time is not in its own."""
    seconds = 0.0
    with contextlib.suppress(ChildProcessError):
        while True:
            usage = os.wait3(0)[2]
            seconds += usage.ru_utime + usage.ru_stime
    return seconds


def run_once(command: Command) -> Times:
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    with tempfile.TemporaryFile() as messages:
        start = time.perf_counter()
        child = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=messages
        )
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            messages.seek(0)
            raise subprocess.CalledProcessError(child.returncode, command, stderr=messages.read())
    return Times(usage.ru_utime + usage.ru_stime + _orphans_cpu(), wall)


def interleaved(commands: Sequence[Command], repetitions: int) -> list[Times]:
    """Each command's median. They take turns, so that a busy moment slows them all alike."""
    return medians([[run_once(command) for command in commands] for _ in range(repetitions)])


def medians(rounds: Sequence[Sequence[Times]]) -> list[Times]:
    return [
        Times(median(run.cpu for run in runs), median(run.wall for run in runs))
        for runs in zip(*rounds, strict=True)
    ]


def with_peak(command: Command) -> tuple[Times, float]:
    """In MB. It goes through GNU time, as a direct child would start from Python's own peak."""
    with tempfile.NamedTemporaryFile("r") as report:
        times = run_once(["/usr/bin/time", "--format=%M", f"--output={report.name}", *command])
        return times, int(report.read()) * 1024 / 1e6
