"""What is timed. A new job, of any format, is a row of JOBS."""

from collections.abc import Callable
from dataclasses import dataclass

from .inputs import Derivation, fifty_events, saved_report, tenfold, zstd_copy
from .ctf_inputs import late_window, tenfold_session

MEMORY_TARGET_MB = 40


@dataclass(frozen=True)
class Job:
    title: str
    trace: str  # among the standard traces; a given trace stands in for one with its suffix
    ours: tuple[str, ...]  # the trace's path goes last
    theirs: tuple[str, ...] = ()  # empty where the reference tool has no such command
    targets: tuple[int, int] | None = None  # CPU time on one thread, wall time on two
    derive: Derivation | None = None
    window: Callable[[str], list[str]] | None = None  # options for both, from the trace


REPORT = ("report", "-i")
FILTERED = ("report", "-F", "sched_switch: prev_state == 2", "-i")
TRACE_CMD = ("trace-cmd", *REPORT)
BABELTRACE = ("babeltrace2",)

JOBS = (
    Job("report", "mixed.dat", REPORT, TRACE_CMD, (12, 20)),
    Job("report, zstd copy", "mixed.dat", REPORT, TRACE_CMD, (9, 15), zstd_copy),
    Job("report", "graph.dat", REPORT, TRACE_CMD, (15, 24)),
    Job("report -F", "mixed.dat", FILTERED, ("trace-cmd", *FILTERED), (4, 6)),
    Job("report, 50 events", "mixed.dat", REPORT, TRACE_CMD, (3, 3), fifty_events),
    Job("report --begin 99%", "mixed.dat", ("report", "--begin", "99%")),
    Job("info", "mixed.dat", ("info",)),
    Job("report, ten times", "mixed.dat", REPORT, derive=tenfold),
    Job("report of its text", "mixed.dat", REPORT, derive=saved_report),
    Job("report of its text", "graph.dat", REPORT, derive=saved_report),
    Job("report", "lttng-kernel", ("report",), BABELTRACE, (13, 20)),
    Job("info", "lttng-kernel", ("info",), (*BABELTRACE, "-o", "dummy"), (13, 18)),
    Job("1% window", "lttng-kernel", ("report",), BABELTRACE, (50, 50), window=late_window),
    Job("report, ten times", "lttng-kernel", ("report",), derive=tenfold_session),
)
