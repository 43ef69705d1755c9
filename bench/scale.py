"""Each command on a trace, on ten times that, and for trace.dat on one past 4 GB."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from .ctf_inputs import tenfold_session
from .figures import Inputs
from .inputs import Derivation, count_events, derived, hundred_million, tenfold
from .measure import Times, with_peak
from .perf_inputs import tenfold_samples
from .work import NOT_A_BATCH_COMMAND, WORK, Work, command_line

# As files, these would take tens of gigabytes.
TEXTS = (("to=json",), ("to=csv",))
BATCH_WORK = [
    replace(work, argument="-") if work.options in TEXTS else work
    for work in WORK
    if work.command not in NOT_A_BATCH_COMMAND
]
SERIES: dict[str, tuple[Derivation, ...]] = {
    "mixed.dat": (tenfold, hundred_million),
    "graph.dat": (tenfold,),
    "tracepoints.perf": (tenfold_samples,),
    "stacks.perf": (tenfold_samples,),
    "lttng-kernel": (tenfold_session,),
}


def cost(work: Work, trace: Path, events: int) -> str:
    peaks = []

    def timer(work: Work) -> Times:
        times, peak = with_peak(command_line(trace, work))
        peaks.append(peak)
        return times

    times = work(timer)
    return f"{times.cpu * 1e9 / events:8.0f} ns{peaks[0]:6.0f} MB" if times else ""


def scale(inputs: Inputs) -> Iterator[str]:
    yield "CPU time an event, and peak memory"
    for name, derivations in SERIES.items():
        for source in inputs.like(name):
            traces = [source, *(derived(source, derive) for derive in derivations)]
            sizes = {trace: count_events(trace) for trace in traces}
            yield f"\n{source.name:32}" + "".join(f"{n:13,} events" for n in sizes.values())
            for work in BATCH_WORK:
                if any(row := [cost(work, *size) for size in sizes.items()]):
                    yield f"{work!s:32}" + "".join(f"{text:20}" for text in row)
