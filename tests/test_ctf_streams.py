"""Clocks, packets, the index, losses, and traces in several files and folders."""

import json
import re
import resource
import struct

import pytest

from tests.support.ctf_fixtures import warnings
from tests.support.ctf_packets import (
    HEAD,
    LTTNG,
    Packet,
    metadata,
    packets_of,
    report_seconds,
    times_in,
    write_trace,
)
from tests.support.programs import tracelathe

UUID = "2a6422d0-6cee-11e0-8c08-cb07d7b3a564"
SECOND = 10**9


def losses(result):
    pattern = r"discarded (\d+ \w+) between \[0\.0*(\d+)\] and \[0\.0*(\d+)\]"
    return [re.search(pattern, line).groups() for line in warnings(result)]


def test_narrow_times_wrap(tmp_path):
    wrap = 1 << 27
    times = [wrap - 2, wrap - 1, wrap, wrap, 2 * wrap - 1, 2 * wrap + 5, 9 * wrap, 9 * wrap + 1]
    assert times_in(report_seconds(write_trace(tmp_path, [[Packet(times, 0)]]))) == times


@pytest.mark.parametrize("frequency", [1, 32768, SECOND, 2_100_000_001])
@pytest.mark.parametrize("offset", [0, -7, 5_000_000_123])
def test_cycles_become_exact_nanoseconds(tmp_path, frequency, offset):
    cycles = [frequency * 1000 + 7 * step for step in range(3000)]
    clock = f"freq = {frequency}; offset_s = 1700000000; offset = {offset};"
    write_trace(tmp_path, [packets_of(cycles, 1000)], metadata(clock))
    expected = [1700000000 * SECOND + (offset + count) * SECOND // frequency for count in cycles]
    assert times_in(report_seconds(tmp_path)) == expected
    lines = tracelathe("report", "--clock-cycles", tmp_path).lines
    assert [line[:38] for line in lines[1:]] == [f"[{n:020}] (+{7:012})" for n in cycles[1:]]


def test_offset_beyond_the_range_of_times(tmp_path):
    write_trace(tmp_path, [[Packet([5], 0)]], metadata("offset_s = 1351530929945824323;"))
    result = report_seconds(tmp_path)
    assert times_in(result) == [5]
    assert "count from the clock's zero" in result.err


def write_index(stream, packets, spoil=lambda entry: entry):
    raw, offset = struct.pack(">4I", 0xC1F1DCC1, 1, 1, 72), 0
    for packet in packets:
        size = len(packet.to_bytes(0))
        entry = [offset, 8 * size, 8 * size, packet.times[0], packet.times[-1], 0, 0, 0]
        raw, offset = raw + struct.pack(">9Q", *spoil(entry), packet.number), offset + size
    (stream.parent / "index").mkdir()
    (stream.parent / f"index/{stream.name}.idx").write_bytes(raw)


INDEXES = {
    "none": lambda stream, packets: None,
    "sound": write_index,
    "short": lambda stream, packets: write_index(stream, packets[:-2]),
    "misplaced": lambda *args: write_index(*args, lambda entry: [entry[0] // 2, *entry[1:]]),
    "zeroed": lambda *args: write_index(*args, lambda entry: [0] * len(entry)),
}


@pytest.mark.parametrize("index", INDEXES)
def test_windows_with_any_index(tmp_path, index):
    times = [100 + step // 3 * 10 for step in range(200)]  # equal ones straddle packets
    write_trace(tmp_path, [packets_of(times, 7)])
    INDEXES[index](tmp_path / "cpu0", packets_of(times, 7))
    for begin, end in [(0, 100), (120, 120), (121, 309), (700, 9000), (0, 9000)]:
        result = report_seconds(f"--timerange={begin}ns,{end}ns", tmp_path)
        assert (result.status, result.err) == (0, "")
        assert times_in(result) == [time for time in times if begin <= time <= end]


def test_window_does_not_decode_earlier_packets(tmp_path):
    stream = write_trace(tmp_path, [packets_of(range(1000), 100)]) / "cpu0"
    raw = bytearray(stream.read_bytes())
    raw[len(raw) * 3 // 10 - 8] = 7  # an unknown id
    stream.write_bytes(raw)
    assert report_seconds(tmp_path).status == 3
    result = report_seconds("--begin=900ns", tmp_path)
    assert (result.status, times_in(result)) == (0, list(range(900, 1000)))


def test_span_is_that_of_the_events_despite_empty_packets(tmp_path):
    empty = [Packet([], number, begin=number * 100, end=number * 100 + 1) for number in (0, 2, 3)]
    write_trace(tmp_path, [[empty[0], Packet([110, 120, 130], 1), *empty[1:]]])
    assert times_in(report_seconds("--begin=-10ns", tmp_path)) == [120, 130]
    assert times_in(report_seconds("--end=+10ns", tmp_path)) == [110, 120]
    assert "recorded from 0.000000000 to 0.000000301" in tracelathe("info", tmp_path).out


def test_losses_across_the_wrap_of_their_counter(tmp_path):
    top = 2**32
    packets = [Packet([10], 4, top - 9), Packet([20, 25], 5, top - 2), Packet([30, 35], 9, 3)]
    write_trace(tmp_path, [packets])
    later = [("5 events", "25", "35"), ("3 packets", "25", "30")]
    assert losses(report_seconds(tmp_path)) == [("7 events", "10", "25"), *later]
    assert losses(report_seconds("--begin=31ns", tmp_path)) == later[:1]
    info = json.loads(tracelathe("info", "--format=json", tmp_path).out)
    assert (info["lost_events"], info["uncounted_losses"]) == (12, 1)
    assert report_seconds("--strict", tmp_path).status == 4
    assert not report_seconds("-q", tmp_path).err


def test_loss_in_the_very_first_packet(tmp_path):
    write_trace(tmp_path, [[Packet([10, 20], 0, 6)]])
    assert losses(report_seconds(tmp_path)) == [("6 events", "10", "20")]


@pytest.mark.parametrize(
    ("environment", "fault"),
    [
        (LTTNG, {"end": 0}),
        (LTTNG.replace("13", "10"), {"end": 25}),
        ('tracer_name = "barectf"; tracer_major = 2; tracer_minor = 3;', {"begin": 25}),
    ],
)
def test_faults_of_tracers(tmp_path, environment, fault):
    packets = [Packet([10], 0), Packet([20, 30], 1, **fault), Packet([40], 2)]
    write_trace(tmp_path, [packets], metadata(environment=environment))
    for window, times in {
        "0ns,99ns": [10, 20, 30, 40],
        "26ns,30ns": [30],
        "15ns,22ns": [20],
    }.items():
        result = report_seconds("--timerange", window, tmp_path)
        assert (result.status, times_in(result)) == (0, times)


def test_overlapping_parts_are_one_stream_in_time_order(tmp_path):
    packets, text = packets_of(range(60), 10), metadata(uuid=UUID)
    write_trace(tmp_path / "a", [packets[2:]], text)
    write_trace(tmp_path / "b", [packets[:4]], text)
    for paths in ([tmp_path], [tmp_path / "a", tmp_path / "b"]):
        result = report_seconds(*paths)
        assert (times_in(result), result.err) == (list(range(60)), "")


@pytest.mark.parametrize(
    ("clocks", "related"),
    [
        (("absolute = true;", "absolute = true;"), True),
        ((f'uuid = "{UUID}";', f'uuid = "{UUID}";'), True),
        ((f'uuid = "{UUID}";', f'uuid = "{UUID[:-1]}0";'), False),
        (("absolute = true;", ""), False),
        (("", ""), False),
    ],
)
def test_only_related_clocks_are_merged(tmp_path, clocks, related):
    for first, clock in enumerate(clocks):
        write_trace(tmp_path / str(first), [[Packet([first, first + 2], 0)]], metadata(clock))
    result = report_seconds(tmp_path)
    assert (result.status, times_in(result)) == ((0, [0, 1, 2, 3]) if related else (1, []))
    assert related or "--clock-force-correlate" in result.err
    assert times_in(report_seconds("--clock-force-correlate", tmp_path)) == [0, 1, 2, 3]


def test_info_adds_up_the_streams_of_a_cpu(tmp_path):
    other = write_trace(tmp_path, [[Packet([1, 2], 0)], [Packet([3], 0)]]) / "cpu1"
    raw = bytearray(other.read_bytes())
    raw[HEAD.size - 4] = 0  # its cpu_id
    other.write_bytes(raw)
    info = json.loads(tracelathe("info", "--format=json", tmp_path).out)
    assert info["traces"][0]["instances"][0]["cpu_counts"] == {"0": 3}


def test_stream_intersection(tmp_path):
    write_trace(tmp_path, [packets_of(range(0, 50, 2), 5), packets_of(range(21, 90, 2), 5)])
    assert times_in(report_seconds("--stream-intersection", tmp_path)) == list(range(21, 49))


def test_five_thousand_streams_with_few_descriptors(tmp_path):
    count = 5000
    write_trace(tmp_path, (packets_of(range(cpu, 4 * count, count), 2) for cpu in range(count)))
    result = tracelathe(
        "report",
        "--clock-seconds",
        tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024)),
    )
    assert times_in(result) == list(range(4 * count))


def test_links_in_a_circle_and_hidden_files(tmp_path):
    folder = write_trace(tmp_path / "session/trace", [[Packet([1], 0)]])
    (tmp_path / "session/loop").symlink_to(tmp_path)
    (folder / ".swap").write_text("no packet")
    result = report_seconds(tmp_path)
    assert (result.status, times_in(result)) == (0, [1])
