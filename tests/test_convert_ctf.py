"""convert --to ctf and ctf2, and cut of CTF, as Babeltrace reads them."""

import json
import random
import re
import shutil
import struct

import pytest

from tests.support import ctf_fixtures, fixtures, perf_data, perf_fixtures
from tests.support.abi import BIG_32, LITTLE_64
from tests.support.ctf_packets import Packet, metadata, write_bare, write_trace
from tests.support.ctf_types import fragments, write_random_trace
from tests.support.events import EventFormat
from tests.support.programs import Program, babeltrace, reference_perf, tracelathe
from tests.support.scheduling import tables
from tests.support.synthetic import Trace
from tests.test_convert_perfetto import SWITCH_FIELDS
from tests.test_ctf_types import BYTE, ctf2_event, tsdl_event

SECONDS = ("--clock-seconds", "--no-delta")
SESSIONS = ["lttng-kernel-discarded", "lttng-kernel-overwritten", "lttng-kernel-types"]
SESSIONS += ["lttng-rotation", "lttng-ust", "lttng-ust-per-pid"]


@pytest.fixture
def reader():
    """Whichever release is installed; all read CTF 1.8."""
    if not shutil.which("babeltrace2"):
        pytest.skip("needs babeltrace2 to read what was written")
    return Program(("babeltrace2", *SECONDS))


@pytest.fixture
def convert(tmp_path):
    def run(*args, to="ctf"):
        out = tmp_path / f"out{len(list(tmp_path.glob('out*')))}"
        tracelathe("convert", *args, "--to", to, "-o", out)
        return out

    return run


def dependable(lines):
    """For an empty string, Babeltrace 2.0 may print that of an earlier event."""
    return sorted(re.sub(r'prefix = ".*", _bytes', "", line) for line in lines)


def losses(result):
    return sorted(re.findall(r"discarded \d+ \w+ between \S+ and \S+", result.err))


@pytest.mark.parametrize("ctf2", [False, True])
@pytest.mark.parametrize("seed", range(15))
def test_random_types_survive_a_round_trip(convert, tmp_path, seed, ctf2):
    (tmp_path / "in").mkdir()
    expected = write_random_trace(tmp_path / "in", seed, ctf2)
    there = convert(tmp_path / "in", to="ctf2")
    assert tracelathe("report", there).lines == expected
    if not ctf2:
        assert tracelathe("report", convert(there)).lines == expected
        assert tracelathe("report", convert(tmp_path / "in")).lines == expected


@pytest.mark.parametrize("name", SESSIONS)
def test_sessions_read_the_same(convert, reader, name):
    theirs, ours = reader(ctf_fixtures.session(name)), reader(convert(ctf_fixtures.session(name)))
    assert dependable(ours.lines) == dependable(theirs.lines)
    assert losses(ours) == losses(theirs)


@pytest.mark.corpus
@pytest.mark.parametrize("to", ["ctf", "ctf2"])
@pytest.mark.parametrize("name", SESSIONS)
def test_sessions_read_the_same_in_the_newest_babeltrace(convert, babeltrace2, name, to):
    theirs = babeltrace2(*SECONDS, ctf_fixtures.session(name))
    ours = babeltrace2(*SECONDS, convert(ctf_fixtures.session(name), to=to))
    assert sorted(ours.lines) == sorted(theirs.lines)
    assert losses(ours) == losses(theirs)


@pytest.mark.corpus
@pytest.mark.parametrize(
    "words",
    [
        "sched.perf",
        "callchain.perf",
        "clockid.perf --tod",
        "group-read.perf",
        "regs-data.perf",
        "tracepoints-callchain.perf --all",
    ],
)
@pytest.mark.parametrize("to", ["ctf", "ctf2"])
def test_values_are_those_of_perfs_own_conversion(convert, tmp_path, words, to):
    perf, read = reference_perf(), babeltrace()
    if not perf or not read:
        pytest.skip("needs perf 6.12 and babeltrace2 2.1.1 to compare with")
    name, *flags = words.split()
    source = perf_fixtures.recording(name)
    perf("data", "convert", "-f", *flags, "-i", source, "--to-ctf", tmp_path / "theirs")
    theirs = read(*SECONDS, tmp_path / "theirs").lines
    ours = read(*SECONDS, convert(source, *flags, to=to)).lines

    def comparable(lines):
        """perf puts on CPU 0 what has no CPU, and all side records. Our own fields come last."""
        keeps_cpu = name == "sched.perf"
        cut = (line if keeps_cpu else re.sub(r"\{ cpu_id = \d+ \}, ", "", line) for line in lines)
        return sorted(line.removesuffix(" }") + "," for line in cut)

    assert theirs
    for mine, known in zip(comparable(ours), comparable(theirs), strict=True):
        assert mine.startswith(known)


@pytest.mark.parametrize("abi", [LITTLE_64, BIG_32])
def test_random_tracepoints_keep_their_values(convert, reader, dat, abi):
    fields = ["s8 a", "u16 event", "s64 __b", "u8 c[3]", "char d[8]", "__data_loc s32[] e"]
    event, rng = EventFormat("demo", "mix", fields, '""'), random.Random(1)
    trace, expected = Trace(abi=abi, comms={7: "worker"}), []

    def listed(numbers):
        return "[" + ",".join(f" [{i}] = {n}" for i, n in enumerate(numbers)) + " ]"

    # Enough for several packets.
    for time in range(1, 5000):
        a, n, b = rng.randint(-128, 127), rng.getrandbits(16), rng.getrandbits(64) - 2**63
        c, d = list(rng.randbytes(3)), "é" * rng.randrange(2) + "x" * rng.randrange(1, 5)
        e = [rng.getrandbits(32) - 2**31 for _ in range(rng.randrange(4))]
        trace.cpu(2).add(time, event(a=a, event=n, __b=b, c=c, d=d, e=e), pid=7)
        expected.append(
            f'[0.{time:09}] demo:mix: {{ cpu_id = 2 }}, {{ tid = 7, procname = "worker" }}, '
            "{ common_type = 100, common_flags = 0, common_preempt_count = 0, common_pid = 7, "
            f'a = {a}, event = {n}, __b = {b}, c = {listed(c)}, d = "{d}", '
            f"e_size = {len(e)}, e = {listed(e)} }}"
        )
    out = convert(trace.write(dat))
    assert reader(out).lines == expected
    index = (out / "index/stream_2.idx").read_bytes()
    entries = list(struct.iter_unpack(">9Q", index[16:]))
    assert len(entries) > 1
    assert sum(entry[1] for entry in entries) == 8 * (out / "stream_2").stat().st_size
    assert (entries[0][3], entries[-1][4]) == (1, 4999)


def test_repeated_names_get_perfs_numbers(convert, reader, tmp_path):
    event = EventFormat("demo", "e", ["int perf_ip"], '""')
    recording = perf_data.Recording(
        [perf_data.Attr("demo:e", perf_data.USUAL | perf_data.Bit.RAW, format=event)]
    )
    raw = recording.raw(struct.pack("<HBBii", 1, 0, 0, 7, -5))
    source = recording.write(tmp_path / "perf.data", recording.sample(9, raw=raw))
    assert reader(convert(source)).out.endswith("common_pid = 7, perf_ip_dupl_1 = -5 }\n")


def test_what_perf_leaves_out(convert, reader, tmp_path):
    bit = perf_data.Bit
    fields = bit.TIME | bit.CPU | bit.ADDR | bit.BRANCH_STACK | bit.REGS_USER
    recording = perf_data.Recording([perf_data.Attr(fields=fields, registers=1)])
    data = recording.sample(5, cpu=1, addr=0xA, branch_stack=[1, 2, 3, 4], regs_user=[2, 0xB])
    data += recording.side(perf_data.Kind.LOST, 7, recording.words(1, 42), cpu=1)
    data += recording.side(perf_data.Kind.COMM, 8, recording.halves(7, 7) + b"name\0\0\0\0", cpu=3)
    result = reader(convert(recording.write(tmp_path / "perf.data", data), "--all"))
    assert "perf_addr = 0xA, " in result.lines[0]
    assert "perf_branches = [ [0] = 0x2, [1] = 0x3, [2] = 0x4 ]" in result.lines[0]
    assert "perf_user_regs = [ [0] = 0xB ]" in result.lines[0]
    assert 'perf_comm: { cpu_id = 3 }, { pid = 7, tid = 7, comm = "name"' in result.lines[1]
    assert losses(result) == ["discarded 42 events between [0.000000005] and [0.000000007]"]


def test_heads_of_packets_may_lie_across_two_writes(convert, reader, tmp_path):
    recording, rng = perf_data.Recording(), random.Random(1)
    times, records = range(10, 200_000, 10), []
    for time in times:
        records.append(recording.sample(time))
        if rng.random() < 0.3:
            records.append(recording.side(perf_data.Kind.LOST, time + 5, recording.words(1, 2)))
    result = reader(convert(recording.write(tmp_path / "perf.data", b"".join(records))))
    assert [int(line[3:12]) for line in result.lines] == list(times)
    assert len(losses(result)) == len(records) - len(times)


def test_late_events_keep_their_times(convert, reader, tmp_path):
    recording = perf_data.Recording()
    data = b"".join(recording.sample(t) + 2 * recording.end_of_round() for t in (50, 60, 40, 70))
    lines = reader(convert(recording.write(tmp_path / "perf.data", data))).lines
    assert [int(line[3:12]) for line in lines] == [40, 50, 60, 70]


def test_times_before_zero(convert, tmp_path, reader):
    recording = perf_data.Recording()
    source = recording.write(tmp_path / "perf.data", recording.sample(10**9))
    assert reader(convert(source, "--ts-offset", -3 * 10**9)).out.startswith("[-2.000000000]")


@pytest.mark.parametrize("name", ["instances", "lost", "graph-small", "printk", "func-stack"])
def test_recordings_lose_no_event(convert, reader, name):
    text = fixtures.trace_cmd_text(f"{name}.dat")
    result = reader(convert(fixtures.recording(name)))
    counted = json.loads(tracelathe("info", "--format=json", fixtures.recording(name)).out)
    assert len(result.lines) == counted["events"]
    lost = re.findall(r"discarded (\d+) event", result.err)
    assert sum(map(int, lost)) == sum(map(int, re.findall(r"(\d+) EVENTS DROPPED", text)))
    for function in re.findall(r'\bip_name = "(.*?)"|func_name = "(.*?)"', result.out)[:50]:
        assert "".join(function) in text
    for message in re.findall(r'message = "([\w ]*)"', result.out):
        assert message in text


def test_trace_compass_gets_old_states_only_on_request(convert, reader, dat):
    switch = EventFormat("sched", "sched_switch", SWITCH_FIELDS, '"%s", "I"')
    trace, states = Trace(), {0: 0, 1: 1, 2: 2, 0x20: 0x40, 0x80: 0x402, 0x100: 0}
    for time, state in enumerate(states, 1):
        trace.cpu(0).add(time, switch(prev_state=state))
    plain = convert(trace.write(dat))
    assert 'domain = "kernel";\n\ttracer_name = "perf";' in (plain / "metadata").read_text()
    assert re.findall(r"prev_state = (\d+)", reader(plain).out) == list(map(str, states))
    mapped = reader(convert(dat, "--for", "trace-compass")).out
    pairs = re.findall(r"prev_state = (\d+), prev_state_original = (\d+)", mapped)
    assert {int(old): int(new) for new, old in pairs} == states


def test_what_ctf_1_8_cannot_say_is_told(reader, tmp_path):
    optional = {
        "type": "optional",
        "selector-field-location": {"path": ["on"]},
        "field-class": BYTE,
    }
    members = {"on": BYTE | {"type": "fixed-length-boolean"}, "x-y": optional}
    (tmp_path / "in").mkdir()
    write_bare(tmp_path / "in", ctf2_event(**members), b"\1\7")
    notices = tracelathe("convert", tmp_path / "in", "-o", tmp_path / "a.ctf").err
    assert all(word in notices for word in ("booleans", "optional", "codes"))
    assert re.fullmatch(
        r"e: \{ on = 1, x_2dy = .*value = \{ 7 \} \} \}\n", reader(tmp_path / "a.ctf").out
    )


@pytest.mark.parametrize("name", ["packet_seq_num", "timestamp_begin"])
def test_a_packets_own_field_with_a_reserved_name(reader, tmp_path, name):
    def structure(member):
        return {"type": "structure", "member-classes": [{"name": member, "field-class": BYTE}]}

    stream = {"type": "data-stream-class", "packet-context-field-class": structure(name)}
    event = {"type": "event-record-class", "name": "e", "payload-field-class": structure("a")}
    (tmp_path / "in").mkdir()
    trace = write_bare(tmp_path / "in", fragments(stream, event), b"\1\2")
    assert "'_own'" in tracelathe("convert", trace, "-o", tmp_path / "a.ctf").err
    assert reader(tmp_path / "a.ctf").lines == [f"e: {{ {name}_own = 1 }}, {{ a = 2 }}"]
    tracelathe("convert", trace, "-o", tmp_path / "a.ctf2")
    assert tracelathe("report", tmp_path / "a.ctf2").lines == [f"e: {{ {name} = 1 }}, {{ a = 2 }}"]


def test_an_empty_array_of_variants_adds_no_padding(convert, tmp_path):
    """In CTF 1.8, neither has an alignment of its own."""
    fields = "u8 n; enum : u8 { a } t; integer { size = 3; } b; variant <t> { u8 a; } v[n];"
    (tmp_path / "in").mkdir()
    written = convert(write_bare(tmp_path / "in", tsdl_event(fields), b"\0\0\1")) / "stream"
    content_size, packet_size = struct.unpack_from("=QQ", written.read_bytes(), 20)
    assert packet_size - content_size == 5


def test_cycles_of_another_frequency_stay(convert, tmp_path, reader):
    packets = [Packet([7, 9], 0), Packet([20, 31], 1, discarded=4), Packet([50], 4, discarded=4)]
    source = write_trace(tmp_path / "in", [packets], metadata("freq = 3; offset = 5;"))
    theirs, ours = reader(source), reader(convert(source))
    assert (ours.lines, losses(ours)) == (theirs.lines, losses(theirs))
    assert len(losses(ours)) == 2


def test_inputs_of_several_formats_are_merged_by_readers(convert, reader, dat, tmp_path):
    trace, recording = Trace(clock="perf"), perf_data.Recording()
    trace.cpu(0).add(20, EventFormat("demo", "e", [], '""')())
    samples = recording.write(tmp_path / "perf.data", recording.sample(10) + recording.sample(30))
    lines = reader(convert(trace.write(dat), samples)).lines
    assert ["demo:e" in line for line in lines] == [False, True, False]


@pytest.mark.parametrize("to", ["ctf", "ctf2"])
def test_a_mix_with_lttng_is_read_back(convert, to):
    session = ctf_fixtures.session("lttng-kernel-discarded")
    mix = (session, "--ts-offset", 0, fixtures.recording("v6"))
    assert tables("info", convert(*mix, to=to))["events"] == tables("info", *mix)["events"]


def test_lttng_is_merged_with_other_formats_by_readers(convert, reader, dat):
    trace, session = Trace(clock="mono"), ctf_fixtures.session("lttng-kernel-types")
    trace.cpu(0).add(20, EventFormat("demo", "e", [], '""')())
    out = convert(trace.write(dat), "--ts-offset", 0, session)
    lines = reader(out).lines
    assert lines[0].startswith("[0.000000020]")
    assert len(lines) == len(reader(session).lines) + 1 == len(tracelathe("babeltrace", out).lines)


@pytest.mark.parametrize("name", ["lttng-ust", "lttng-kernel-types"])
def test_cut_has_the_selection_and_the_state_dump(reader, tmp_path, name):
    source = ctf_fixtures.session(name)
    lines = reader(source).lines
    begin, end = (lines[len(lines) * n // 10][1:21] for n in (7, 8))
    tracelathe("cut", source, "--begin", begin, "--end", end, "-o", tmp_path / "cut")
    state = re.compile(r" lttng_(ust_)?(statedump|lib:)")
    expected = [e for e in lines if e[1:21] <= end and (e[1:21] >= begin or state.search(e))]
    assert dependable(reader(tmp_path / "cut").lines) == dependable(expected)


def test_cut_by_event_keeps_losses(reader, tmp_path):
    source = ctf_fixtures.session("lttng-kernel-discarded")
    tracelathe("cut", source, "--event", "sched_switch", "-o", tmp_path / "cut")
    theirs, ours = reader(source), reader(tmp_path / "cut")
    kept = re.compile(r" (sched_switch|lttng_statedump_\w+): ")
    assert sorted(ours.lines) == sorted(filter(kept.search, theirs.lines))
    assert losses(ours) == losses(theirs) != []


def test_other_tools_command_lines_and_overwriting(reader, tmp_path):
    out, source = tmp_path / "out", ctf_fixtures.session("lttng-kernel-types")
    (tmp_path / "perf").symlink_to(tracelathe.command[0])
    words = ("data", "convert", "--force", "-i", perf_fixtures.recording("sched.perf"))
    Program((str(tmp_path / "perf"),))(*words, f"--to-ctf={out}")
    (out / "notes").write_text("my own notes")
    assert "--overwrite" in tracelathe.run("babeltrace", source, "-o", "ctf", "-w", out).err
    tracelathe("babeltrace", source, "-o", "ctf", "-w", out, "--overwrite")
    assert not list(out.rglob("perf_stream*"))
    (out / "notes").unlink()
    assert sorted(reader(out).lines) == sorted(reader(source).lines)


def test_tod_needs_a_reference(tmp_path):
    source = perf_fixtures.recording("sched.perf")
    result = tracelathe.run("convert", source, "--tod", "--to-ctf", tmp_path / "out")
    assert (result.status, list(tmp_path.iterdir())) == (1, [])
    assert "time of day" in result.err


def test_output_does_not_depend_on_threads(convert):
    source = ctf_fixtures.session("lttng-kernel-discarded")
    one, four = (convert(source, "--threads", n) for n in "14")
    for path in filter(lambda path: path.is_file(), one.rglob("*")):
        assert path.read_bytes() == (four / path.relative_to(one)).read_bytes()
