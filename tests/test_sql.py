"""sql, against SQLite's own tables filled from trace-cmd's text."""

import json
import resource
import sqlite3
import struct

import pytest

from tests.support.ctf_packets import BARE_TRACE, write_bare
from tests.support.demo import NOTE, TICK, ticks
from tests.support.fixtures import recording, trace_cmd_text
from tests.support.pairs import ftrace_lines, query, tables
from tests.support.programs import tracelathe
from tests.support.synthetic import SECOND, Trace

LINES = ftrace_lines(trace_cmd_text("-t v6.dat"))
EARLY, LATE = LINES[len(LINES) // 3].ns, LINES[len(LINES) // 2].ns
BOTH = "softirq_entry a, softirq_exit b"
QUERIES = [
    "SELECT event, cpu, count(*), min(ts_ns), sum(tid) FROM events GROUP BY 1, 2",
    f"SELECT count(*) FROM events WHERE ts_ns BETWEEN {EARLY} AND {LATE} AND cpu = 1",
    f"SELECT count(*) FROM events WHERE ts_ns > {EARLY}.5 AND ts_ns < '{LATE}'",
    f"SELECT count(*) FROM events WHERE ts_ns < {EARLY} OR cpu = 0 OR event = 'softirq_exit'",
    f"SELECT count(*) FROM events WHERE ts_ns > {LATE} AND ts_ns < {EARLY}",
    "SELECT count(*) FROM events WHERE event = 'SOFTIRQ_EXIT' COLLATE NOCASE AND cpu IN (1, 7)",
    "SELECT count(*) FROM events WHERE cpu = 99999 OR event = 'none'",
    "SELECT ts_ns FROM events WHERE event = 'softirq_exit' LIMIT 3",
    f"SELECT count(*), sum(b.ts_ns - a.ts_ns) FROM {BOTH} WHERE a.vec = b.vec AND a.cpu = b.cpu",
    f"SELECT count(*) FROM {BOTH} WHERE b.ts_ns BETWEEN a.ts_ns AND a.ts_ns + 1e6",
    f"SELECT count(*) FROM {BOTH} WHERE a.vec + b.vec = 10",
    f"""SELECT count(*) FROM {BOTH}
        WHERE (b.tid = a.tid AND b.cpu = 0) OR (b.vec = a.vec AND b.cpu = 1)""",
    """SELECT count(*), count(a.vec) FROM softirq_entry a RIGHT JOIN softirq_exit b
       ON a.vec = b.vec AND a.cpu = 1 AND a.tid = b.tid""",
    f"""SELECT count(*), count(b.vec) FROM softirq_entry a LEFT JOIN softirq_exit b
        ON a.vec = b.vec AND a.cpu = 1 AND a.ts_ns > {EARLY} AND b.cpu = 1""",
    """SELECT a.ts_ns, (SELECT b.ts_ns FROM softirq_exit b WHERE b.cpu = a.cpu AND b.ts_ns < a.ts_ns
       ORDER BY b.ts_ns DESC LIMIT 1) AS earlier FROM softirq_entry a""",
    """SELECT count(*) FROM events a JOIN events b ON a.event = b.event AND a.ts_ns = b.ts_ns""",
]


@pytest.fixture(scope="module")
def database():
    tables = sqlite3.connect(":memory:")
    tables.execute("CREATE TABLE events(ts_ns INTEGER, cpu INTEGER, tid INTEGER, event TEXT)")
    rows = [(line.ns, line.cpu, line.tid, line.name) for line in LINES]
    tables.executemany("INSERT INTO events VALUES (?, ?, ?, ?)", rows)
    for name in ("softirq_entry", "softirq_exit"):
        tables.execute(f"CREATE TABLE {name}(ts_ns INTEGER, cpu INTEGER, tid INTEGER, vec INTEGER)")
        values = [(e.ns, e.cpu, e.tid, e.number("vec")) for e in LINES if e.name == name]
        tables.executemany(f"INSERT INTO {name} VALUES (?, ?, ?, ?)", values)
    yield tables
    tables.close()


@pytest.mark.parametrize("sql", QUERIES, ids=range(len(QUERIES)))
def test_answers(database, sql):
    assert query(recording("v6"), sql) == database.execute(sql).fetchall()


@pytest.mark.parametrize(
    "condition",
    [
        "b.t = a.n",
        "b.t = a.n + 0",
        "b.t > a.n",
        "b.t < CAST(a.t AS BLOB)",
        "b.r = a.r",
        "b.r > a.n",
    ],
)
def test_joins_compare_as_sqlites_own_tables_do(tmp_path, condition):
    nan = float("nan")
    rows = [(7, "007", 9.0), (9, "7", nan), (1, "10", 1.0), (10, "9.0", 2.0), (2, "x", 3.0)]
    rows += [(3, "", 4.0), (4, "4", 5.0)]
    real = "floating_point { exp_dig = 11; mant_dig = 53; }"
    text = f"{BARE_TRACE}event {{ name = e; fields := struct {{ u8 n; string t; {real} r; }}; }};"
    stream = b"".join(struct.pack(f"<B{len(t) + 1}sd", n, t.encode(), r) for n, t, r in rows)
    sql = f"SELECT a.n, b.n FROM e a LEFT JOIN e b ON {condition} ORDER BY 1, 2"
    own = sqlite3.connect(":memory:")
    own.execute("PRAGMA automatic_index = OFF")
    own.execute("CREATE TABLE e(n INTEGER, t TEXT, r REAL)")
    own.executemany("INSERT INTO e VALUES (?, ?, ?)", rows)
    assert query(write_bare(tmp_path, text, stream), sql) == own.execute(sql).fetchall()
    own.close()


def test_a_join_reads_each_table_once(dat):
    count = 30_000  # A scan for each row would run into the limit for hangs.
    ticks([SECOND + n for n in range(count)]).write(dat)
    assert query(dat, "SELECT count(*) FROM tick a JOIN tick b ON b.n = a.n + 1") == [(count - 1,)]
    assert query(dat, "SELECT n FROM tick LIMIT 1") == [(0,)]


def test_columns_and_selection(dat):
    trace = Trace(symbols={0x1000: "first", 0x2000: "last"})
    trace.cpu(0).add(SECOND, NOTE(n=-3, text="=it's"))
    trace.cpu(1).add(2 * SECOND, TICK(n=0x1004))
    trace.write(dat)
    assert query(dat, 'SELECT * FROM "demo:note"') == [(SECOND, 0, None, 1, "init", -3, "=it's")]
    assert query(dat, "SELECT fields ->> 'text' FROM events", "--cpu", 0) == [("=it's",)]
    assert query(dat, "SELECT count(*) FROM events WHERE cpu = 1", "--cpu", 0) == [(0,)]
    assert query(dat, "SELECT symbol(n), n, n FROM tick") == [("first", 0x1004, 0x1004)]
    listed = {row["name"]: row["rows"] for row in tables("sql", "--tables", dat)["tables"]}
    assert (listed["events"], listed["note"], listed["calls"]) == (2, 1, None)
    assert "function" not in listed


def test_a_field_that_is_named_like_a_common_column():
    woken = [
        int(line.body.split(" [")[0].split(":")[-1])
        for line in LINES
        if line.name == "sched_wakeup"
    ]
    assert woken
    assert query(recording("v6"), "SELECT field_pid FROM sched_wakeup") == [(tid,) for tid in woken]


def test_spans_are_those_of_the_analyses():
    sql = "SELECT name, count(*), sum(duration_ns) FROM calls GROUP BY 1"
    rows = tables("funcs", recording("graph-small"))["functions"]
    assert set(query(recording("graph-small"), sql)) == {
        (r["name"], r["count"], r["total_ns"]) for r in rows
    }
    sql = "SELECT tid, max(duration_ns) FROM thread_states WHERE name = 'woken'"
    sql += " AND NOT unfinished GROUP BY 1"
    found = dict(query(recording("v6"), sql))
    rows = tables("latency", recording("v6"))["tasks"]
    assert rows
    assert all(found[row["tid"]] == row["max_ns"] for row in rows)


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("SELECT * FROM tik", "did you mean tick"),
        ("SELECT ts_n FROM tick", "did you mean ts_ns"),
        ("DELETE FROM tick", "may not be modified"),
        ("CREATE TEMP TABLE t(x)", "only reads"),
        ("VACUUM INTO 'copy.db'", "only reads"),
        ("ATTACH 'copy.db' AS other", "only reads"),
        ("SELECT 1; SELECT 2", "one statement"),
        ("SELECT load_extension('none')", "not authorized"),
    ],
)
def test_refusals(dat, sql, message):
    result = tracelathe.run("sql", ticks([SECOND]).write(dat), sql, cwd=dat.parent)
    assert result.status in (1, 2)
    assert (result.out, message in result.err) == ("", True)
    assert list(dat.parent.iterdir()) == [dat]


def test_a_silence_is_told_although_the_query_skips_it(dat):
    times = [SECOND, SECOND + 1000, 3 * SECOND + 1000, 3 * SECOND + 2000]
    sql = f"SELECT count(*) FROM events WHERE ts_ns >= {times[-1]}"
    result = tracelathe("sql", ticks(times).write(dat), sql, "--format", "json")
    assert json.loads(result.out)["quality"][0]["unvouched_ns"] == 2 * SECOND
    assert "cannot be vouched for" in result.err


def test_a_large_answer_is_whole(dat):
    times = [SECOND + n for n in range(8000)]
    sql = "SELECT ts_ns, printf('%.900c', 'x') || ts_ns, NULL, ts_ns + 0.5 FROM events"
    expected = [(time, f"{'x' * 900}{time}", None, time + 0.5) for time in times]
    assert query(ticks(times).write(dat), sql) == expected
    lines = tracelathe("sql", dat, sql).lines
    assert [line.split() for line in lines[1:]] == [
        [str(time), text, "-", str(real)] for time, text, _, real in expected
    ]
    (_, last) = tracelathe("sql", dat, sql, "--sort", "ts_ns", "--top", 1, "--format", "csv").lines
    assert last.startswith(str(times[-1]))


def test_no_room_for_a_large_answer_is_an_error(dat):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2048, 2048))

    ticks([SECOND + n for n in range(8000)]).write(dat)
    result = tracelathe.run(
        "sql", dat, "SELECT printf('%.900c', 'x') FROM events", preexec_fn=limit
    )
    assert (result.status, result.out) == (1, "")
    assert "File too large" in result.err
