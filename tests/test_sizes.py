"""Traces with very many CPUs, tasks, kinds of event or frames."""

import json
import resource

import pytest

from tests.support.events import EventFormat
from tests.support.perf_data import IN_USER, USUAL, Attr, Bit, Recording
from tests.support.programs import tracelathe
from tests.support.scheduling import Schedule, tables
from tests.support.stacks import add_entry, add_exit, folded, named_trace
from tests.support.synthetic import SECOND, Trace

CPUS, TASKS, KINDS, DEPTH = 512, 200_000, 10_000, 1000
FORMS = ["dat", "ctf", "text"]


def in_each_form(trace, folder):
    paths = {form: folder / f"trace.{form}" for form in FORMS}
    trace.write(paths["dat"])
    tracelathe("convert", paths["dat"], "--to", "ctf", "-o", paths["ctf"])
    with paths["text"].open("wb") as text:
        tracelathe("report", "--style", "ftrace", paths["dat"], stdout=text)
    return paths


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    """Task N is woken at 4 N microseconds and runs from 2 later, until its CPU's next task."""
    schedule = Schedule()
    for tid in range(1, TASKS + 1):
        schedule.wakeup(4 * tid, tid % CPUS, tid)
        schedule.switch(4 * tid + 2, tid % CPUS, tid)
    return in_each_form(schedule.trace, tmp_path_factory.mktemp("crowd"))


@pytest.mark.large
@pytest.mark.parametrize("form", FORMS)
def test_many_tasks_on_many_cpus(crowd, form):
    rows = tables("latency", "--table", "tasks", crowd[form])["tasks"]
    found = {(row["tid"], row["comm"], row["count"], row["max_ns"]) for row in rows}
    assert found == {(tid, f"t{tid}", 1, 2000) for tid in range(1, TASKS + 1)}
    assert len(tables("tasks", "--table", "cpus", crowd[form])["cpus"]) == CPUS
    last = tracelathe("convert", "--to", "json", "-o", "-", "--begin", "-1us", crowd[form]).lines[
        -1
    ]
    assert json.loads(last)["comm"] == f"t{TASKS - CPUS}"


@pytest.mark.large
@pytest.mark.parametrize("command", ["report", "convert --to json -o -", "tasks", "summary"])
def test_threads_change_nothing(crowd, command):
    texts = {
        tracelathe(*command.split(), crowd["dat"], "--threads", threads, "--memory", "96M").out
        for threads in (1, 2, 16)
    }
    assert len(texts) == 1


@pytest.mark.large
@pytest.mark.parametrize("target", ["parquet", "arrow"])
def test_threads_change_no_table_of_several_groups(crowd, tmp_path, target):
    def written(threads):
        out = tmp_path / f"{threads}.{target}"
        tracelathe("convert", crowd["dat"], "-o", out, "--threads", threads, "--memory", "96M")
        return {path.name: path.read_bytes() for path in out.iterdir()}

    assert written(1) == written(2) == written(16)


@pytest.fixture(scope="module")
def variety(tmp_path_factory):
    trace = Trace()
    for n in range(KINDS):
        kind = EventFormat("many", f"kind{n}", ["int n"], '"n=%d", REC->n', id=100 + n)
        trace.cpu(0).add(SECOND + 1000 * n, kind(n=n))
    return in_each_form(trace, tmp_path_factory.mktemp("variety"))


@pytest.mark.large
@pytest.mark.parametrize("form", FORMS)
def test_many_kinds_of_event(variety, form):
    lines = tracelathe("convert", "--to", "json", "-o", "-", variety[form]).lines
    found = [(row["event"].split(":")[-1], row["fields"]["n"]) for row in map(json.loads, lines)]
    assert found == [(f"kind{n}", n) for n in range(KINDS)]
    last = tables("sql", variety[form], f"SELECT n FROM kind{KINDS - 1}")["result"]
    assert last == [{"n": KINDS - 1}]


@pytest.mark.large
def test_a_table_for_each_of_many_kinds_in_bounded_memory(variety, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (160 << 20, 160 << 20))

    out = tmp_path / "out.parquet"
    tracelathe("convert", variety["dat"], "-o", out, "--threads", 2, preexec_fn=limit)
    assert len(list(out.iterdir())) == KINDS


def test_deep_call_chain_keeps_every_frame(tmp_path):
    recording = Recording([Attr(fields=USUAL | Bit.CALLCHAIN)])
    chain = [DEPTH + 1, IN_USER, *range(0x1000, 0x1000 + DEPTH)]
    path = recording.write(tmp_path / "perf.data", recording.sample(SECOND, callchain=chain))
    (stack,) = folded(path)
    assert stack.count(";") == DEPTH
    assert (
        len(json.loads(tracelathe("convert", "--to", "json", "-o", "-", path).out)["stack"])
        == DEPTH
    )


def test_deep_function_graph_keeps_every_call(dat):
    trace = named_trace()
    for depth in range(DEPTH):
        add_entry(trace.cpu(0), SECOND + depth, "read", depth)
    for depth in reversed(range(DEPTH)):
        add_exit(trace.cpu(0), SECOND + depth, SECOND + 2 * DEPTH - depth, "read", depth)
    stacks = folded(trace.write(dat))
    assert sorted(stack.count(";") for stack in stacks) == list(range(1, DEPTH + 1))
