"""The output is the same bytes at any thread count and under any memory budget."""

import random
import shlex

import pytest

from tests.support import ctf_fixtures, fixtures, perf_fixtures
from tests.support.demo import NOTE
from tests.support.kernel_events import (
    FUNCTION,
    GRAPH_ENTRY,
    GRAPH_EXIT,
    KERNEL_STACK,
    SCHED_SWITCH,
)
from tests.support.programs import tracelathe
from tests.support.synthetic import SECOND, Trace


@pytest.fixture(scope="module", params=["none", "zlib"])
def large(request, tmp_path_factory):
    """Many batches' worth of the events whose text depends on their neighbours."""
    rng = random.Random(5)
    symbols = {0x1000 * n: f"function_{n}" for n in range(1, 9)}
    trace = Trace(compression=request.param, symbols=symbols)
    places = [*map(trace.cpu, range(5)), trace.instance("side").cpu(1)]
    for step in range(25_000):
        place, (func, parent) = rng.choice(places), rng.sample(sorted(symbols), 2)
        time, tid = SECOND + step // 2 * 50, rng.randrange(40)
        if step % 4000 == 0:
            place.lose(time, step + 1)
        runs = [
            [GRAPH_ENTRY(func=func), GRAPH_EXIT(func=func, rettime=step)],
            [FUNCTION(ip=func, parent_ip=parent)],
            [SCHED_SWITCH(prev_pid=tid, next_pid=step % 40, next_comm=f"task{step % 97}")],
            [NOTE(n=step, text="w" * (step % 90)), KERNEL_STACK(size=2, caller=[func, parent, -1])],
        ]
        for event in rng.choice(runs):
            place.add(time, event, pid=tid)
    return trace.write(tmp_path_factory.mktemp("threads") / "large.dat")


@pytest.mark.parametrize(
    "command",
    [
        "report",
        "report --ts-diff -l",
        "report --style ftrace",
        "report -F note:n>9000",
        "report --begin 40% --end 90% --task 7",
        "info --format json --comm task5",
    ],
)
def test_same_bytes(large, command):
    single = tracelathe(*command.split(), large, "--threads", 1)
    assert single.out
    for flags in ("--threads 2", "--threads 16", "--threads 4 --memory 1M"):
        other = tracelathe(*command.split(), large, *flags.split())
        assert (other.lines, other.err) == (single.lines, single.err), flags


SOURCES = {
    "trace.dat": lambda _: fixtures.recording("all-events-6.12"),
    "graph": lambda _: fixtures.recording("graph-small"),
    "perf.data": lambda _: perf_fixtures.recording("sched.perf"),
    "samples": lambda _: perf_fixtures.recording("callchain.perf"),
    "CTF": lambda _: ctf_fixtures.session("lttng-kernel-discarded"),
    "text": lambda folder: write_text(folder / "trace.txt"),
}
ANALYSES = "summary latency why tasks irq syscalls block funcs mem hist flame"
TARGETS = "json csv parquet arrow perfetto ctf ctf2 dat"
COMMANDS = [
    *f"report script babeltrace info {ANALYSES}".split(),
    "report --profile",
    "spans --start sched_switch --stop sched_switch --key next_comm=prev_comm",
    "diff tasks TRACE TRACE",
    "sql TRACE 'select * from events'",
    "cut --begin 20% --end 70% -o out",
    "split -o out -i",
    *(f"convert --to {target} -o out" for target in TARGETS.split()),
]


def write_text(path):
    path.write_text(fixtures.kernel_text("all-events-6.12"), errors="surrogateescape")
    return path


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_on_every_format(tmp_path, source, command):
    """Where a command has nothing to work on, it must say so in the same words."""
    trace = SOURCES[source](tmp_path)
    command += "" if "TRACE" in command else " TRACE"
    words = [trace if word == "TRACE" else word for word in shlex.split(command)]

    def outcome(threads):
        folder = tmp_path / str(threads)
        folder.mkdir()
        result = tracelathe.run(*words, "--threads", threads, cwd=folder)
        files = (path for path in folder.rglob("*") if path.is_file())
        written = {path.relative_to(folder): path.read_bytes() for path in files}
        return result.status, result.out, result.err, written

    single = outcome(1)
    assert single[0] == 0 or source != ("graph" if words[0] in ("funcs", "flame") else "trace.dat")
    assert outcome(2) == single
    assert outcome(16) == single
