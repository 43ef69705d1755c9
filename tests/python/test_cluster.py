"""tracelathe.dask on worker processes of this machine, beside one process without Dask."""

import contextlib
import errno
import os
import re
import shutil
import signal

import duckdb
import pandas
import pyarrow
import pytest
import tracelathe
import tracelathe.dask
from distributed import Client, LocalCluster, wait

from tests.support import ctf_fixtures, perf_fixtures
from tests.support.events import EventFormat
from tests.support.programs import ROOT
from tests.support.scheduling import Schedule, at
from tests.support.synthetic import SECOND, Trace

from .traces import DRIFTED_COLUMNS, DRIFTING_KERNELS, HOG, damaged, ticks

EXAMPLES = str(ROOT / "examples/*.dat")


@pytest.fixture(scope="module", autouse=True)
def client(tmp_path_factory):
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=tmp_path_factory.mktemp("workers"),
    )
    with cluster, Client(cluster) as connected:
        yield connected


def rows(frame):
    return pyarrow.Table.from_pandas(frame, preserve_index=False).to_pylist()


def alone(paths, read):
    return [
        {"source": str(path), **row}
        for path in paths
        for row in rows(read(tracelathe.open(path)).to_pandas())
    ]


@pytest.mark.filterwarnings("ignore::tracelathe.TraceWarning")
@pytest.mark.parametrize(
    ("find", "event"),
    [
        (lambda: HOG, "sched_switch"),
        (lambda: HOG, "softirq_entry"),
        (lambda: ctf_fixtures.session("lttng-kernel-discarded"), "sched_switch"),
        (lambda: perf_fixtures.recording("sched.perf"), "sched_switch"),
    ],
)
def test_time_ranges_change_nothing(find, event):
    """Names and stacks depend on events on the other side of an edge."""
    size = sum(p.stat().st_size for p in (find(), *find().rglob("*")) if p.is_file())
    frame = tracelathe.dask.read_events(find(), event, partition_size=size // 20)
    assert frame.npartitions >= 20
    assert rows(frame.compute()) == alone([find()], lambda trace: trace.events(event)) != []


def test_an_event_on_every_edge(dat):
    trace, beat = Trace(), EventFormat("demo", "beat", ["int n"], '"%d", REC->n')
    for n in range(60):
        trace.cpu(n % 3).add(SECOND + n // 3, beat(n=n))
    frame = tracelathe.dask.read_events(trace.write(dat), "beat", partition_size=1)
    assert frame.map_partitions(len).compute().tolist() == [3] * 20
    assert frame["n"].compute().tolist() == list(range(60))
    for window in (
        {"begin_ns": SECOND + 2, "end_ns": SECOND + 4},
        {"begin": "+2ns", "end": "+4ns"},
    ):
        frame = tracelathe.dask.read_events(dat, "beat", partition_size=1, **window)
        assert frame["n"].compute().tolist() == list(range(6, 15))


def test_a_task_has_its_name_of_that_moment(dat):
    schedule = Schedule()
    for step in range(10):
        schedule.names[5] = f"name{step}"
        schedule.switch(1000 * step, 0, 5)
        schedule.wakeup(1000 * step + 800, 0, 6)
        schedule.switch(1000 * step + 900, 0, 0)
    frame = tracelathe.dask.read_events(
        schedule.trace.write(dat), "sched_wakeup", partition_size=400
    )
    assert frame.npartitions > 10
    assert rows(frame[["ts_ns", "comm"]].compute()) == [
        {"ts_ns": at(1000 * step + 800), "comm": f"name{step}"} for step in range(10)
    ]


def test_kernels_that_differ_give_one_schema(tmp_path):
    (old, first), second = DRIFTING_KERNELS
    kernels = {"a": ([*old, "int source"], first | {"source": 9}), "b": second}
    for name, (fields, own) in kernels.items():
        trace = Trace()
        trace.cpu(0).add(SECOND, EventFormat("demo", "drift", fields, '""')(**own))
        trace.write(tmp_path / f"{name}.dat")
    frame = tracelathe.dask.read_events(tmp_path / "*.dat", "drift")
    for number in range(2):
        assert frame.partitions[number].compute().dtypes.equals(frame.dtypes)
    expected = DRIFTED_COLUMNS | {"field_source": [9, None]}
    found = rows(frame.compute())
    assert {name: [row[name] for row in found] for name in expected} == expected
    both = tracelathe.open([tmp_path / "a.dat", tmp_path / "b.dat"])
    together = rows(both.events("drift").to_pandas().rename(columns={"source": "field_source"}))
    assert [{**row, "source": 0, "trace": 0} for row in found] == [
        {**row, "source": 0, "trace": 0} for row in together
    ]


def test_columns_of_a_query_that_differ(tmp_path):
    paths = [ticks(tmp_path / name, count) for name, count in (("a", 2), ("b", 3))]
    query = "SELECT iif(count(*) = 2, 1, 'x') AS t, iif(count(*) = 2, 1, 0.5) AS r FROM tick"
    found = tracelathe.dask.analyse(paths, "sql", query=query).result
    assert rows(found[["t", "r"]]) == [{"t": "1", "r": 1.0}, {"t": "x", "r": 0.5}]


@pytest.fixture
def fleet(tmp_path):
    ticks(tmp_path / "a-good")
    ticks(tmp_path / "b-lossy", lost=17)
    damaged(tmp_path / "c-damaged")
    (tmp_path / "d-junk").write_bytes(bytes(range(256)))
    return tmp_path


def test_bad_files_are_reported_and_the_rest_is_read(fleet, client):
    shutil.copy(HOG, fleet / "e-other")
    with pytest.warns(tracelathe.TraceWarning) as caught:  # noqa: PT031
        frame = tracelathe.dask.read_events(fleet / "*", "tick")
        counts = frame.groupby("source").size().compute()
    told = {
        (w.category, re.split("[: ]", str(w.message).removeprefix(f"{fleet}/"))[0]) for w in caught
    }
    assert told >= {
        (tracelathe.LossWarning, "b-lossy"),
        (tracelathe.DamageWarning, "c-damaged"),
        *((tracelathe.SkippedWarning, name) for name in ("d-junk", "e-other")),
    }
    with tracelathe.collect_warnings():
        saved = len(list(tracelathe.open(fleet / "c-damaged").events("tick")))
    assert counts.sort_index().tolist() == [6, 6, saved]


def test_faults_of_a_worker_fail_the_job(tmp_path):
    paths = [ticks(tmp_path / name) for name in "ab"]

    def fails_on_b(error):
        def analysis(trace):
            if trace.sources[0].path.endswith("b"):
                raise error
            return trace.info()

        return analysis

    for error in (
        tracelathe.FileError(errno.EMFILE, "too many files"),
        tracelathe.MissingFileError(errno.ENOENT, "not mounted"),
    ):
        with pytest.raises(type(error), match=error.strerror):
            tracelathe.dask.analyse(paths, fails_on_b(error))
    frame = tracelathe.dask.read_events(paths, "tick")
    paths[1].unlink()
    with pytest.raises(FileNotFoundError):
        frame.compute()


def test_problems_are_a_table(fleet):
    with pytest.warns(tracelathe.TraceWarning):
        joined = tracelathe.dask.analyse(fleet / "*", "info")
    assert {(row["source"].rpartition("/")[2], row["kind"]) for row in rows(joined.problems)} == {
        ("b-lossy", "loss"),
        ("c-damaged", "damage"),
        ("d-junk", "skipped"),
    }
    assert joined.info["lost_events"].tolist() == [0, 17, 0]


@pytest.mark.filterwarnings("ignore::tracelathe.TraceWarning")
def test_a_bad_file_whose_name_is_not_utf8(tmp_path):
    ticks(tmp_path / "good")
    (tmp_path / os.fsdecode(b"junk\xff")).write_bytes(bytes(range(256)))
    found = tracelathe.dask.analyse(tmp_path / "*", "info")
    assert found.info["source"].tolist() == [f"{tmp_path}/good"]
    assert found.problems["source"].tolist() == [f"{tmp_path}/junk\\xff"]


def test_mistakes_are_raised(fleet):
    with pytest.raises(tracelathe.NotATraceError):
        tracelathe.dask.read_events(fleet / "*", "tick", errors="raise")
    with pytest.raises(tracelathe.UsageError, match="sched_switch"):
        tracelathe.dask.read_events(EXAMPLES, "sched_swich")
    with pytest.raises(tracelathe.UsageError, match="latency"):
        tracelathe.dask.analyse(EXAMPLES, "latenci")
    with pytest.raises(FileNotFoundError):
        tracelathe.dask.read_events(fleet / "*.absent", "tick")


def test_an_offset_for_each_path():
    paths = sorted(ROOT.glob("examples/*.dat"))
    query = "SELECT min(ts_ns) AS first FROM events"
    plain, moved = (
        tracelathe.dask.analyse(paths, "sql", query=query, **options).result["first"]
        for options in ({}, {"ts_offset": {paths[1]: 5}})
    )
    assert list(moved - plain) == [5 * (path == paths[1]) for path in paths]
    with pytest.raises(tracelathe.UsageError, match="not one of the paths"):
        tracelathe.dask.analyse(paths, "info", ts_offset={"other.dat": 5})


def test_analyses_are_joined_with_their_source():
    paths = sorted(ROOT.glob("examples/*.dat"))
    joined = tracelathe.dask.analyse(EXAMPLES, "latency", top=3, ts_offset=0)
    assert list(joined) == list(tracelathe.open(HOG).latency().tables)
    for name, frame in joined.items():
        assert rows(frame) == alone(paths, lambda trace, name=name: trace.latency(top=3)[name])
    query = "SELECT count(*) AS n FROM sched_switch"
    expected = alone(paths, lambda trace: trace.sql(query))
    assert rows(tracelathe.dask.analyse(paths, "sql", query=query).result) == expected
    assert rows(tracelathe.dask.analyse(paths, lambda trace: trace.sql(query)).result) == expected
    narrowed = tracelathe.dask.analyse(paths, lambda trace: trace.info(), cpu=1).info
    assert rows(narrowed) == alone(paths, lambda trace: trace.info(cpu=1))


def test_the_client_opens_none_of_many_files(tmp_path, monkeypatch):
    ticks(tmp_path / "0.dat")
    for number in range(1, 300):
        os.link(tmp_path / "0.dat", tmp_path / f"{number}.dat")
    monkeypatch.setattr(tracelathe._native, "open", None)
    monkeypatch.chdir(tmp_path)
    assert tracelathe.dask.read_events("*.dat", "tick")["n"].sum().compute() == -15 * 300


def test_a_changed_file_is_read_again(dat):
    held = tracelathe.dask.read_events(ticks(dat, 4), "tick").persist()
    assert len(held.compute()) == 4
    assert len(tracelathe.dask.read_events(ticks(dat, 900), "tick").compute()) == 900


def test_partitioned_parquet(tmp_path):
    """As docs/many-machines.md has it."""
    frame = tracelathe.dask.read_events(EXAMPLES, "sched_switch")
    frame["host"] = frame["source"].str.extract(r"([^/]+)\.dat$", expand=False)
    frame.to_parquet(tmp_path / "out", partition_on=["host"], write_index=False)
    query = f"SELECT host, count(*) FROM '{tmp_path}/out/*/*.parquet' GROUP BY host ORDER BY host"
    assert duckdb.sql(query).fetchall() == [
        (path.stem, len(list(tracelathe.open(path).events("sched_switch"))))
        for path in sorted(ROOT.glob("examples/*.dat"))
    ]


def test_a_worker_is_killed(client, tmp_path):
    def die_once(part: pandas.DataFrame, marker=tmp_path / "killed") -> pandas.DataFrame:
        with contextlib.suppress(FileExistsError):
            marker.touch(exist_ok=False)
            os.kill(os.getpid(), signal.SIGKILL)
        return part

    paths = sorted(ROOT.glob("examples/*.dat"))
    before = set(client.run(os.getpid).values())
    # The worker takes its finished partitions with it, and they must be read again.
    frame = tracelathe.dask.read_events(EXAMPLES, "sched_switch", partition_size=2000).persist()
    wait(frame)
    found = frame.map_partitions(die_once, meta=frame._meta).compute()
    assert rows(found) == alone(paths, lambda trace: trace.events("sched_switch"))
    assert len(before - set(client.run(os.getpid).values())) == 1
