"""CPUs and files on one timeline."""

import pytest

from tests.support import options
from tests.support.abi import BIG_32, LITTLE_64
from tests.support.demo import TICK, busy, numbers, report, stepping_back, ticks
from tests.support.events import EventFormat
from tests.support.options import Sample
from tests.support.programs import tracelathe
from tests.support.synthetic import SECOND, Trace


@pytest.mark.parametrize("cpus", [1, 2, 5, 64, 257])
def test_any_number_of_cpus(dat, cpus):
    trace, _ = busy(3000, cpus=cpus, seed=cpus)
    assert numbers(report(trace.write(dat))) == list(range(3000))


def test_lowest_cpu_wins_a_tie(dat):
    trace = Trace()
    for cpu in (3, 0, 2):
        for n in range(2):
            trace.cpu(cpu).add(SECOND, TICK(n=10 * cpu + n))
    assert numbers(report(trace.write(dat))) == [0, 1, 20, 21, 30, 31]


def test_a_cpu_keeps_its_order_when_a_correction_steps_back(dat):
    printed = report(stepping_back().write(dat))
    assert [entry.ns // SECOND for entry in printed] == [6, 3, 4]


@pytest.fixture
def pair(tmp_path):
    """The files give one event id, and one thread id, different meanings."""
    tock = EventFormat("demo", "tock", ["u64 n"], '"n=%llu", REC->n')
    first = ticks([SECOND, 3 * SECOND], comms={1: "one"})
    second = Trace(version=6, abi=BIG_32, comms={1: "two"})
    second.cpu(0).add(2 * SECOND, tock(n=9))
    return first.write(tmp_path / "a.dat"), second.write(tmp_path / "b.dat")


@pytest.mark.parametrize("flag", [["-i"], []], ids=["-i", "arguments"])
def test_files_keep_their_own_formats_and_names(pair, flag):
    printed = report(*flag, pair[0], *flag, pair[1])
    assert [(e.source[-6:], e.comm, e.name, e.body) for e in printed] == [
        ("a.dat:", "one", "tick", "n=0"),
        ("b.dat:", "two", "tock", "n=9"),
        ("a.dat:", "one", "tick", "n=1"),
    ]


def test_ts_offset_moves_the_file_before_it(pair):
    printed = report("-i", pair[0], "--ts-offset", 2 * SECOND, "-i", pair[1])
    assert [(e.name, e.ns // SECOND) for e in printed] == [("tock", 2), ("tick", 3), ("tick", 5)]


def test_an_event_need_only_be_in_one_file(pair):
    assert [entry.name for entry in report(*pair, "--event", "tock")] == ["tock"]


@pytest.fixture
def host_and_guest(tmp_path):
    abi, host_id, guest_id = LITTLE_64, 0xAAAA, 0xBBBB
    host = ticks([100 * SECOND, 102 * SECOND, 104 * SECOND])
    host.options += [options.trace_id(abi, host_id), options.guest(abi, "vm", guest_id, {0: 1})]
    guest = ticks([SECOND, 3 * SECOND])
    samples = [Sample(0, 100 * SECOND), Sample(4 * SECOND, 100 * SECOND + 4000)]
    guest.options += [options.trace_id(abi, guest_id), options.time_shift(abi, host_id, [samples])]
    return host.write(tmp_path / "host.dat"), guest.write(tmp_path / "guest.dat")


@pytest.mark.parametrize("step", [1, -1], ids=["host first", "guest first"])
def test_guest_lines_up_with_its_host(host_and_guest, step):
    since = [entry.ns - 100 * SECOND for entry in report(*host_and_guest[::step])]
    assert since == [0, SECOND + 1000, 2 * SECOND, 3 * SECOND + 3000, 4 * SECOND]


def test_host_and_guest_print_as_in_trace_cmd(host_and_guest, trace_cmd):
    args = ("report", "-t", "-i", "host.dat", "-i", "guest.dat")
    folder = host_and_guest[0].parent
    assert tracelathe(*args, cwd=folder).lines == trace_cmd(*args, cwd=folder).lines
