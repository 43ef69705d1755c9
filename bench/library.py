"""The C library beside libtracecmd and libbabeltrace2, through the programs in bench/programs."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from tests.support.library import BUILT
from tests.support.programs import ROOT

from .figures import Figure, Inputs
from .inputs import CACHE
from .measure import interleaved, output_of

OURS = (f"-I{ROOT}/include", f"-L{BUILT}", f"-Wl,-rpath,{BUILT}", "-ltracelathe")
# The standard trace, the peer's pkg-config name, its program, and the target.
PEERS = (
    ("mixed.dat", "libtracecmd", "iterate_libtracecmd", 4.5),
    ("lttng-kernel", "babeltrace2", "iterate_babeltrace2", 13),
)


def built(name: str, *flags: str) -> str:
    source, program = ROOT / f"bench/programs/{name}.c", CACHE / name
    output_of(os.environ.get("CC", "cc"), "-O2", str(source), "-o", str(program), *flags)
    return str(program)


def for_peer(trace: Path) -> Path:
    """Babeltrace's library does not search folders."""
    return min(trace.rglob("metadata")).parent if trace.is_dir() else trace


def iteration(trace: Path, peer: str, target: float | None, inputs: Inputs) -> Iterator[Figure]:
    ours = [built("iterate_tracelathe", *OURS), str(trace)]
    commands = [[peer, str(trace)], [*ours, "threads=1"], [*ours, "threads=2"]]
    answers = {output_of(*command) for command in commands}
    if len(answers) != 1:
        raise subprocess.CalledProcessError(1, peer, stderr=f"the events differ: {answers}")
    theirs, one, two = interleaved(commands, inputs.repetitions)
    title = f"{trace.name}: iterate, by {Path(peer).name.removeprefix('iterate_')}"
    yield Figure(f"{title}, 1 thread", one.cpu, "CPU s", theirs.cpu, target)
    yield Figure(f"{title}, 2 threads", two.wall, "wall s", theirs.wall, target)


def library(inputs: Inputs) -> Iterator[Figure]:
    for name, package, program, target in PEERS:
        for trace in inputs.like(name):
            peer = built(program, *output_of("pkg-config", "--cflags", "--libs", package).split())
            yield from iteration(for_peer(trace), peer, target if inputs.standard else None, inputs)
