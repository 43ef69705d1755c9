"""Damage costs only its own page, block, packet, record or line, and is reported if it shows."""

import struct

import pytest

from tests.support.demo import TICK, numbers, ticks
from tests.support.perf_data import USUAL, Attr, Bit, Kind, Recording
from tests.support.programs import tracelathe
from tests.support.survival import FORMATS, Subject
from tests.support.synthetic import SECOND
from tests.support.text import entries

MS = SECOND // 1000


@pytest.mark.parametrize("copies", [12, pytest.param(150, marks=pytest.mark.corpus)])
@pytest.mark.parametrize("name", FORMATS)
def test_events_outside_the_damage_survive(tmp_path, name, copies):
    subject = Subject(FORMATS[name], FORMATS[name].copy(tmp_path))
    assert len(subject.events) > 0.99 * len(subject.lines)
    for seed in range(copies):
        outcome = subject.damaged(seed)
        assert outcome.result.status in (0, 3), seed
        assert outcome.timed >= 0.99 * outcome.outside, seed
        assert outcome.way == "flip" or not outcome.is_silent, seed


@pytest.mark.parametrize("compression", ["none", "zstd"])
@pytest.mark.parametrize(("page", "leap"), [(1, 5 * MS), (3, SECOND), (6, 5 * MS), (6, SECOND)])
def test_page_dated_ahead_holds_nothing_back(dat, compression, page, leap):
    """Page 3 is the last of its block, and 6 the last but one of its CPU."""
    trace = ticks([], compression=compression, pages_per_chunk=4)
    for n in range(16):
        time = SECOND + n * MS
        if n % 2 == 0:
            trace.cpu(0).new_page(time)
        trace.cpu(n % 2).add(time, TICK(n=n))
    trace.cpu(0).pages[page].time += leap
    result = tracelathe.run("report", trace.write(dat))
    assert result.status == 3
    assert numbers(entries(result.out)) == [n for n in range(16) if n != 2 * page]


def script(path):
    result = tracelathe.run("script", "-F", "time", "-i", path)
    return result.status, [round(float(line.strip(" :")) * 1000) for line in result.lines]


@pytest.mark.parametrize("fields", [USUAL, USUAL | Bit.CALLCHAIN, USUAL | Bit.WEIGHT])
@pytest.mark.parametrize("victim", ["sample", "comm", "mmap", "fork", "round"])
@pytest.mark.parametrize("beyond", [0, 12])
def test_perf_record_that_takes_in_its_neighbours(dat, fields, victim, beyond):
    perf = Recording([Attr(fields=fields)])
    first = {
        "sample": perf.sample(MS),
        "comm": perf.comm(MS, "a-long-name"),
        "mmap": perf.mmap(MS, "/bin/true", range(4096, 8192)),
        "fork": perf.fork(MS, 1, 2, 2),
        "round": perf.end_of_round(),
    }[victim]
    rest = [perf.sample(n * MS) for n in range(2, 20)]
    size = struct.pack("<H", len(first) + 5 * len(rest[0]) + beyond)
    perf.write(dat, first[:6] + size + first[8:] + b"".join(rest))
    assert script(dat) == (3, list(range(2, 20)))


def test_perf_record_that_takes_in_the_compressed_ones(dat):
    perf = Recording()
    first = perf.comm(MS, "name")
    rest = perf.compressed(b"".join(perf.sample(n * MS) for n in range(2, 20)), Kind.COMPRESSED)
    perf.write(dat, first[:6] + struct.pack("<H", len(first) + 16) + first[8:] + rest)
    assert script(dat) == (3, list(range(2, 20)))


def test_perf_table_of_features_zeroed(dat):
    perf = Recording()
    data = perf.sample(MS)
    raw, table = perf.write(dat, data).read_bytes(), perf.data_offset() + len(data)
    dat.write_bytes(raw[:table] + bytes(32) + raw[table + 32 :])
    assert script(dat) == (3, [1])


def test_perf_sample_taken_for_a_hardware_trace(dat):
    perf = Recording([Attr(fields=USUAL | Bit.ADDR, id=1 << 40)])
    data = b"".join(perf.sample(n * MS) for n in range(1, 20))
    assert script(perf.write(dat, bytes([Kind.AUXTRACE]) + data[1:])) == (3, list(range(2, 20)))


def test_perf_record_of_an_unknown_type_is_mentioned(dat):
    perf = Recording()
    perf.write(dat, perf.sample(MS) + perf.record(50, bytes(8)))
    assert "unknown type" in tracelathe("report", dat).err


def test_perf_time_far_ahead_does_not_end_the_sorting(dat):
    """Each round has a sample that is earlier than the last of the round before."""
    perf = Recording()
    rounds = [[1, 10**9, 3], *([n, n + 3] for n in range(2, 20, 2))]
    data = (b"".join(perf.sample(n * 400 * MS) for n in each) for each in rounds)
    status, times = script(perf.write(dat, perf.end_of_round().join(data)))
    assert (status, len(times)) == (0, 21)
    assert [time for time in times if time > 2000] == sorted(time for time in times if time > 2000)


LINE = "a-1 [000] 1.00000{0}: e: n={0}00\n"


def test_zeros_that_join_two_lines(dat):
    start = "# tracer: nop\n" + LINE.format(1)
    dat.write_text(start + LINE.format(2)[:-2] + "\0" * 40 + "0\n" + LINE.format(4))
    result = tracelathe.run("report", dat)
    assert (result.status, result.out) == (3, start + LINE.format(4))


def test_text_that_is_cut_between_lines(dat):
    dat.write_text("# entries-in-buffer/entries-written: 2/9\n" + LINE.format(1))
    assert "1 of the 2 events" in tracelathe("report", dat).err


@pytest.mark.parametrize(("promised", "status", "said"), [(3, 3, "2 of 3"), (2, 0, "may be cut")])
def test_text_that_ends_inside_a_line(dat, promised, status, said):
    heading = f"# tracer: nop\n# entries-in-buffer/entries-written: {promised}/9   #P:1\n"
    dat.write_text(heading + LINE.format(1) + LINE.format(2)[:-2])
    result = tracelathe.run("report", dat)
    assert (result.status, result.lines[-1]) == (status, LINE.format(2)[:-2])
    assert said in result.err
