"""Damage costs no more than its packet, and is reported with its place."""

import shutil
import struct
from random import Random

import pytest

from tests.support.ctf_fixtures import session
from tests.support.ctf_packets import (
    BARE_TRACE,
    EVENT_SIZE,
    HEAD,
    LTTNG,
    metadata,
    packets_of,
    report_seconds,
    times_in,
    write_bare,
    write_trace,
)
from tests.support.ctf_types import write_random_trace
from tests.support.programs import tracelathe

PACKET = HEAD.size + 10 * EVENT_SIZE
THIRD = 2 * PACKET
FIFTH_EVENT = THIRD + HEAD.size + 4 * EVENT_SIZE
ALL = range(100)


def first_of_two(folder, environment):
    """Of two streams, each of five packets with ten events."""
    streams = [packets_of(ALL[:50], 10), packets_of(ALL[50:], 10)]
    return write_trace(folder, streams, metadata(environment=environment)) / "cpu0"


@pytest.fixture
def stream(tmp_path):
    return first_of_two(tmp_path, LTTNG)


def overwrite(stream, at, raw):
    with stream.open("r+b") as file:
        file.seek(at)
        file.write(raw)


def assert_loses(stream, lost, offset):
    result = report_seconds(stream.parent)
    assert (result.status, times_in(result)) == (3, [time for time in ALL if time not in lost])
    assert f"{stream} is damaged at byte {offset}" in result.err


@pytest.mark.parametrize(
    ("at", "raw", "lost", "offset"),
    [
        pytest.param(0, b"\0", range(10), 0, id="first magic"),
        pytest.param(THIRD, bytes(PACKET), range(20, 30), THIRD, id="zeroed"),
        pytest.param(THIRD + 4, b"\7", range(20, 30), THIRD, id="stream class"),
        pytest.param(THIRD + 36, b"\7", range(20, 30), THIRD, id="content size"),
        pytest.param(THIRD + 44, b"\7", [], THIRD, id="packet size past the end"),
        pytest.param(THIRD + 41, b"\5", [], THIRD, id="packet size into the next"),
        pytest.param(FIFTH_EVENT, b"\7", range(24, 30), FIFTH_EVENT, id="event id"),
        pytest.param(FIFTH_EVENT + 3, b"\7", range(24, 30), FIFTH_EVENT, id="event time"),
    ],
)
def test_overwritten(stream, at, raw, lost, offset):
    overwrite(stream, at, raw)
    assert_loses(stream, lost, offset)


@pytest.mark.parametrize(("size", "kept"), [(THIRD + 9, 20), (FIFTH_EVENT + 5, 24)])
def test_cut_short(stream, size, kept):
    stream.write_bytes(stream.read_bytes()[:size])
    assert_loses(stream, range(kept, 50), THIRD)


@pytest.mark.parametrize("rest", ["", "; }; };\nevent { name = b; id = 2; };"])
def test_bad_declaration_costs_only_its_events(tmp_path, rest):
    text = f"""{BARE_TRACE}stream {{ event.header := struct {{ u8 id; }}; }};
event {{ name = a; }};
event {{ name = cut; id = 1; fields := struct {{ u{rest}"""
    result = tracelathe.run("report", write_bare(tmp_path, text, b"\0\2"))
    assert (result.status, result.lines) == (3, ["a: ", "b: "] if rest else ["a: "])
    assert "metadata: line 9, column " in result.err


def test_zeroed_events_of_any_tracer(tmp_path):
    stream = write_trace(tmp_path, [packets_of(ALL, 50)]) / "cpu0"
    overwrite(stream, HEAD.size + 20 * EVENT_SIZE, bytes(10 * EVENT_SIZE))
    assert_loses(stream, range(20, 50), HEAD.size + 20 * EVENT_SIZE)


@pytest.mark.parametrize("environment", ["", LTTNG.replace("13", "10")])
@pytest.mark.parametrize("late", [[24], [24, 25], [29], range(20, 30)])
def test_time_after_the_packets_end_costs_its_event(tmp_path, environment, late):
    stream = first_of_two(tmp_path, environment)
    offsets = [FIFTH_EVENT + (time - 24) * EVENT_SIZE for time in late]
    for offset in offsets:
        overwrite(stream, offset + 3, b"\7")
    assert_loses(stream, late, offsets[0])


def test_late_event_that_is_larger_than_a_window(tmp_path):
    text = f"""{BARE_TRACE}stream {{ packet.context := struct {{ u64 timestamp_end, packet_size; }};
        event.header := struct {{ u64 timestamp; }}; }};
        event {{ name = e; fields := struct {{ string s; }}; }};"""
    events = b"".join(struct.pack("<Q", time) + b"a" * 300_000 + b"\0" for time in (1, 1 << 40, 3))
    packets = struct.pack("<2Q", 9, 8 * (16 + len(events))) + events + struct.pack("<2Q", 19, 128)
    result = report_seconds(write_bare(tmp_path, text, packets))
    assert (result.status, times_in(result)) == (3, [1, 3])


@pytest.mark.parametrize(
    ("environment", "number"), [("", 0), ("", 2), ("", 4), (LTTNG, 0), (LTTNG, 2)]
)
@pytest.mark.parametrize("end", [None, -5, 0, 4], ids=["unset", "before", "at begin", "inside"])
def test_wrong_end_of_a_packet_costs_no_event(tmp_path, environment, number, end):
    times = range(100, 150)
    packets = packets_of(times, 10)
    packets[number].end = 0 if end is None else packets[number].times[0] + end
    result = report_seconds(write_trace(tmp_path, [packets], metadata(environment=environment)))
    assert (result.status, times_in(result)) == (0 if end is None else 3, list(times))


@pytest.mark.parametrize("size", [3, 7, 12])
def test_clock_that_wraps_in_wider_fields_costs_no_event(tmp_path, size):
    times = [(step * 100 + 550) % 1000 for step in range(48)]
    result = report_seconds(write_trace(tmp_path, [packets_of(times, size)]))
    assert times_in(result) == times


def test_a_narrow_end_may_have_wrapped(tmp_path):
    text = f"""{BARE_TRACE}stream {{ packet.context := struct {{ u8 timestamp_end; }};
        event.header := struct {{ u8 timestamp; }}; }}; event {{ name = e; }};"""
    result = report_seconds(write_bare(tmp_path, text, bytes([50, 200, 40])))
    assert (result.status, times_in(result)) == (0, [200, 296])


@pytest.mark.parametrize("environment", ["", LTTNG])
def test_packet_that_ends_before_it_begins(tmp_path, environment):
    stream = first_of_two(tmp_path, environment)
    overwrite(stream, THIRD + 22, b"\1")
    assert_loses(stream, range(20, 30), THIRD)


def test_unreadable_trace_does_not_cost_its_neighbour(tmp_path):
    write_trace(tmp_path / "a", [], "trace {")
    write_trace(tmp_path / "b", [packets_of(ALL, 10)])
    result = report_seconds(tmp_path)
    assert (result.status, times_in(result)) == (3, list(ALL))
    assert "a/metadata: line 1, column 8" in result.err


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ("", "takes no room"),
        ("u64 n; u64 a[n];", "runs past the end"),
        ("u64 n; struct { } a[n];", "larger than 16 MiB"),
        ("u16 n; struct { } a[n][n][n];", "larger than 16 MiB"),
        ("enum : u8 { a } tag; variant <tag> { u8 a; } v;", "chooses no option"),
    ],
)
def test_impossible_events(tmp_path, fields, complaint):
    text = f"{BARE_TRACE}event {{ name = e; fields := struct {{ {fields} }}; }};"
    result = tracelathe.run("report", write_bare(tmp_path, text, b"\xff" * 32))
    assert (result.status, result.out) == (3, "")
    assert complaint in result.err


@pytest.mark.parametrize("source", ["lttng-kernel-types", "lttng-ust-per-pid", "tsdl", "ctf2"])
def test_random_damage_ends_in_an_exit_status(tmp_path, source):
    if source.startswith("lttng"):
        shutil.copytree(session(source), tmp_path, dirs_exist_ok=True)
    else:
        write_random_trace(tmp_path, 1, source == "ctf2")
    files = sorted(path for path in tmp_path.rglob("*") if path.is_file() and path.stat().st_size)
    random = Random(source)
    for _ in range(40):
        path = random.choice(files)
        intact = path.read_bytes()
        raw = bytearray(intact)
        for _ in range(random.randint(1, 4)):
            raw[int(len(raw) * random.random() ** 3)] ^= 1 << random.randrange(8)
        path.write_bytes(raw)
        one, two = (tracelathe.run("report", f"--threads={n}", tmp_path) for n in (1, 2))
        assert one.status in (0, 1, 3), one.err
        assert one == two
        path.write_bytes(intact)
