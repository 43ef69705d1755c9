"""No span crosses damage, or a loss that a file counts but does not mark."""

import json
from itertools import pairwise

import pytest

from tests.support.ctf_packets import Packet, write_trace
from tests.support.demo import TICK
from tests.support.options import cpu_stat
from tests.support.perf_data import Attr, Recording
from tests.support.programs import tracelathe
from tests.support.synthetic import SECOND, Trace

PAGE = 4096


def steps(path, event, *more, status=3):
    """The first and last time of each span from one event of a CPU to its next."""
    result = tracelathe.run(
        *("spans", "--start", event, "--stop", event, "--key", "common_cpu", *more),
        *("--top", 100_000, "--format", "json", path),
    )
    assert result.status == status
    return sorted((row["start_ns"], row["end_ns"]) for row in json.loads(result.out)["worst"])


def neighbours(*runs):
    return sorted(pair for run in runs for pair in pairwise(run))


def paged(*pages):
    trace = Trace()
    for times in pages:
        trace.cpu(0).new_page(times[0])
        for time in times:
            trace.cpu(0).add(time, TICK())
    return trace


PAGES = [[SECOND + 100 * page + 10 * step for step in range(10)] for page in range(3)]


def test_a_zeroed_page(dat):
    data = bytearray(paged(*PAGES).write(dat).read_bytes())
    start = data.index(PAGES[1][0].to_bytes(8, "little"))
    data[start : start + PAGE] = bytes(PAGE)
    dat.write_bytes(data)
    assert steps(dat, "tick") == neighbours(PAGES[0], PAGES[2])


@pytest.mark.parametrize("dropped", [0, 9])
def test_a_full_buffer(dat, dropped):
    first, second = PAGES[0] + PAGES[1], [time + 500 for time in PAGES[2]]
    trace = paged(PAGES[0], PAGES[1], second)
    trace.options.append(cpu_stat(0, dropped=dropped))
    runs = (first, second) if dropped else (first + second,)
    assert steps(trace.write(dat), "tick", status=0) == neighbours(*runs)


def test_a_cpu_is_blind_once_its_buffer_stays_full(dat):
    trace = paged(PAGES[0])
    trace.cpu(1).add(SECOND + 1000, TICK())
    trace.options.append(cpu_stat(0, dropped=9))
    quality = json.loads(tracelathe("summary", "--format", "json", trace.write(dat)).out)["quality"]
    assert (quality[0]["lost_events"], quality[0]["blind_ns"]) == (9, 910)


def test_a_broken_packet(tmp_path):
    packets = [Packet([100 * n + 10, 100 * n + 20, 100 * n + 40], n) for n in range(3)]
    path = write_trace(tmp_path / "trace", [packets])
    data = bytearray((path / "cpu0").read_bytes())
    data[len(data) // 3] ^= 0xFF
    (path / "cpu0").write_bytes(data)
    found = steps(path, "*")
    assert [end - start for start, end in found] == [10, 20, 10, 20]


def test_a_broken_record(tmp_path):
    recording = Recording([Attr()])
    records = [recording.sample(time) for time in PAGES[0]]
    records[4] = bytes(len(records[4]))
    path = recording.write(tmp_path / "perf.data", b"".join(records) + recording.end_of_round())
    assert steps(path, "*") == neighbours(PAGES[0][:4], PAGES[0][5:])


def test_a_broken_line(tmp_path):
    lines = [f" t-1 [000] d..2 1.00000{n}: tick: n=1\n" for n in range(5)]
    lines[2] = " t-1 [0\n"
    (tmp_path / "trace").write_text("# tracer: nop\n" + "".join(lines))
    times = [SECOND + 1000 * n for n in range(5)]
    assert steps(tmp_path / "trace", "tick") == neighbours(times[:2], times[3:])
