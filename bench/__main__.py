"""Times tracelathe beside the reference tools, with output going to /dev/null."""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from tests.support.programs import TRACELATHE

from . import figures
from .fresh import fresh_traces, standard_trace
from .inputs import CACHE, WRAPPER, derived, standard_traces, trace_cmd
from .jobs import JOBS, Job
from .measure import Times, interleaved, run_once, with_peak
from .suites import SUITES

ROW = "{:<36}|{:>10}{:>9}{:>8}{:>8} |{:>10}{:>9}{:>8}{:>8} |{:>10}{:>8}"
HEADING = f"{'':36}|{'CPU seconds, one thread':^36}|{'wall seconds, two threads':^36}|  peak MB"
COLUMNS = ("job", *("reference", "ours", "ratio", "target") * 2, "reference", "ours")
QUICK_SECONDS = 0.1  # Runs shorter than this are noisy and cheap, so they are repeated more.


def plan(standard: Path | None, given: list[Path]) -> list[tuple[Job, Path]]:
    if standard:
        return [(job, standard_trace(standard, job.trace)) for job in JOBS]
    # The targets hold for the standard traces only, and without them some jobs are the same.
    return [
        (job, trace)
        for trace in given
        for job in dict.fromkeys(
            replace(job, trace=trace.name, targets=None)
            for job in JOBS
            if Path(job.trace).suffix == trace.suffix
            and not job.record
            and ("--kallsyms" not in job.ours or trace.with_suffix(".kallsyms").exists())
        )
    ]


def wrapper_cost() -> Times:
    wrapped, bare = interleaved([[*WRAPPER, "true"], ["true"]], 31)
    return wrapped.less(bare) if WRAPPER else Times(0, 0)


def comparison(theirs: float | None, ours: float, target: float | None) -> list[str]:
    if theirs is None:
        return ["", f"{ours:.4f}", "", ""]
    ratio = theirs / ours
    goal = "" if target is None else f"{target}x{'!' if ratio < target else ' '}"
    return [f"{theirs:.4f}", f"{ours:.4f}", f"{ratio:.1f}x", goal]


def measure(job: Job, source: Path, repetitions: int, overhead: Times) -> list[str]:
    source = job.record() if job.record else source
    trace = str(derived(source, job.derive) if job.derive else source)
    stem = str(source.with_suffix(""))
    ours, theirs = ([word.replace("{stem}", stem) for word in c] for c in (job.ours, job.theirs))
    window = job.window(trace) if job.window else []
    one, two = ([str(TRACELATHE), *ours, trace, *window, "--threads", n] for n in "12")
    reference = [[*WRAPPER, *theirs, trace, *window]] if theirs else []
    # These runs also bring the trace into the page cache.
    our_peak, *their_peak = (with_peak(command)[1] for command in [two, *reference])
    commands = [one, two, *reference]
    if all(run_once(command).wall < QUICK_SECONDS for command in commands):
        repetitions *= 10
    single, double, *others = interleaved(commands, repetitions)
    their_cpu, their_wall = others[0].less(overhead) if others else (None, None)
    cpu_target, wall_target = job.targets or (None, None)
    return [
        *comparison(their_cpu, single.cpu, cpu_target),
        *comparison(their_wall, double.wall, wall_target),
        f"{their_peak[0]:.1f}" if their_peak else "",
        f"{our_peak:.1f}{'!' if job.memory and our_peak > job.memory else ' '}",
    ]


@contextmanager
def reporting(name: str, failures: list[str]) -> Iterator[None]:
    try:
        yield
        return
    except FileNotFoundError as error:
        reason = str(error)
    except subprocess.CalledProcessError as error:
        reason = " ".join(os.fsdecode(error.stderr or str(error)).split())
    failures.append(name)
    print(f"{name:36}| failed: {reason}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    parser.add_argument("traces", nargs="*", type=Path, help="instead of ../shared/bench")
    parser.add_argument("--repetitions", type=int, default=5, help="runs of each command (5)")
    parser.add_argument("--only", default="", metavar="TEXT", help="those whose name holds TEXT")
    parser.add_argument("--fresh", action="store_true", help="record new traces in a guest")
    args = parser.parse_args()
    if missing := [str(trace) for trace in args.traces if not trace.exists()]:
        parser.error(f"no such trace: {', '.join(missing)}")
    standard = None if args.traces else fresh_traces() if args.fresh else standard_traces()
    if not standard and not args.traces:
        parser.error('there is no ../shared/bench; use --fresh, or make bench TRACES="a.dat b.dat"')
    named = {f"{t.name}: {job.title}": (job, t) for job, t in plan(standard, args.traces)}
    chosen = {name: work for name, work in named.items() if args.only in name}
    suites = {name: suite for name, suite in SUITES.items() if args.only in name}
    if not chosen and not suites:
        parser.error("no job fits; a given trace's name must end as a standard one's does")

    print(trace_cmd.run("report", "--help").out.strip().partition("\n")[0])
    CACHE.mkdir(parents=True, exist_ok=True)
    overhead = wrapper_cost()
    print(f"Medians of {args.repetitions} or more runs. The reference's times leave out", end=" ")
    print(f"{overhead.wall * 1000:.1f} ms for its wrapper. ! marks a missed target.")
    failures: list[str] = []
    if chosen:
        print(f"\n{HEADING}\n{ROW.format(*COLUMNS)}", flush=True)
    for name, (job, trace) in chosen.items():
        with reporting(name, failures):
            print(ROW.format(name, *measure(job, trace, args.repetitions, overhead)), flush=True)
    for name, suite in suites.items():
        print(f"\n{name}", flush=True)
        with reporting(name, failures):
            figures.show(suite(figures.Inputs(standard, args.traces, args.repetitions)))
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
