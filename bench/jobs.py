"""What is timed. A new job, of any format, is a row of JOBS."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .ctf_inputs import late_window, tenfold_session
from .inputs import CACHE, Derivation, fifty_events, saved_report, tenfold, zstd_copy
from .perf_inputs import tenfold_samples
from .unwinding import ADDR2LINE, SYMFS, python_stacks
from .writing import (
    BABELTRACE_TO_CTF,
    PERF_TO_CTF,
    SPLIT,
    TO_CTF,
    TO_DAT6,
    TO_PERFETTO,
    TO_ZSTD,
    split_window,
)


@dataclass(frozen=True)
class Job:
    title: str
    trace: str  # among the standard traces; a given trace stands in for one with its suffix
    ours: tuple[str, ...]  # the trace's path goes last; {stem} is that path without its suffix
    theirs: tuple[str, ...] = ()  # empty where the reference tool has no such command
    targets: tuple[float | None, float] | None = None  # CPU time on one thread, wall time on two
    derive: Derivation | None = None
    memory: int | None = 40  # the target, in MB
    record: Callable[[], Path] | None = None  # makes the trace, which is then no standard one
    window: Callable[[str], list[str]] | None = None  # options for both, from the trace


REPORT = ("report", "-i")
FILTERED = ("report", "-F", "sched_switch: prev_state == 2", "-i")
TRACE_CMD = ("trace-cmd", *REPORT)
PROFILE, STAT = ("report", "--profile", "-i"), ("report", "--stat", "-i")
ONE_CPU = ("report", "--cpu", "1", "-i")
SCRIPT = ("script", "--force", "-i")
WITH_KALLSYMS = ("script", "--force", "--kallsyms", "{stem}.kallsyms", "-i")
FLAME = ("flame", "--kallsyms", "{stem}.kallsyms")
PERF_STATS = ("perf", "report", "--force", "--stats", "-i")
SCHED_LATENCY = ("perf", "sched", "latency", "--force", "-i")
SCHED_SUMMARY = ("perf", "sched", "timehist", "--summary", "--force", "-i")
KWORK = ("perf", "kwork", "--force", "report", "-i")
PERF_REPORT = ("perf", "report", "--stdio", "--force", *FLAME[1:], "-i")
TIMER_SPANS = ("spans", "--start=hrtimer_start", "--stop=hrtimer_expire_entry", "--key=hrtimer")
FREES_BY_SITE = "SELECT call_site, count(*) FROM kmem_cache_free GROUP BY 1"
BABELTRACE = ("babeltrace2",)
TO_JSON = ("convert", "--to", "json", "-o", "-")
TO_PERF_JSON = ("convert", "--force", "--to-json", "/dev/null", "-i")
TO_PARQUET, TO_ARROW = (
    ("convert", "--overwrite", "-o", str(CACHE / f"out.{name}")) for name in ("parquet", "arrow")
)

JOBS = (
    Job("report", "mixed.dat", REPORT, TRACE_CMD, (12, 20)),
    Job("report, zstd copy", "mixed.dat", REPORT, TRACE_CMD, (9, 15), zstd_copy),
    Job("report", "graph.dat", REPORT, TRACE_CMD, (15, 24)),
    Job("report -F", "mixed.dat", FILTERED, ("trace-cmd", *FILTERED), (4, 6)),
    Job("report, 50 events", "mixed.dat", REPORT, TRACE_CMD, (3, 3), fifty_events),
    Job("report --begin 99%", "mixed.dat", ("report", "--begin", "99%")),
    Job("info", "mixed.dat", ("info",)),
    Job("summary", "mixed.dat", ("summary",), TRACE_CMD, (25, 25)),
    Job("latency", "mixed.dat", ("latency",), TRACE_CMD, (25, 25)),
    Job("why", "mixed.dat", ("why",), TRACE_CMD, (25, 25)),
    Job("tasks", "mixed.dat", ("tasks",), TRACE_CMD, (25, 25)),
    Job("mem", "mixed.dat", ("mem", "-i"), ("trace-cmd", "mem", "-i"), (None, 2.5)),
    Job("mem --leaks", "mixed.dat", ("mem", "--leaks"), TRACE_CMD, (None, 25)),
    Job("report --profile", "mixed.dat", PROFILE, ("trace-cmd", *PROFILE), (2, 2), memory=64),
    Job("report --cpu 1", "mixed.dat", ONE_CPU, ("trace-cmd", *ONE_CPU), (2, 2)),
    Job("report --stat", "mixed.dat", STAT, ("trace-cmd", *STAT), (2, 2)),
    Job("hist", "graph.dat", ("hist", "-i"), ("trace-cmd", "hist", "-i"), (None, 6), memory=64),
    Job("hist", "mixed.dat", ("hist", "-i"), ("trace-cmd", "hist", "-i"), (None, 6)),
    Job("funcs", "graph.dat", ("funcs",), TRACE_CMD),
    Job("flame", "stacks.perf", FLAME, ("perf", *WITH_KALLSYMS), (None, 15), memory=64),
    Job("irq", "mixed.dat", ("irq",), TRACE_CMD, (25, 25)),
    Job("syscalls", "mixed.dat", ("syscalls",), TRACE_CMD, (25, 25)),
    Job("block", "mixed.dat", ("block",), TRACE_CMD, (25, 25)),
    Job("spans", "mixed.dat", TIMER_SPANS, TRACE_CMD, (25, 25)),
    Job("diff with itself", "mixed.dat", ("diff", "irq", "{stem}.dat"), TRACE_CMD, (12, 12)),
    Job("sql aggregate", "mixed.dat", ("sql", FREES_BY_SITE, "-i"), TRACE_CMD, (8, 8)),
    Job("report, ten times", "mixed.dat", REPORT, derive=tenfold),
    Job("report of its text", "mixed.dat", REPORT, derive=saved_report),
    Job("report of its text", "graph.dat", REPORT, derive=saved_report),
    Job("to version 6", "mixed.dat", TO_DAT6, ("trace-cmd", *TO_DAT6), (2, 2), memory=64),
    Job("to zstd", "mixed.dat", TO_ZSTD, ("trace-cmd", *TO_ZSTD), (1.1, 2), memory=64),
    Job("to zstd, ten times", "mixed.dat", TO_ZSTD, derive=tenfold, memory=64),
    Job("cut 1%", "mixed.dat", SPLIT, ("trace-cmd", *SPLIT), (5, 5), window=split_window),
    Job("to JSON", "mixed.dat", TO_JSON, TRACE_CMD, (5, 8), memory=64),
    Job("to Parquet", "mixed.dat", TO_PARQUET, TRACE_CMD, (5, 8), memory=256),
    Job("to JSON, ten times", "mixed.dat", TO_JSON, derive=tenfold, memory=64),
    Job("to Parquet, ten times", "mixed.dat", TO_PARQUET, derive=tenfold, memory=256),
    Job("to Arrow", "mixed.dat", TO_ARROW, memory=64),
    Job(
        "to perf's JSON",
        "tracepoints.perf",
        TO_PERF_JSON,
        ("perf", "data", *TO_PERF_JSON),
        (6, 10),
        memory=64,
    ),
    Job("script", "tracepoints.perf", SCRIPT, ("perf", *SCRIPT), (8, 13), memory=64),
    Job("script", "stacks.perf", WITH_KALLSYMS, ("perf", *WITH_KALLSYMS), (8, 13), memory=64),
    Job("info", "tracepoints.perf", ("info",), PERF_STATS, (4, 4), memory=64),
    Job("latency", "tracepoints.perf", ("latency",), SCHED_LATENCY, (3, 3), memory=64),
    Job("tasks", "tracepoints.perf", ("tasks",), SCHED_SUMMARY, (2, 2), memory=64),
    Job("irq", "tracepoints.perf", ("irq",), KWORK, (2, 2), memory=64),
    Job("hist", "stacks.perf", ("hist", *FLAME[1:]), PERF_REPORT, (2, 2), memory=64),
    Job("ten times", "tracepoints.perf", SCRIPT, derive=tenfold_samples, memory=64),
    Job(
        "unwinding, inlined",
        "python",
        ("script", *SYMFS, "-i"),
        ("perf", "script", *ADDR2LINE, *SYMFS, "--force", "-i"),
        (10, 15),
        memory=None,
        record=python_stacks,
    ),
    Job("report", "lttng-kernel", ("report",), BABELTRACE, (13, 20)),
    Job("info", "lttng-kernel", ("info",), (*BABELTRACE, "-o", "dummy"), (13, 18)),
    Job("1% window", "lttng-kernel", ("report",), BABELTRACE, (50, 50), window=late_window),
    Job("report, ten times", "lttng-kernel", ("report",), derive=tenfold_session),
    Job("to CTF", "tracepoints.perf", TO_CTF, PERF_TO_CTF, (40, 60), memory=64),
    Job("to CTF", "lttng-kernel", TO_CTF, BABELTRACE_TO_CTF, (9, 14), memory=64),
    Job("to CTF", "mixed.dat", TO_CTF, TRACE_CMD, (5, 8), memory=64),
    Job("to Perfetto", "mixed.dat", TO_PERFETTO, TRACE_CMD, (5, 8), memory=64),
    Job("to CTF, ten times", "tracepoints.perf", TO_CTF, derive=tenfold_samples, memory=64),
    Job("to Perfetto, ten times", "mixed.dat", TO_PERFETTO, derive=tenfold, memory=64),
)
