"""What works with no other package."""

import errno
import gc
import json
import os
import pickle
import re
import signal
import sys
import tarfile
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import tracelathe
from tracelathe import _native

from tests.support import ctf_fixtures, perf_fixtures
from tests.support.fixtures import recording, trace_cmd_text
from tests.support.programs import ROOT, Program
from tests.support.programs import tracelathe as program
from tests.support.scheduling import Schedule, at
from tests.support.synthetic import SECOND
from tests.support.table_readers import json_lines

from .traces import HOG, HOSTILE, damaged, tick_fields, ticks

ENDLESS = "WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c) SELECT count(*) FROM c"


@pytest.fixture
def trace(dat):
    return tracelathe.open(ticks(dat))


def numbers(events):
    return [-event["n"] for event in events if event.name == "tick"]


def test_events_hold_what_was_written(trace):
    *events, last = trace
    assert [(e.ts_ns, e.cpu, e.pid, e.tid, e.comm, e.fields) for e in events] == [
        (SECOND + 1000 * n, n % 2, None, 7 + n % 2, ["worker", HOSTILE][n % 2], tick_fields(n))
        for n in range(6)
    ]
    assert (last.system, last.name, last.instance) == ("demo", "tock", "")
    assert (last.text, last.stack, last["common_pid"]) == (None, None, 7)
    assert ("n" in last, "big" in last) == (True, False)
    assert (last.get("n"), last.get("big"), last.get("big", 3)) == (1, None, 3)
    with pytest.raises(KeyError, match="big"):
        last["big"]
    with pytest.raises(TypeError):
        last[[]]


def test_raw_fields_are_those_of_trace_cmd():
    expected = re.findall(r"sched_switch: +(prev_comm=.*)", trace_cmd_text("-R v6.dat"))
    events = tracelathe.open(recording("v6")).events("sched_switch")
    found = [" ".join(f"{name}={value}" for name, value in e.fields.items()) for e in events]
    assert found == expected != []


@pytest.mark.filterwarnings("ignore::tracelathe.TraceWarning")
@pytest.mark.parametrize(
    "find",
    [lambda: ctf_fixtures.session("lttng-ust"), lambda: perf_fixtures.recording("sched.perf")],
)
def test_other_formats_agree_with_json_lines(find):
    lines, compared = json_lines(find()), 0
    for event, line in zip(tracelathe.open(find()), lines, strict=True):
        assert (event.ts_ns, event.cpu, event.tid) == (line["ts_ns"], line["cpu"], line["tid"])
        for name, value in line["fields"].items():
            if name in event and isinstance(value, int | str) and str(value).isascii():
                assert event[name] == value
                compared += 1
    assert compared > len(lines)


def test_text_is_that_of_trace_cmd():
    cursor = tracelathe.open(recording("v6")).cursor(style="trace-cmd", t=True, event="sched")
    expected = [line for line in trace_cmd_text("-t v6.dat").splitlines() if ": sched_" in line]
    assert [event.text for event in cursor] == expected != []


def test_stacks_are_those_of_trace_cmd():
    text = trace_cmd_text("event-stacks.dat")
    expected = re.findall(r"^=> (\S+)", text.split("<stack trace")[1], re.MULTILINE)
    stack = next(e.stack for e in tracelathe.open(recording("event-stacks")).cursor(stacks=True))
    assert [frame.function for frame in stack] == expected
    assert stack[0].in_kernel is True


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        ({"cpu": 0}, [0, 2, 4]),
        ({"cpu": range(2), "tid": [8, 9]}, [1, 3, 5]),
        ({"comm": {"worker"}, "cpu": None, "strict": False}, [0, 2, 4]),
        ({"begin": 1.000002, "end": "+4us"}, [2, 3, 4]),
        ({"end": 1}, [0]),
        ({"begin_ns": SECOND + 1000, "end_ns": SECOND + 2999}, [1, 2]),
        ({"filter": ["tick, tock: n == -1", "tick: n == -4"]}, [1, 4]),
        ({"event": ["tock"]}, []),
    ],
)
def test_options_are_python_values(trace, dat, selection, expected):
    assert numbers(tracelathe.open(dat, **selection)) == expected
    assert numbers(trace.select(**selection)) == expected
    assert numbers(trace.cursor(**selection)) == expected


def test_paths_of_every_kind(tmp_path):
    first, second = ticks(tmp_path / "a,b"), ticks(tmp_path / os.fsdecode(b"\xff"), 2)
    for path in (second, str(second), bytes(second), [second]):
        assert [source.path for source in tracelathe.open(path).sources] == [str(second)]
    both = tracelathe.open([first, second], ts_offset={second: 10 * SECOND})
    assert numbers(both) == [0, 1, 2, 3, 4, 5, 0, 1]
    assert both.span == (SECOND, 12 * SECOND)
    assert tracelathe.open([first, second], ts_offset=5).span == (SECOND + 5, 2 * SECOND + 5)


def test_classes_and_info(trace):
    tick = trace.event_class("demo:tick")
    assert tick in trace.classes
    assert next(iter(trace)).event_class == tick
    assert [(field.name, field.kind) for field in tick.fields if not field.is_common] == [
        ("n", "signed"),
        ("big", "unsigned"),
        ("why", "string"),
        ("pair", "signed array"),
    ]
    assert (trace.sources[0].format, trace.has_nanoseconds) == ("trace.dat", True)
    counts = trace.info().event_counts
    assert [(row["event"], row["count"]) for row in counts] == [("tick", 6), ("tock", 1)]
    assert {name: len(table) for name, table in trace.tables().items()} == {"tick": 6, "tock": 1}
    assert tracelathe.open(recording("empty")).span is None
    assert tracelathe.__version__ in program("--version").out


def test_a_cursor_seeks(trace):
    with trace.cursor() as cursor:
        cursor.seek(SECOND + 3001)
        assert numbers(cursor) == [4, 5]
        cursor.seek(0)
        assert next(cursor)["n"] == 0


def delayed(path: Path, microseconds: int) -> tracelathe.Trace:
    schedule = Schedule()
    schedule.switch(0, 0, 10)
    schedule.wakeup(100, 0, 11)
    schedule.switch(100 + microseconds, 0, 11)
    return tracelathe.open(schedule.trace.write(path))


def test_a_result_has_tables_and_is_its_first(dat):
    result = delayed(dat, 250).latency()
    assert [(row["comm"], row["max_ns"]) for row in result] == [("t11", 250_000)]
    assert (result.name, len(result), list(result)) == ("tasks", 1, list(result["tasks"]))
    assert next(iter(result.worst))["woken_ns"] == at(100)
    assert ("worst" in result, "worst" in dir(result), hasattr(result, "best")) == (1, 1, 0)
    assert f"{result}\n" == program("latency", dat).out


def test_results_are_compared(tmp_path):
    before, after = (delayed(tmp_path / str(us), us).latency() for us in (100, 300))
    assert len(before.diff(after, fail_over="max=10%").exceeded) > 0
    assert len(after.diff(before, fail_over=["max=10%", "mean=10%"]).exceeded) == 0


ANALYSES = {
    "spans": (HOG, {"start": "softirq_entry", "stop": "softirq_exit", "key": "vec", "by": "vec"}),
    "why": (HOG, {"at": 4.636}),
    "flame": (HOG, {"weight": "events"}),
    "hist": (HOG, {"no_pids": True}),
    "latency": (HOG, {"sort": "count", "top": 3}),
    "funcs": ("graph-small", {}),
    "mem": ("kmem", {"leaks": True}),
    "block": ("all-events-6.12", {}),
    "syscalls": ("all-events-6.12", {"arch": "x86_64"}),
}


@pytest.mark.filterwarnings("ignore::tracelathe.TraceWarning")
@pytest.mark.parametrize("name", _native.analyses())
def test_each_analysis_is_a_method(name):
    path, settings = ANALYSES.get(name, (HOG, {}))
    path = recording(path) if isinstance(path, str) else path
    flags = [f"--{k.replace('_', '-')}{'' if v is True else f'={v}'}" for k, v in settings.items()]
    expected = json.loads(program(name, path, "--format=json", *flags).out)
    result = getattr(tracelathe.open(path), name)(**settings)
    assert list(result.tables) == list(expected)
    for table, rows in expected.items():
        assert list(result[table]) == [pytest.approx(row, rel=0, abs=0.01) for row in rows]


def test_sql_and_pictures(trace):
    rows = trace.sql("SELECT sum(n) AS s, 0.5 AS r, NULL AS z, min(why) AS w FROM tick", cpu=1)
    assert list(rows) == [{"s": -9, "r": 0.5, "z": None, "w": "é1"}]
    assert "tick" in [row["name"] for row in trace.sql()]
    assert "<svg" in tracelathe.open(HOG).flame(svg=True).format()


def test_convert_and_cut(trace, tmp_path):
    trace.convert(tmp_path / "out", to="json", event="tick")
    lines = (tmp_path / "out").read_text().splitlines()
    assert [json.loads(line)["fields"] for line in lines] == list(map(tick_fields, range(6)))
    trace.cut(tmp_path / "cut.dat", around=1.000002, width="2us")
    assert numbers(tracelathe.open(tmp_path / "cut.dat")) == [1, 2, 3]


def test_text_from_a_trace_stays_text(trace):
    result = trace.sql(f'SELECT comm AS "{HOSTILE}" FROM tick')
    for shown in (trace.events("tick"), trace.events("*"), result):
        assert r"<b>\x1b[2J" in repr(shown)
        assert r"&lt;b&gt;\x1b[2J" in shown._repr_html_()
        assert "<b>" not in shown._repr_html_()
    for shown in (result, trace.tables(), trace.tables().tick, list(trace)):
        assert "\x1b" not in f"{shown!r} {shown}"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda trace: trace.events("tik"), "tick"),
        (lambda trace: trace.events("demo:*").columns, "one kind of event"),
        (lambda trace: trace.event_class("tik"), "tick"),
        (lambda trace: trace.select(cpus=1), "cpu"),
        (lambda trace: trace.select(tid=[]), "empty"),
        (lambda trace: trace.cursor(style="fancy"), "fancy"),
        (lambda trace: trace.analyse("latenci"), "latency"),
        (lambda trace: trace.sql("SELECT 1").format("xml"), "xml"),
        (lambda trace: tracelathe.open([]), "at least one"),
        (lambda trace: tracelathe.open(HOG, ts_offset={"other": 1}), "other"),
    ],
)
def test_mistakes_are_named(trace, call, message):
    with pytest.raises(tracelathe.UsageError, match=message):
        call(trace)


def test_bad_files_have_their_exceptions(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent") as caught:
        tracelathe.open(tmp_path / "absent")
    copy = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(copy, tracelathe.Error)
    assert (copy.errno, str(copy)) == (errno.ENOENT, str(caught.value))
    with pytest.raises(tracelathe.NotATraceError):
        tracelathe.open(ROOT / "Makefile")
    with tarfile.open(tmp_path / "stump", "w", format=tarfile.GNU_FORMAT) as archive:
        archive.add(ROOT / "Makefile", "Makefile")
    os.truncate(tmp_path / "stump", 1000)
    with pytest.raises(tracelathe.DamagedError):
        tracelathe.open(tmp_path / "stump")
    with pytest.raises(ValueError, match="null"):
        tracelathe.open(f"{HOG}\0")


@pytest.mark.parametrize("read", [list, tracelathe.Trace.tables, tracelathe.Trace.info])
def test_losses_and_damage_are_warnings(tmp_path, read):
    lossy = ticks(tmp_path / "lossy", lost=17)
    with pytest.warns(tracelathe.LossWarning, match="17") as caught:
        read(tracelathe.open(lossy))
    assert [warning.filename for warning in caught] == [__file__]
    with pytest.raises(tracelathe.LossError):
        read(tracelathe.open(lossy, strict=True))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with pytest.raises(tracelathe.LossWarning):
            read(tracelathe.open(lossy))
        with tracelathe.collect_warnings() as found:
            assert len(read(tracelathe.open(damaged(tmp_path / "cut")))) > 0
    assert tracelathe.DamageWarning in map(type, found)


def test_things_outlive_their_trace(dat):
    with tracelathe.open(ticks(dat, 8000)) as trace:
        events, cursor, table = trace.events("tick"), iter(trace), trace.info().event_counts
        first = next(cursor)
    for use in (iter, tracelathe.Trace.tables, tracelathe.Trace.latency, lambda t: t.classes):
        with pytest.raises(tracelathe.UsageError, match="closed"):
            use(trace)
    trace.close()
    del trace
    assert numbers(cursor) == list(range(1, 8000))
    kept = list(events)
    cursor.close()
    for use in (next, lambda closed: closed.seek(0)):
        with pytest.raises(tracelathe.UsageError, match="closed"):
            use(cursor)
    del events, cursor
    gc.collect()
    assert [event.fields for event in (first, *kept)] == list(map(tick_fields, [0, *range(8000)]))
    assert next(iter(table))["count"] == 8000


def test_native_types_cannot_be_made_empty():
    for kind in (_native.Trace, _native.Result, _native.Table, _native.Cursor, _native.Event):
        with pytest.raises(TypeError):
            kind()


def test_nothing_stays_open(dat):
    def use():
        trace = tracelathe.open(dat)
        next(iter(trace)).fields.clear()
        trace.events("tick").__arrow_c_stream__()
        trace.tables().tick.__arrow_c_schema__()
        list(trace.sql("SELECT * FROM tick"))

    def counts():
        gc.collect()
        # It keeps the names by which C looks for attributes.
        getattr(sys, "_clear_internal_caches", sys._clear_type_cache)()
        return len(list(Path("/proc/self/fd").iterdir())), sys.getallocatedblocks()

    ticks(dat)
    for _ in range(20):
        use()
    before = counts()
    for _ in range(100):
        use()
    assert counts() == (before[0], pytest.approx(before[1], abs=50))


def test_threads_share_a_trace(dat):
    trace = tracelathe.open(ticks(dat, 10_000))
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda i: numbers(trace.cursor(cpu=i % 2)), range(8)))
    assert found == [list(range(i % 2, 10_000, 2)) for i in range(8)]


def test_other_threads_run_and_ctrl_c_stops_a_call(trace):
    """The query never ends, so the thread that stops it must have got the GIL."""

    def interrupt():
        while not set(Path("/proc/self/task").iterdir()) - known - {own_task()}:
            os.sched_yield()
        trace.close()
        signal.raise_signal(signal.SIGINT)

    def own_task():
        return Path(f"/proc/self/task/{threading.get_native_id()}")

    def query():
        threading.Thread(target=interrupt).start()
        trace.sql(ENDLESS)

    other = trace.select()
    known = set(Path("/proc/self/task").iterdir())
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        query()
    signal.signal(signal.SIGINT, before)
    assert numbers(other) == list(range(6))


def test_no_other_package_is_imported_and_exit_is_clean():
    script = (
        "import sys, tracelathe; trace = tracelathe.open(sys.argv[1]); cursor = iter(trace);"
        "print(next(cursor).name, trace.tables().sched_switch.columns[0]); repr(trace.tables())"
    )
    result = Program((sys.executable, "-S"))("-c", script, HOG)
    assert (result.out, result.err) == ("hrtimer_expire_entry ts_ns\n", "")


def test_each_reading_warns_although_its_line_has_warned_before(dat):
    ticks(dat, lost=17)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        for _ in range(2):
            list(tracelathe.open(dat))
    assert [(each.category, each.filename) for each in caught] == [
        (tracelathe.LossWarning, __file__)
    ] * 2


def test_an_analysis_needs_no_method_of_its_own(monkeypatch):
    expected = list(tracelathe.open(HOG).latency(top=2))
    monkeypatch.delattr(tracelathe.Trace, "latency")
    assert list(tracelathe.open(HOG).latency(top=2)) == expected
    assert not hasattr(tracelathe.open(HOG), "latenci")
