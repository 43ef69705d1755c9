"""Tables in pyarrow, pandas, Polars and DuckDB."""

import gc
import os
import sys

import duckdb
import numpy
import pandas
import polars
import pyarrow
import pytest
import tracelathe
from tracelathe import _frames

from tests.support import ctf_fixtures, perf_fixtures
from tests.support.events import EventFormat
from tests.support.fixtures import recording
from tests.support.programs import Program
from tests.support.programs import tracelathe as program
from tests.support.synthetic import SECOND, Trace

from .traces import DRIFTED_COLUMNS, DRIFTING_KERNELS, HOG, tick_fields, ticks

# More than a batch holds.
COUNT = 130_000
FIELDS = list(tick_fields(0))


READERS = {
    "pyarrow": lambda table: pyarrow.table(table).to_pylist(),
    "polars": lambda table: polars.DataFrame(table).to_dicts(),
    "duckdb": lambda table: duckdb.from_arrow(table).to_arrow_table().to_pylist(),
    "to_arrow": lambda table: table.to_arrow().to_pylist(),
    "to_polars": lambda table: table.to_polars().to_dicts(),
    "to_pandas": lambda table: table.to_pandas().to_dict("records"),
}


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    return ticks(tmp_path_factory.mktemp("large") / "trace.dat", COUNT)


@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
@pytest.mark.parametrize("dictionaries", [False, True])
def test_every_reader_gets_what_was_written(dat, read, dictionaries):
    with tracelathe.open(ticks(dat)) as trace:
        events = trace.events("tick", dictionaries=dictionaries)
        loaded = trace.tables(dictionaries=dictionaries).tick
        query = trace.sql("SELECT n FROM tick")
    del trace
    gc.collect()
    for table in (events, events, loaded, loaded):
        rows = [{name: row[name] for name in FIELDS} for row in read(table)]
        assert rows == list(map(tick_fields, range(6)))
    assert read(query) == [{"n": -n} for n in range(6)]


@pytest.mark.filterwarnings("ignore::tracelathe.NoticeWarning")
@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
def test_every_reader_hears_of_losses(dat, read):
    ticks(dat, lost=17)
    with pytest.warns(tracelathe.LossWarning, match="17"):
        assert len(read(tracelathe.open(dat).events("tick"))) == 6
    with pytest.raises(Exception, match="17"):
        read(tracelathe.open(dat, strict=True).events("tick"))


def test_our_own_conversions_keep_the_kind_of_error(dat):
    events = tracelathe.open(ticks(dat, lost=17), strict=True).events("tick")
    for convert in (events.to_arrow, events.to_pandas, events.to_polars):
        with pytest.raises(tracelathe.LossError):
            convert()


@pytest.mark.filterwarnings("error::tracelathe.LossWarning")
def test_a_warning_that_is_an_error_fails_the_stream(dat):
    with pytest.raises(OSError, match="17"):
        pyarrow.table(tracelathe.open(ticks(dat, lost=17)).events("tick"))


@pytest.mark.filterwarnings("error::tracelathe.LossWarning")
@pytest.mark.parametrize("strict", [False, True])
def test_a_streams_error_is_utf8(tmp_path, strict):
    path = ticks(tmp_path / os.fsdecode(b"caf\xe9"), lost=17)
    with tracelathe.open(path, strict=strict) as trace:
        events = trace.events("tick")
    with pytest.raises(polars.exceptions.ComputeError, match=r"caf\ufffd.* 17"):
        polars.DataFrame(events)


def test_many_batches(large):
    events = tracelathe.open(large).events("tick")
    assert events.to_arrow()["n"].num_chunks > 1
    assert (events.to_pandas()["n"].to_numpy() == -numpy.arange(COUNT)).all()
    joined = "SELECT count(*), sum(a.n) FROM events a JOIN events b USING (ts_ns)"
    assert duckdb.sql(joined).fetchall() == [(COUNT, -sum(range(COUNT)))]
    assert duckdb.sql("SELECT n FROM events LIMIT 2").fetchall() == [(0,), (-1,)]


@pytest.mark.parametrize("has_blocks", [True, False])
def test_pandas_keeps_integers_exact_and_can_be_written_to(dat, monkeypatch, has_blocks):
    if not has_blocks:
        monkeypatch.setattr(_frames, "_from_blocks", None)
    trace = tracelathe.open(ticks(dat))
    frame = trace.sql(f"SELECT {2**63 - 1} AS a, 1 AS a UNION ALL SELECT NULL, 2").to_pandas()
    assert frame.iloc[:, 0].tolist() == [2**63 - 1, pandas.NA]
    assert list(map(str, frame.dtypes)) == ["Int64", "int64"]
    table = trace.tables().tick
    frame = table.to_pandas()
    assert frame["context.flags"].tolist() == [0] * 6
    assert frame["pid"].isna().all()
    frame.loc[0, ["n", "why"]] = 5, "other"
    assert (frame["n"][0], table.to_pandas()["n"][0], next(iter(table))["why"]) == (5, 0, "é0")
    empty = trace.events("tick", filter="tick: n > 0").to_pandas()
    assert (len(empty), list(empty.columns)) == (0, list(frame.columns))


@pytest.mark.filterwarnings("ignore::tracelathe.TraceWarning")
@pytest.mark.parametrize(
    "find",
    [
        lambda: recording("all-events-6.12"),
        lambda: ctf_fixtures.session("lttng-kernel-types"),
        lambda: ctf_fixtures.session("lttng-ust"),
        lambda: perf_fixtures.recording("tracepoints-callchain.perf"),
    ],
)
def test_tables_are_those_of_convert(find, tmp_path):
    program("convert", find(), "-o", tmp_path / "out.arrow")
    tables = tracelathe.open(find()).tables()
    assert sorted(tables) == sorted(path.stem for path in tmp_path.glob("out.arrow/*"))
    for name, frame in tables.to_pandas().items():
        expected = pyarrow.ipc.open_file(tmp_path / f"out.arrow/{name}.arrow").read_all()
        assert tables[name].to_arrow().to_pylist() == expected.to_pylist()
        assert tables[name].to_polars().shape == expected.shape
        back = pyarrow.Table.from_pandas(frame)
        assert back.to_pylist() == _frames.flattened(expected).to_pylist()


def test_a_result_is_its_first_table():
    result = tracelathe.open(HOG).latency()
    assert result.to_pandas().equals(result.tables.to_pandas()["tasks"])
    assert duckdb.sql("SELECT comm FROM result ORDER BY max_ns DESC").fetchone() == ("audio",)


@pytest.mark.filterwarnings("ignore::tracelathe.NoticeWarning")
@pytest.mark.parametrize("threads", [1, 3])
def test_kernels_that_differ_share_a_table(tmp_path, threads):
    paths = []
    for number, (fields, values) in enumerate(DRIFTING_KERNELS):
        written, drift = Trace(), EventFormat("demo", "drift", fields, '""')
        for step in (0, 2):
            written.cpu(0).add(SECOND + step + number, drift(**values))
        paths.append(written.write(tmp_path / f"{number}.dat"))
    expected = DRIFTED_COLUMNS | {"trace": ["0.dat", "1.dat"]}
    trace = tracelathe.open(paths, event="drift", threads=threads)
    assert list(trace.tables()) == ["drift"]
    for table in (trace.events("drift"), trace.tables().drift, trace.events()):
        found = table.to_arrow()
        found.validate(full=True)
        assert found.select(list(expected)).to_pydict() == {k: v * 2 for k, v in expected.items()}


def test_a_query_without_rows_keeps_its_types(dat):
    found = tracelathe.open(ticks(dat)).sql("SELECT why, n FROM tick WHERE n > 0").to_arrow()
    assert (found.num_rows, found.schema.types) == (0, [pyarrow.string(), pyarrow.int64()])


def test_exit_after_ctrl_c_in_a_scan_by_duckdb(dat):
    """pyarrow's threads read on for the query, and so would still be at it in exit()."""
    script = """if True:
        import os, signal, sys, threading, duckdb, tracelathe
        signal.signal(signal.SIGINT, signal.default_int_handler)
        events = tracelathe.open([sys.argv[1]] * 40, threads=1).events("tick")
        duckdb.sql("SELECT n FROM events").limit(0).fetchall()
        try:
            threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
            while True:
                duckdb.sql("SELECT sum(n) FROM events").fetchall()
        except (RuntimeError, KeyboardInterrupt):
            print("stopped")
    """
    assert Program((sys.executable,))("-c", script, ticks(dat, COUNT // 4)).out == "stopped\n"
