"""Named ftrace instances."""

import pytest

from tests.support.demo import NOTE, TICK, numbers, report
from tests.support.fixtures import recording
from tests.support.programs import tracelathe
from tests.support.synthetic import SECOND, Trace


def three_buffers(**settings):
    trace = Trace(**settings)
    places = [trace.cpu(0), trace.instance("irqs").cpu(1), trace.instance("disk_io").cpu(0)]
    for n in range(900):
        places[n % 3].add(SECOND + n * 1000, TICK(n=n))
    return trace


@pytest.mark.parametrize("version", [6, 7])
def test_instances_merge_by_time_under_their_names(dat, version):
    printed = report(three_buffers(version=version).write(dat))
    assert numbers(printed) == list(range(900))
    assert [entry.source for entry in printed] == ["", "irqs:", "disk_io:"] * 300


@pytest.mark.parametrize("version", [6, 7])
def test_layout_is_trace_cmds(dat, version, trace_cmd):
    three_buffers(version=version).write(dat)
    assert tracelathe("report", dat).lines == trace_cmd("report", dat).lines


@pytest.mark.parametrize("compression", ["none", "zstd"])
def test_own_page_size_and_cpus_with_an_empty_top(dat, compression):
    trace = Trace(compression=compression)
    wide = trace.instance("wide", page_size=32768)
    for n in range(40):
        wide.cpu(5 + n % 2 * 4).add(SECOND + n, NOTE(n=n, text="z" * 9000))
    printed = report(trace.write(dat))
    assert [(e.cpu, e.body) for e in printed] == [
        (5 + n % 2 * 4, f"n={n} {'z' * 9000}") for n in range(40)
    ]


@pytest.mark.parametrize("version", [6, 7])
def test_own_clock(dat, version):
    trace = Trace(version=version)
    trace.cpu(0).add(SECOND, TICK())
    trace.instance("calls", clock="counter").cpu(0).add(17, TICK())
    times = {entry.source: entry.time for entry in report(trace.write(dat))}
    assert times == {"": "1.000000000", "calls:": "17"}


@pytest.mark.parametrize(
    ("names", "remainders"), [("irqs", [1]), ("disk_io,irqs", [1, 2])], ids=["one", "two"]
)
def test_instance_option(dat, names, remainders):
    printed = report(three_buffers().write(dat), "--instance", names)
    assert numbers(printed) == [n for n in range(900) if n % 3 in remainders]


def test_unknown_instance_suggests_the_near_one(dat):
    result = tracelathe.run("report", three_buffers().write(dat), "--instance", "irks")
    assert result.status in (1, 2)
    assert "irqs" in result.err


def test_instances_labelled_with_a_wrong_clock_are_named():
    """The recording's `calls` ran on the counter clock and `wall` on tai; all say mono."""
    notice = tracelathe("report", recording("instances")).err
    assert "calls" in notice
    assert "wall" in notice
    assert "irqs" not in notice


def test_instances_on_one_clock_draw_no_notice():
    assert tracelathe("report", recording("instances-v6")).err == ""
