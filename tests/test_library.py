"""The C library, through programs that are built against an installed copy."""

import errno
import gzip
import json
import re
from collections import Counter, defaultdict
from functools import cache

import pytest

from tests.support import ctf_fixtures, perf_fixtures
from tests.support.differences import against_trace_cmd
from tests.support.fixtures import recording, trace_cmd_text, unpacked_folder
from tests.support.library import STRICT, build, installed_libraries, pkg_config, sanitizers
from tests.support.programs import ROOT, Program, split_lines, tracelathe
from tests.support.table_readers import (
    MISSING,
    flattened,
    json_lines,
    tables_python,
    without_nulls,
)

pytestmark = pytest.mark.native

EXAMPLES = ROOT / "examples"
HEADER = ROOT / "include/tracelathe/tracelathe.h"
LINE = re.compile(r" *(.+?)-(\d+) +\[(\d+)\] \S+ +(\d+)\.(\d{9}): (\w+): +(.*)")


def user():
    return build(ROOT / "tests/programs/library_user.c")


def from_bytes(value):
    """The program writes each byte as a character."""
    if isinstance(value, dict):
        return {key: from_bytes(item) for key, item in value.items()}
    if isinstance(value, list):
        return [from_bytes(item) for item in value]
    return value.encode("latin-1").decode(errors="replace") if isinstance(value, str) else value


def parsed(*args):
    return [from_bytes(json.loads(line)) for line in user()(*args).lines]


def tables(*args):
    found = {}
    for item in parsed(*args):
        if isinstance(item, str):
            rows = found[item] = []
        else:
            rows.append(item)
    return found


@cache
def reference_lines():
    """trace-cmd's text for v6.dat: comm, tid, cpu, time, event and the rest of each line."""
    lines = map(LINE.fullmatch, split_lines(trace_cmd_text("-t v6.dat")))
    return [(m[1], int(m[2]), int(m[3]), int(m[4] + m[5]), m[6], m[7]) for m in lines if m]


def reference_switches():
    return [line for line in reference_lines() if line[4] == "sched_switch"]


def test_both_libraries_define_what_the_header_declares_and_no_more():
    declared = set(re.findall(r"^[^ /].*?\b(tl_\w+)\(", HEADER.read_text(), re.MULTILINE))
    for option, name, version in (("-D", "so", "@@TRACELATHE_0.1"), ("-g", "a", "")):
        path = installed_libraries() / f"libtracelathe.{name}"
        symbols = [line.split() for line in Program(("nm",))(option, "--defined-only", path).lines]
        found = {words[2] for words in symbols if len(words) == 3 and words[1] != "A"}
        assert found == {function + version for function in declared}


def test_the_library_needs_nothing_that_prints_or_handles_signals():
    needed = Program(("nm",))("-Du", installed_libraries() / "libtracelathe.so").out
    assert "pthread_create" in needed
    assert not re.findall(r" (exit|signal|sigaction|printf|puts|perror|stdout|stderr)\b", needed)


@pytest.mark.parametrize("compiler", ["cc -xc -std=c99", "g++ -xc++ -std=c++11"])
def test_the_header_stands_alone(compiler):
    source = b"#include <tracelathe/tracelathe.h>\n"
    flags = (*STRICT, *pkg_config("--cflags"), "-fsyntax-only", "-")
    assert not Program(tuple(compiler.split()))(*flags, input=source).err


@pytest.mark.parametrize("kind", ["shared", "static", "c++"])
def test_example_count_switches(kind):
    switches = Counter(line[2] for line in reference_switches())
    runnable = Counter(line[2] for line in reference_switches() if re.search(r"\] R\+? =", line[5]))
    program = build(EXAMPLES / "count_switches.c", kind)
    assert runnable
    assert program(recording("v6")).lines == [
        f"CPU {cpu}: {switches[cpu]} switches, {runnable[cpu]} from a runnable task"
        for cpu in sorted(switches)
    ]
    needs = Program(("readelf", "-d"))(program.command[0]).out
    assert ("libtracelathe.so.0" in needs) == (kind != "static")


def test_example_second_half():
    times = [line[3] for line in reference_lines()]
    count = sum(time >= times[0] // 2 + times[-1] // 2 for time in times)
    expected = split_lines(trace_cmd_text("v6.dat"))[-count:]
    assert build(EXAMPLES / "second_half.c")(recording("v6")).lines == expected


def test_example_worst_latency(dat):
    hog = EXAMPLES / "hog.dat"
    worst = json.loads(tracelathe("latency", "--format", "json", hog).out)["worst"][0]
    out = build(EXAMPLES / "worst_latency.c")(hog, dat).out
    assert out == f"thread {worst['tid']} waited {worst['latency_ns']} ns\n"
    times = [line["ts_ns"] for line in json_lines(dat)]
    assert worst["woken_ns"] in times
    assert max(times) <= worst["woken_ns"] + 1_000_000


def test_example_arrow_columns():
    lines = build(EXAMPLES / "arrow_columns.c")("sched_switch", recording("v6")).lines
    assert lines[:6] == ["ts_ns l", "cpu i", "pid i", "tid i", "comm u", "prev_comm u"]
    assert lines[-1] == f"{len(reference_switches())} rows until {reference_switches()[-1][3]}"


@pytest.mark.parametrize("threads", [1, 3])
def test_events_are_those_of_trace_cmd(threads):
    events = parsed("events", "-", recording("v6"), f"+threads={threads}")
    found = [(event["tid"], event["cpu"], event["ts_ns"], event["event"]) for event in events]
    assert found == [line[1:5] for line in reference_lines()]
    switches = [event for event in events if event["event"] == "sched_switch"]
    for event, line in zip(switches, reference_switches(), strict=True):
        assert line[5].endswith("> {next_comm}:{next_pid} [{next_prio}]".format(**event["fields"]))
        assert not event["tid"] or event["comm"] == event["fields"]["prev_comm"]


def test_fields_of_every_event_are_those_of_the_json_target():
    trace = recording("all-events-6.12")
    expected = [(line["ts_ns"], line["comm"], line["fields"]) for line in json_lines(trace)]
    events = parsed("events", "-", trace, "+remarks", "+stacks")
    assert [(event["ts_ns"], event["comm"], event["fields"]) for event in events] == expected


def test_a_field_of_another_class_reads_as_nothing():
    trace = recording("v6")
    own = user()("fields", "sched:sched_switch", trace, "+event=sched_switch").lines
    other = user()("fields", "sched_switch", trace, "+event=sched_waking").lines
    assert {"prev_comm 3 1 0", "next_comm 3 1 0"} < set(own)
    assert [line.split()[2:] for line in other] == [["0", "0"]] * len(own)


def test_seeking_back_and_forth_keeps_names_and_the_window():
    everything = parsed("events", "-", recording("v6"))
    times = [event["ts_ns"] for event in everything]
    targets = [times[-2], times[len(times) // 2], 0, times[-1] + 1, times[20] + 1]
    expected = [
        event
        for target in targets
        for event in [e for e in everything if e["ts_ns"] >= max(target, times[10])][:3]
    ]
    word = " ".join(map(str, targets))
    assert parsed("seek", word, recording("v6"), f"@begin-ns={times[10]}") == expected


def test_saved_names_are_those_that_trace_cmd_shows():
    expected = reference_lines()[-3:]
    found = parsed("seek", expected[0][3], recording("v6"), "+saved-names")
    assert [(event["comm"], event["ts_ns"]) for event in found] == [(e[0], e[3]) for e in expected]


def test_options_of_a_call_replace_those_of_the_handle():
    args = ("@event=sched_waking", "@cpu=1", "+event=sched_switch")
    found = [event["ts_ns"] for event in parsed("events", "-", recording("v6"), *args)]
    assert found
    assert found == [line[3] for line in reference_switches() if line[2] == 1]


def test_an_offset_binds_to_the_input_before_it():
    trace, shift = recording("v6"), 10**12
    events = parsed("events", "-", f"@input={trace}", f"@ts-offset={shift}", trace)
    assert [(event["source"], event["ts_ns"]) for event in events] == [
        *((1, line[3]) for line in reference_lines()),
        *((0, line[3] + shift) for line in reference_lines()),
    ]


@pytest.mark.parametrize("name", ["v6", "graph-small", "lost", "instances"])
def test_formatted_events_are_trace_cmds_lines(name):
    expected = split_lines(trace_cmd_text(f"{name}.dat"))
    lines = user()("events", "text", recording(name), "+style", "+remarks").lines
    assert against_trace_cmd(lines, expected[1:]) == []
    assert against_trace_cmd(user()("report", "-", recording(name)).lines, expected) == []


def test_formatted_events_are_babeltraces_lines():
    name = "lttng-kernel-types"
    found = user()(
        "events", "text", ctf_fixtures.session(name), "+style", env={"TZ": ctf_fixtures.ZONE}
    ).out
    assert found == ctf_fixtures.answer(name).out


def test_formatted_events_and_stacks_are_perfs(tmp_path):
    trace = perf_fixtures.recording("callchain.perf")
    expected = perf_fixtures.answers()["-i callchain.perf"]
    symfs = f"@symfs={tmp_path}"
    assert user()("events", "text", trace, symfs, "+style=perf").out == expected
    events = parsed("events", "stacks", trace, symfs, "+stacks")
    kernel = [f"{frame[0]:x}" for event in events for frame in event["stack"] if frame[0] >> 63]
    assert kernel
    assert kernel == re.findall(r"^\t(f{4}\w{12}) ", expected, re.MULTILINE)


def test_stacks_of_ftrace_join_their_events():
    events = parsed("events", "stacks", recording("event-stacks"), "+stacks")
    expected = re.findall(r"^=> (\S+) \(", trace_cmd_text("event-stacks.dat"), re.MULTILINE)
    assert expected
    assert sorted(frame[1] for event in events for frame in event["stack"]) == sorted(expected)


def rows_by_event(*args):
    expected = defaultdict(list)
    for line in json_lines(*args):
        expected[line["event"].rpartition(":")[2]].append(flattened(line))
    return expected


@pytest.mark.parametrize("options", [("+threads=1",), ("+threads=3", "+dictionaries")])
def test_all_tables_in_one_pass(options):
    for trace in (recording("all-events-6.12"), ctf_fixtures.session("lttng-kernel-types")):
        found = tables("result", "events", trace, *options)
        assert list(found) == sorted(found)
        assert without_nulls(found) == rows_by_event(trace)


def test_a_stream_outlives_its_trace_and_starts_afresh():
    trace = recording("v6")
    found = tables("table", "sched_switch", trace, trace, "+flatten")["sched_switch"]
    assert [row["ts_ns"] for row in found] == sorted(line[3] for line in 2 * reference_switches())
    assert {"context.flags", "context.preempt_count", "trace"} < found[0].keys()
    assert tables("table", "sched_switch", trace, "+end-ns=0") == {"sched_switch": []}


def test_a_table_is_not_confused_by_longer_names(tmp_path):
    (tmp_path / "metadata").write_text("""/* CTF 1.8 */
        typealias integer { size = 8; } := byte;
        trace { major = 1; minor = 8; byte_order = le; };
        stream { event.header := struct { byte id; }; };
        event { name = wakeup; id = 0; fields := struct { byte a; }; };
        event { name = wakeup_new; id = 1; fields := struct { byte b; }; };""")
    (tmp_path / "stream").write_bytes(bytes([0, 7, 1, 8, 0, 9]))
    assert [row["a"] for row in tables("table", "wakeup", tmp_path)["wakeup"]] == [7, 9]
    assert len(tracelathe("report", "--event", "wakeup", tmp_path).lines) == 2


def test_pyarrow_finds_the_columns_of_convert(tmp_path):
    python = tables_python() or pytest.skip(MISSING)
    if sanitizers():
        pytest.skip("Python cannot load a library that needs a sanitizer's runtime")
    script = Program((python.command[0], str(ROOT / "tests/programs/read_streams.py")))
    for trace in (recording("event-stacks"), ctf_fixtures.session("lttng-kernel-types")):
        out = tmp_path / f"{trace.name}.arrow"
        tracelathe("convert", trace, "-o", out)
        rows = script(installed_libraries() / "libtracelathe.so", trace, out).out
        assert int(rows) == len(json_lines(trace))


@pytest.mark.parametrize(
    "command",
    [
        "latency --sort=count --top=3",
        "summary",
        "why",
        "spans --start=sched_waking --stop=sched_wakeup --key=pid",
    ],
)
def test_analyses_give_the_commands_tables_and_text(command):
    name, *options = command.split()
    hog, given = EXAMPLES / "hog.dat", [f"+{option[2:]}" for option in options]
    expected = json.loads(tracelathe(name, *options, "--format=json", hog).out)
    found = tables("result", name, hog, *given)
    assert found == {key: [pytest.approx(row) for row in rows] for key, rows in expected.items()}
    if not options:
        assert user()("text", name, hog, "+text").out == tracelathe(name, hog).out


def test_diff_and_flame_graph():
    hog = EXAMPLES / "hog.dat"
    found = tables("diff", "latency", hog, "+fail-over=count=0")
    for side, half in (("before", "+end=50%"), ("after", "+begin=50%")):
        rows = tables("result", "latency", hog, half)["tasks"]
        total = sum(row[f"{side}_count"] or 0 for row in found["tasks"])
        assert total == sum(row["count"] for row in rows) > 0
    assert "exceeded" in found
    stacks = recording("event-stacks")
    assert user()("text", "flame", stacks, "+svg").out == tracelathe("flame", stacks, "-o-").out


def test_sql_in_many_batches_with_mixed_columns():
    query = """WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 65540)
        SELECT i, CASE i % 3 WHEN 0 THEN 'é' WHEN 1 THEN i END AS mixed, iif(i, 0.5, 2) AS x
        FROM n"""
    lines = user()("result", query, recording("v6")).lines
    assert lines[65542] == '"quality"'
    assert [from_bytes(json.loads(lines[1 + i])) for i in (0, 65536, 65540)] == [
        {"i": 0, "mixed": "é", "x": 2},
        {"i": 65536, "mixed": "65536", "x": 0.5},
        {"i": 65540, "mixed": None, "x": 0.5},
    ]


def test_info():
    found, lines = tables("result", "info", recording("v6")), reference_lines()
    assert list(found["info"][0].values()) == [len(lines), lines[0][3], lines[-1][3], 0, 0]
    counts = {row["event"]: row["count"] for row in found["event_counts"]}
    assert counts == Counter(line[4] for line in lines)
    assert [row["path"] for row in found["sources"]] == [str(recording("v6"))]


def test_convert_and_cut(tmp_path, dat):
    user()("cut", dat, recording("v6"), "@event=sched_switch")
    user()("convert", tmp_path / "out", dat, "+to=json")
    found = [json.loads(line)["ts_ns"] for line in (tmp_path / "out").read_text().splitlines()]
    assert found == [line[3] for line in reference_switches()]
    before = dat.read_bytes()
    assert user().run("cut", dat, dat).status == 1
    assert dat.read_bytes() == before


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("events - missing.dat", f"system {errno.ENOENT}: .*missing.dat"),
        (f"events - {HEADER}", "foreign 0: "),
        ("events -", "usage 0: name at least one trace"),
        ("events - v6.dat @evnt=x", "usage 0: there is no option 'evnt' here; did you mean event"),
        ("events - v6.dat @event=sched_swich", "usage 0: .*did you mean sched_switch"),
        ("events - v6.dat +cpu", "usage 0: the option 'cpu' needs a value"),
        ("events - v6.dat +strict=no", "usage 0: the option 'strict' takes no value"),
        ("events - v6.dat +stream-intersection", "usage 0: .*when the trace is opened"),
        ("events - v6.dat +style=fancy", "usage 0: there is no style"),
        ("events - v6.dat +clock-gmt", "usage 0: clock-gmt: "),
        ("events text v6.dat", "usage 0: .*option 'style'"),
        ("events stacks v6.dat", "usage 0: .*option 'stacks'"),
        ("table sched v6.dat", "usage 0: a table holds one kind of event"),
        ("result latncy v6.dat", "usage 0: .*did you mean latency"),
        ("result latency v6.dat +begin=99999", "failed 0: the window lies outside"),
        ("text events v6.dat", "usage 0: tables of events have no text"),
        ("report closed v6.dat", f"system {errno.EPIPE}: "),
        ("events - lost.dat +strict", "check 0: lost.dat: the tracer lost"),
        ("table sched_switch lost.dat +strict", "check 0: lost.dat: the tracer lost"),
        ("interrupt - all-events-6.12.dat", "cancelled 0: "),
    ],
)
def test_errors_have_kinds(args, message):
    result = user().run(*args.split(), cwd=unpacked_folder())
    assert result.status == 1
    assert re.match(message, result.err)


def test_a_streams_last_error_is_utf_8(tmp_path):
    path = tmp_path / "lost\udcff.dat"
    path.symlink_to(recording("lost"))
    result = user().run("table", "sched_switch", path, "+strict")
    assert "lost\ufffd.dat: the tracer lost" in result.lines[-1]


def test_losses_and_damage_are_warnings(dat):
    lost = json.loads(tracelathe("info", "--format=json", recording("lost")).out)["lost_events"]
    assert re.fullmatch(f"loss: .* {lost} events\n", user()("events", "-", recording("lost")).err)
    dat.write_bytes(recording("v6").read_bytes()[:-5000])
    result = user()("events", "-", dat)
    assert 0 < len(result.lines) < len(reference_lines())
    assert f"damage: {dat} is damaged at byte" in result.err


def test_threads_share_a_trace():
    assert user()("threads", "-", recording("v6")).lines == [str(len(reference_lines()))] * 4


@pytest.mark.parametrize("way", ["thread", "poll"])
def test_an_endless_query_is_cancelled(way):
    result = user()("cancel", way, recording("v6"))
    assert result.err == "cancelled 0: cancelled\n"
    assert result.lines == [str(len(reference_lines()))]


def test_opening_is_cancelled(tmp_path):
    packed = tmp_path / "trace.dat.gz"
    packed.write_bytes(gzip.compress(recording("v6").read_bytes(), 1))
    result = user()("cancel-opening", "-", packed)
    assert result.err == "cancelled 0: cancelled\n"
    assert result.lines == [str(len(reference_lines()))]


def test_a_forked_child_reads_and_leaves_the_parents_files_alone(tmp_path):
    if sanitizers() == "thread":
        pytest.skip("ThreadSanitizer allows no threads in the child of a process with threads")
    packed = tmp_path / "v6.dat.gz"
    packed.write_bytes(gzip.compress(recording("v6").read_bytes(), 1))
    result = user()("fork", "-", packed, "+threads=1")
    assert result.lines == [str(len(reference_lines()))] * 2
    assert re.fullmatch("usage 0: .* forked child.*\n", result.err)
