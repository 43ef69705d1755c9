"""diff."""

from xml.etree import ElementTree

import pytest

from tests.support import perf_fixtures
from tests.support.events import EventFormat
from tests.support.fixtures import recording
from tests.support.pairs import tables
from tests.support.programs import tracelathe
from tests.support.synthetic import SECOND, Trace

CALLS = {
    name: [
        EventFormat("syscalls", f"sys_{end}_{name}", ["long ret"], '"%ld", REC->ret')
        for end in ("enter", "exit")
    ]
    for name in ("read", "write", "sync")
}


def calls(path, *made):
    """Each call has a thread, a name and a duration. All threads are called "worker"."""
    trace = Trace(comms={tid: "worker" for tid, _, _ in made})
    for index, (tid, name, duration) in enumerate(made):
        for event, time in zip(CALLS[name], (0, duration), strict=True):
            trace.cpu(0).add(SECOND + index * 10_000 + time, event(), pid=tid)
    return trace.write(path)


@pytest.fixture
def traces(tmp_path):
    before = [(1, "read", 100), (1, "read", 100), (2, "write", 400)]
    after = [(7, "read", 100), (8, "read", 200), (8, "sync", 3000)]
    return calls(tmp_path / "before.dat", *before), calls(tmp_path / "after.dat", *after)


def test_rows_are_matched_and_ordered_by_change(traces):
    found = tables("diff", "syscalls", *traces)
    columns = ("name", "before_total_ns", "after_total_ns", "change_total_ns", "percent_total")
    assert [tuple(row[c] for c in columns) for row in found["syscalls"]] == [
        ("sync", None, 3000, 3000, None),
        ("write", 400, None, -400, -100),
        ("read", 200, 300, 100, 50),
    ]
    (task,) = found["tasks"]
    columns = ("comm", "before_count", "before_mean_ns", "after_mean_ns", "after_max_ns")
    assert tuple(task[c] for c in columns) == ("worker", 3, 200, 1100, 3000)


@pytest.mark.parametrize(
    ("limit", "status"),
    [
        ("tasks.total=449%", 4),
        ("tasks.total=450%", 0),
        ("1000%", 4),
        ("max=1000%", 4),
        ("total=2.9us", 4),
        ("total_ns=3us", 0),
        ("tasks.count=0", 0),
        ("syscalls.count=0", 4),
        ("total=5", 2),
        ("count=5ms", 2),
        ("nothing=5%", 2),
        ("total=", 2),
    ],
)
def test_limits(traces, limit, status):
    result = tracelathe.run("diff", "syscalls", "--fail-over", limit, *traces)
    assert result.status == status
    assert ("Over the limit" in result.out) == (status == 4)


@pytest.mark.parametrize(
    ("analysis", "trace"),
    [
        *(
            (name, "all-events-6.1")
            for name in ("summary", "latency", "tasks", "irq", "block", "mem")
        ),
        *((name, "graph-small") for name in ("funcs", "hist", "flame")),
    ],
)
def test_a_trace_does_not_differ_from_itself(analysis, trace):
    found = tables("diff", analysis, "--fail-over", "0%", recording(trace), recording(trace))
    assert not found.pop("exceeded")
    assert next(iter(found.values()))
    changes = {
        v
        for rows in found.values()
        for row in rows
        for c, v in row.items()
        if c.startswith("change_")
    }
    assert changes - {None} == {0}


def test_a_flame_graph_replaces_neither_trace(tmp_path):
    before, after = tmp_path / "before.perf", perf_fixtures.recording("callchain.perf")
    before.write_bytes(content := perf_fixtures.recording("plain.perf").read_bytes())
    drawing = tracelathe("diff", "flame", before, after, "-o", "-").out
    assert ElementTree.fromstring(drawing).tag.endswith("svg")
    assert drawing != tracelathe("flame", after, "-o", "-").out
    assert tracelathe.run("diff", "flame", before, after, "-o", before).status
    assert before.read_bytes() == content


def test_a_limit_that_had_no_row_to_test_says_so(traces):
    command = ("diff", "syscalls", "--fail-over", "tasks.total=1000%", *traces)
    assert "tested nothing" in tracelathe(*command, "--filter", "sys_exit_read: ret < 0").out
    assert "tested nothing" not in tracelathe(*command).out


@pytest.mark.parametrize(("tasks", "status"), [("worker", 0), ("misspelt", 1), ("1", 1)])
def test_a_limit_does_not_pass_for_want_of_its_tasks(traces, tasks, status):
    flags = ("--fail-over", "tasks.total=1000%", "--format", "json", "--task", tasks)
    result = tracelathe.run("diff", "syscalls", *flags, *traces)
    assert (result.status, "nothing to test" in result.err) == (status, bool(status))
