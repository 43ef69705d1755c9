"""convert to JSON lines, CSV, Arrow and Parquet."""

import csv
import io
import json
import re
import struct
from collections import defaultdict

import pytest

from tests.support import ctf_fixtures, fixtures, perf_fixtures
from tests.support.abi import BIG_32, LITTLE_64
from tests.support.ctf_packets import BARE_TRACE, write_bare
from tests.support.ctf_types import write_random_trace
from tests.support.events import EventFormat
from tests.support.programs import (
    SHARED,
    TRACELATHE,
    Program,
    reference_perf,
    tracelathe,
    unpack_shared,
)
from tests.support.synthetic import SECOND, Trace
from tests.support.table_readers import (
    MISSING,
    flattened,
    json_lines,
    tables_python,
    without_nulls,
)

TYPED = EventFormat(
    "demo",
    "typed",
    ["s8 a", "u16 b", "int pid", "u64 big", "s64 low", "short list[3]", "__data_loc u32[] more"],
    '"%s %pS", __print_symbolic(REC->b, {65535, "FULL"}), REC->big',
)
SAID = EventFormat("demo", "said", ["__data_loc char[] comm"], '"%s", __get_str(comm)')
VALUES = {"a": -128, "b": 65535, "pid": -7, "big": 2**64 - 1, "low": -(2**63)}
LISTS = {"list": [-1, 2, -3], "more": [2**32 - 1, 0]}
FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", '=a,"b"']
NESTED = """event { name = e; fields := struct {
    struct { string s; floating_point { exp_dig = 11; mant_dig = 53; align = 8; } r; } pairs[2];
    enum : integer { size = 8; } { one, two } tag;
    variant <tag> { integer { size = 16; signed = 1; } one; string two; } v;
}; };"""


@pytest.fixture(scope="session")
def read():
    python = tables_python() or pytest.skip(MISSING)
    return lambda reader, *paths: json.loads(python(reader, *paths).out)


def typed_trace(path, abi=LITTLE_64):
    trace = Trace(abi=abi, comms={7: "worker"})
    trace.cpu(1).add(SECOND, TYPED(**VALUES, **LISTS), pid=7, flags=1, preempt=2)
    trace.cpu(0).add(2 * SECOND, SAID(comm=b"caf\xc3\xa9 \xff\0"), pid=8)
    return trace.write(path)


def nested_trace(folder):
    folder.mkdir()
    pairs = b"a\0" + struct.pack("<d", 0.1) + b"\0" + struct.pack("<d", -2.0)
    write_bare(folder, BARE_TRACE + NESTED, pairs + b"\0\xfe\xff" + pairs + b"\1hi\0")
    return folder


def csv_rows(*args):
    text = tracelathe("convert", "--to", "csv", "-o", "-", *args).out
    return list(csv.DictReader(io.StringIO(text, newline="")))


@pytest.mark.parametrize("abi", [LITTLE_64, BIG_32])
def test_json_lines_keep_types(dat, abi):
    typed, said = json_lines(typed_trace(dat, abi))
    assert typed.pop("names")["b"] == "FULL"
    assert typed == {
        **{"ts_ns": SECOND, "cpu": 1, "pid": None, "tid": 7, "comm": "worker"},
        "event": "demo:typed",
        "fields": VALUES | LISTS,
        "context": {"flags": 1, "preempt_count": 2},
    }
    assert (said["comm"], said["fields"]) == (None, {"comm": "café \ufffd"})
    assert "not UTF-8" in tracelathe("convert", dat, "-o", dat.with_suffix(".json")).err


def test_nested_ctf_fields(tmp_path):
    pairs = [{"s": "a", "r": 0.1}, {"s": "", "r": -2.0}]
    assert [(row["fields"], row["names"]) for row in json_lines(nested_trace(tmp_path / "t"))] == [
        ({"pairs": pairs, "tag": 0, "v": {"one": -2}}, {"tag": "one"}),
        ({"pairs": pairs, "tag": 1, "v": {"two": "hi"}}, {"tag": "two"}),
    ]


def test_names_are_those_that_the_kernel_prints():
    rows = json_lines(fixtures.recording("all-events-6.12"), "--event", "sched_switch,kmalloc")
    text = fixtures.kernel_text("all-events-6.12")
    for field, key in (("prev_state", "prev_state"), ("gfp_flags", "gfp_flags")):
        events = "sched_switch|kmalloc"
        expected = set(re.findall(rf" (?:{events}): .* {key}=(\S+)", text))
        assert expected
        assert {row["names"][field] for row in rows if field in row["names"]} == expected


def test_stacks_are_those_that_trace_cmd_prints():
    text = fixtures.trace_cmd_text("event-stacks.dat")
    stacks = [re.findall(r"^=> (\S+) \(", part, re.M) for part in text.split("<stack trace")[1:]]
    rows = json_lines(fixtures.recording("event-stacks"))
    assert stacks
    assert sorted(row["stack"] for row in rows if "stack" in row) == sorted(stacks)


def test_csv_of_one_event_has_its_fields_as_columns(dat):
    (row,) = csv_rows(typed_trace(dat), "--event", "typed")
    assert list(row)[:8] == ["ts_ns", "cpu", "pid", "tid", "comm", "a", "b", "field_pid"]
    assert (row["pid"], row["field_pid"], row["big"]) == ("", "-7", str(2**64 - 1))
    assert (row["list"], row["b_name"]) == ("[-1,2,-3]", "FULL")


def test_csv_of_several_events_has_them_as_json(dat):
    typed, said = csv_rows(typed_trace(dat))
    assert (typed["event"], json.loads(typed["fields"])) == ("demo:typed", VALUES | LISTS)
    assert json.loads(said["fields"]) == {"comm": "café \ufffd"}


def test_no_csv_cell_is_a_formula(dat):
    trace = Trace(comms={1: "=cmd"})
    for number, text in enumerate(FORMULAS):
        trace.cpu(0).add(SECOND + number, SAID(comm=text))
    rows = csv_rows(trace.write(dat), "--event", "said")
    assert [(row["comm"], row["field_comm"]) for row in rows] == [
        ("'=cmd", f"'{text}") for text in FORMULAS
    ]


def test_inputs_of_one_name_are_told_apart(tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        trace = Trace()
        trace.cpu(0).add(SECOND, SAID(comm=folder))
        trace.write(tmp_path / folder / "trace.dat")
    rows = json_lines(tmp_path / "a/trace.dat", tmp_path / "b/trace.dat")
    found = {row["fields"]["comm"]: row["trace"] for row in rows}
    assert found == {"a": "a/trace.dat", "b": "b/trace.dat"}


def test_table_names_stay_in_their_folder(tmp_path):
    (tmp_path / "t").mkdir()
    event = 'event { name = "../../x"; fields := struct { integer { size = 8; } n; }; };'
    write_bare(tmp_path / "t", BARE_TRACE + event, b"\1")
    tracelathe("convert", tmp_path / "t", "-o", tmp_path / "out.parquet")
    assert [path.name for path in (tmp_path / "out.parquet").iterdir()] == ["______x.parquet"]


@pytest.mark.parametrize("target", ["json", "csv", "arrow", "parquet"])
def test_threads_change_nothing(tmp_path, target):
    def written(threads):
        out = tmp_path / f"{threads}.{target}"
        tracelathe("convert", fixtures.recording("v7-zstd"), "-o", out, "--threads", threads)
        return {f.name: f.read_bytes() for f in out.iterdir()} if out.is_dir() else out.read_bytes()

    assert written(1) == written(4)


def test_types_and_statistics(read, dat, tmp_path):
    for target in ("parquet", "arrow"):
        tracelathe("convert", typed_trace(dat), "-o", tmp_path / target, "--to", target)
    stream = tmp_path / "typed.arrows"
    with stream.open("wb") as out:
        tracelathe("convert", dat, "--to", "arrow", "--event", "typed", "-o", "-", stdout=out)
    found = read("pyarrow", tmp_path / "parquet", tmp_path / "arrow", stream)
    for tables in found:
        assert list(tables["typed"]["types"].items())[:12] == [
            *{"ts_ns": "int64", "cpu": "int32", "pid": "int32", "tid": "int32"}.items(),
            *{"comm": "string", "a": "int8", "b": "uint16", "field_pid": "int32"}.items(),
            *{"big": "uint64", "low": "int64"}.items(),
            ("list", "list<element: int16 not null>"),
            ("more", "list<element: uint32 not null>"),
        ]
        (row,) = tables["typed"]["rows"]
        assert {key: row[key] for key in VALUES | LISTS} | {"pid": -7} == VALUES | LISTS
    (group,) = found[0]["typed"]["groups"]
    assert group["list.list.element"]["bounds"] == [-3, 2]
    assert group["more.list.element"]["bounds"] == [0, 2**32 - 1]
    assert (group["pid"]["bounds"], group["pid"]["nulls"]) == (None, 1)
    assert group["comm"]["compression"] == "ZSTD"
    assert "RLE_DICTIONARY" in group["comm"]["encodings"]


def test_parquet_schema_is_as_parquet_thrift_says(dat, tmp_path):
    """In Thrift's compact protocol, a member starts with its id's increase and its type."""
    tracelathe("convert", typed_trace(dat), "-o", tmp_path / "out", "--to", "parquet")
    written = (tmp_path / "out/typed.parquet").read_bytes()
    assert b"\x48\x06schema" in written  # the root starts at its name, without a repetition
    annotations = {
        b"\x05ts_ns": "25 24 4c ac 13 40 11 00 00 00",  # INT_64; INTEGER(64, true)
        b"\x01b": "25 18 4c ac 13 10 12 00 00 00",  # UINT_16; INTEGER(16, false)
        b"\x04comm": "25 00 4c 1c 00 00 00",  # UTF8; STRING
        b"\x04more": "15 02 15 06 4c 3c 00 00 00",  # one child; LIST; LIST
    }
    for name, rest in annotations.items():
        assert name + bytes.fromhex(rest) in written


def test_parquet_footer_is_as_parquet_thrift_says(tmp_path):
    """Version 1; and for doubles a count of NaNs, next to which there are no bounds."""
    real = "floating_point { exp_dig = 11; mant_dig = 53; align = 8; }"
    event = f"event {{ name = e; fields := struct {{ {real} a; {real} b; }}; }};"
    values = struct.pack("<6d", 1, 3, float("nan"), 2, float("nan"), 4)
    write_bare(tmp_path, BARE_TRACE + event, values)
    tracelathe("convert", tmp_path, "-o", tmp_path / "out.parquet")
    written = (tmp_path / "out.parquet/e.parquet").read_bytes()
    footer = written[-8 - int.from_bytes(written[-8:-4], "little") :]
    assert footer.startswith(bytes.fromhex("15 02"))
    assert bytes.fromhex("36 00 66 04 00") in footer  # null_count 0, nan_count 2
    most, least = (struct.pack("<d", bound).hex() for bound in (4, 2))
    assert bytes.fromhex(f"36 00 28 08 {most} 18 08 {least} 36 00 00") in footer


def check_bounds(table):
    rows = iter(table["rows"])
    for group in table["groups"]:
        part = [next(rows) for _ in range(group["rows"])]
        for name in table["types"].keys() & group.keys():
            values = [row[name] for row in part if row[name] is not None]
            assert group[name]["nulls"] == len(part) - len(values)
            assert not group[name]["bounds"] or group[name]["bounds"] == [min(values), max(values)]


def check_tables(read, traces, folder):
    """Each reader must find the rows of the JSON lines, which other tests check."""
    expected = []
    for number, trace in enumerate(traces):
        by_event = defaultdict(list)
        for line in json_lines(trace):
            by_event[line["event"]].append(flattened(line))
        expected.append(sorted(json.dumps(rows, sort_keys=True) for rows in by_event.values()))
        for target in ("parquet", "arrow"):
            tracelathe("convert", trace, "-o", folder / f"{number}.{target}")
    for reader, target in (("pyarrow", "parquet"), ("duckdb", "parquet"), ("pyarrow", "arrow")):
        found = read(reader, *(folder / f"{number}.{target}" for number in range(len(traces))))
        for trace, tables, wanted in zip(traces, found, expected, strict=True):
            rows = (without_nulls(table["rows"]) for table in tables.values())
            same = sorted(json.dumps(r, sort_keys=True) for r in rows) == wanted
            assert same, f"{reader} reads something else in the {target} of {trace}"
            for table in tables.values() if target == "parquet" else ():
                check_bounds(table)


def test_readers_find_the_same_rows(read, dat, tmp_path):
    traces = [typed_trace(dat), nested_trace(tmp_path / "nested")]
    traces += map(fixtures.recording, ("event-stacks", "lost", "printk", "instances"))
    traces += map(perf_fixtures.recording, ("tracepoints-callchain.perf", "regs-data.perf"))
    traces.append(ctf_fixtures.session("lttng-kernel-types"))
    for seed in range(4):
        traces.append(tmp_path / f"random{seed}")
        traces[-1].mkdir()
        write_random_trace(traces[-1], seed, ctf2=seed >= 2)
    check_tables(read, traces, tmp_path)


@pytest.mark.corpus
def test_readers_on_several_row_groups_and_all_events(read, dat, tmp_path):
    counted = EventFormat("demo", "counted", ["u64 n", "u16 few", "char word[8]"], '""')
    trace = Trace()
    for n in range(130_000):
        trace.cpu(0).add(SECOND + n * n, counted(n=n**3, few=n % 999, word=str(n % 50_000)))
    traces = [trace.write(dat), fixtures.recording("all-events-6.12")]
    check_tables(read, traces, tmp_path)


def perf_json(program, trace, out, *command):
    program(*command, "-f", "-i", trace, "--to-json", out)
    # Names depend on this machine's programs.
    return re.sub(r',\n\t+"(symbol|dso)": ".*"', "", out.read_text()).splitlines()


@pytest.mark.corpus
@pytest.mark.parametrize("name", ["tracepoints-small", "sched", "callchain", "clockid", "plain"])
def test_perf_layout_is_that_of_perf(tmp_path, name):
    perf = reference_perf() if SHARED.exists() else None
    if not perf:
        pytest.skip("needs ../shared, for its traces and perf 6.12")
    trace = unpack_shared("corpus") / f"recorded/{name}.perf"
    theirs = perf_json(perf, trace, tmp_path / "theirs.json", "data", "convert")
    assert perf_json(tracelathe, trace, tmp_path / "ours.json", "convert") == theirs


def test_perf_layout_through_a_link(tmp_path):
    (tmp_path / "perf").symlink_to(TRACELATHE)
    trace, out = perf_fixtures.recording("tracepoints-callchain.perf"), tmp_path / "out"
    Program((str(tmp_path / "perf"),))("data", "convert", "-i", trace, "--to-json", out)
    found = json.loads(out.read_text())
    # As perf 6.12 writes them.
    assert (found["headers"]["hostname"], len(found["samples"])) == ("guest", 335)
    first = found["samples"][0]
    assert (first["timestamp"], first["target_cpu"]) == (25076037622, "000")
    assert first["callchain"][0] == {"ip": "0xffffffff810e2a02"}
