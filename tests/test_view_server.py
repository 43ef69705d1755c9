"""The viewer's server over HTTP: its guards, and its answers beside those of the commands."""

import json
import os
import signal
import socket
import tarfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from tests.support import ctf_fixtures, perf_fixtures
from tests.support.fixtures import recording
from tests.support.programs import HANG_SECONDS, tracelathe
from tests.support.scheduling import Schedule
from tests.support.viewer import viewing

TRACE = recording("v6")
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"
WINDOW = {"begin": 29_150_000_000, "end": 29_400_000_000}
WINDOW_FLAGS = ("--begin", "29.15", "--end", "29.4")
MOST_QUERIES = 4


@pytest.fixture(scope="module")
def viewer():
    with viewing(TRACE) as running:
        yield running


def as_command_prints(result):
    def value(column, cell):
        return int(cell) if isinstance(cell, str) and column["type"] != "text" else cell

    return {
        table["name"]: [
            {
                each["name"]: value(each, cell)
                for each, cell in zip(table["columns"], row, strict=True)
            }
            for row in table["rows"]
        ]
        for table in result["tables"]
    }


def command_json(*arguments):
    return json.loads(tracelathe(*arguments, "--format", "json").out)


def wait_for(condition):
    deadline = time.monotonic() + HANG_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def wait_for_queries(viewer, count):
    wait_for(lambda: viewer.get("api/traces")["queries"] == count)


def start_endless(viewer, **parameters):
    connection = viewer.connect()
    connection.request("GET", viewer.target("api/sql", query=ENDLESS, **parameters))
    return closing(connection)


def raw_status(viewer, request):
    with socket.create_connection((viewer.host, viewer.port), HANG_SECONDS) as connection:
        connection.sendall(request.encode("latin-1"))
        with connection.makefile("rb") as reply:
            return int(reply.readline().split()[1])


def test_address_and_page(viewer):
    assert viewer.host == "127.0.0.1"
    page = viewer.request("")
    assert (page.status, page.headers.get_content_type()) == (200, "text/html")
    assert viewer.send(viewer.root[:-1]).headers["Location"] == viewer.root
    assert viewer.send(viewer.root, method="HEAD").status == 200
    with viewing(TRACE, "--listen", "127.0.0.2") as other:
        assert other.host == "127.0.0.2"
        assert other.root != viewer.root
        assert other.get("api/traces")["traces"][0]["path"] == str(TRACE)


def test_zoom_is_in_the_address():
    with viewing(TRACE, "--zoom", "29.15,29.4") as zoomed:
        assert zoomed.address.endswith("/#window=29150000000_29400000000")
    for wrong in "29.15", "29.4,29.15", "soon,29.4":
        assert tracelathe.run("view", "--no-open", "--zoom", wrong, TRACE).status == 2


def test_every_reply_has_the_safety_headers(viewer):
    for reply in viewer.request(""), viewer.request("api/traces"), viewer.send("/"):
        policy = reply.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
        assert reply.headers["X-Content-Type-Options"] == "nosniff"
        assert reply.headers["Referrer-Policy"] == "no-referrer"
        assert "Access-Control-Allow-Origin" not in reply.headers


def test_token(viewer):
    token = viewer.root.strip("/")
    for wrong in "", token[:-1], token + "0", token[:-1] + "x", "x" + token[1:], "api":
        reply = viewer.send(f"/{wrong}/api/traces")
        assert (reply.status, list(reply.json)) == (403, ["error"])
        assert token.encode() not in reply.body


@pytest.mark.parametrize(
    ("host", "origin", "status"),
    [
        ("localhost:9", None, 200),  # a forward from another port
        ("localhost:9", "http://localhost:9", 200),
        ("[::1]:9", "http://[::1]:9", 200),
        ("127.0.0.1", None, 200),
        ("localhost:9", "http://localhost:10", 403),
        ("localhost:9", "null", 403),
        ("site.invalid:9", "http://site.invalid:9", 403),
        ("localhost.site.invalid", None, 403),
        ("127.0.0.1.site.invalid", None, 403),
        ("localhost:9@site.invalid", None, 403),
        ("192.0.2.1", None, 403),
        ("", None, 403),
    ],
)
def test_host_and_origin(viewer, host, origin, status):
    headers = {"Host": host} | ({"Origin": origin} if origin else {})
    assert viewer.send(viewer.target("api/traces"), headers).status == status


@pytest.mark.parametrize(
    ("line", "header", "status"),
    [
        ("GET {}../v6.dat", "", 404),
        ("GET {}api/none", "", 404),
        ("PUT {}", "", 405),
        ("GET {}", "Content-Length: 99999999999\r\n", 413),
        ("GET {}", "Transfer-Encoding: chunked\r\n", 413),
        ("GET {}", "no colon\r\n", 400),
        pytest.param("GET {}?" + "a" * 40_000, "", 414, id="long"),
        pytest.param("GET {}?" + "a&" * 1100, "", 400, id="many"),
        ("GET {}api/sql?query=%", "", 400),
        ("GET {}api/sql?query=%00", "", 400),
        ("GET {}api/analysis", "", 400),
        ("GET {}api/analysis?name=%ff", "", 400),
        ("GET {}api/analysis?name=tasks&top=0", "", 400),
        ("GET {}api/analysis?name=tasks&begin=1.5", "", 400),
        ("GET {}api/analysis?name=tasks&begin=2&end=1", "", 400),
        ("GET {}api/analysis?name=tasks&end=1", "", 422),
        ("GET {}api/analysis?name=funcs", "", 422),
        ("GET {}api/download?to=exe", "", 400),
    ],
)
def test_bad_requests(viewer, line, header, status):
    request = f"{line.format(viewer.root)} HTTP/1.1\r\nHost: localhost\r\n{header}\r\n"
    assert raw_status(viewer, request) == status


@pytest.mark.parametrize("sent", ["nonsense\r\n\r\n", "\r\nGET\n", "\x16\x03\x01", "a" * 2000])
def test_what_is_no_request(viewer, sent):
    assert raw_status(viewer, sent) == 400


def test_failures_to_start(viewer):
    busy = tracelathe.run("view", "--no-open", "--port", viewer.port, TRACE)
    assert (busy.status, busy.out, f"port {viewer.port}" in busy.err) == (1, "", True)
    assert tracelathe.run("view", "--port", "65536", TRACE).status == 2


def test_the_browser_gets_no_token_on_its_command_line(tmp_path):
    opener, told = tmp_path / "xdg-open", tmp_path / "told"
    opener.write_text(f'#!/bin/sh\nprintf %s "$*" >{told}.new && mv {told}.new {told}\n')
    opener.chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.defpath}", "DISPLAY": "unused"}
    with viewing(TRACE, opens=True, env=env) as opened:
        wait_for(told.exists)
        page = Path(told.read_text())
        assert opened.root.strip("/") not in str(page)
        assert opened.address in page.read_text()
        assert page.stat().st_mode & 0o77 == 0
    assert not page.parent.exists()


@pytest.mark.parametrize(
    ("name", "parameters", "flags"),
    [
        ("summary", {}, ()),
        ("latency", WINDOW, WINDOW_FLAGS),
        ("tasks", {"cpu": [0, 1], "comm": "workload"}, ("--cpu", "0,1", "--comm", "workload")),
        ("irq", {"sort": "count", "top": 2}, ("--sort", "count", "--top", "2")),
        ("why", {"preempted": 1}, ("--preempted",)),
        (
            "spans",
            {"start": "softirq_entry", "stop": "softirq_exit", "filter": "softirq_entry: vec == 1"},
            ("--start=softirq_entry", "--stop=softirq_exit", "--filter=softirq_entry: vec == 1"),
        ),
    ],
)
def test_analyses(viewer, name, parameters, flags):
    assert name in [each["name"] for each in viewer.get("api/analyses")["analyses"]]
    result = viewer.get("api/analysis", name=name, **parameters)
    assert as_command_prints(result) == command_json(name, TRACE, *flags)


def test_the_command_line_selects_too():
    with viewing(TRACE, "--cpu", "1", "--end", "29.4") as narrow:
        result = narrow.get("api/analysis", name="tasks", begin=WINDOW["begin"], end=2**62)
    assert as_command_prints(result) == command_json("tasks", TRACE, "--cpu", "1", *WINDOW_FLAGS)


@pytest.mark.parametrize("offset", [0, 1_700_000_000_000_000_001, -100_000_000_000])
def test_why_explains_a_row_of_the_worst(offset):
    with viewing("--ts-offset", offset, TRACE) as shifted:
        result = shifted.get("api/analysis", name="latency", table="worst")
        row = as_command_prints(result)["worst"][5]
        story = shifted.get("api/why", task=row["tid"], time=row["woken_ns"])
    assert str(row["woken_ns"]) in result["tables"][0]["rows"][5]
    flags = ("--ts-offset", offset, TRACE, "--task", row["tid"])
    first = command_json("summary", *flags[:3])["overview"][0]["first_ns"]
    printed = tracelathe("why", *flags, "--at", f"+{row['woken_ns'] - first}ns").out
    assert f"{story['text']}\n{story['advice']}" == printed


def test_a_notice_goes_to_the_request_that_caused_it(viewer):
    for _ in range(2):
        [notice] = viewer.get("api/why", time=WINDOW["begin"])["notices"]
        assert "the next wait" in notice
        assert viewer.get("api/why")["notices"] == []
    assert viewer.get("api/traces")["traces"][0]["notices"] == []


def test_odd_names_stay_json(dat):
    schedule = Schedule({7: '<b>"\\~\x01'})
    schedule.wakeup(0, 0, 7)
    schedule.switch(5, 0, 7)
    dat.write_bytes(schedule.trace.write(dat).read_bytes().replace(b"~\x01", b"\xff\x01"))
    with viewing(dat) as odd:
        [row] = as_command_prints(odd.get("api/analysis", name="latency"))["worst"]
    assert row["comm"] == '<b>"\\\ufffd\x01'


def test_flame_frames_sum_the_folded_stacks():
    trace = recording("graph-small")
    expected: Counter[tuple[str, ...]] = Counter()
    for row in command_json("flame", trace)["stacks"]:
        stack = ("all", *row["stack"].split(";"))
        for depth in range(len(stack)):
            expected[stack[: depth + 1]] += row["self_ns"]
    with viewing(trace) as graph:
        flame = graph.get("api/flame", detail=1000)
    found, path, ends = {}, [], [0]
    for depth, start, weight, name in flame["frames"]:
        assert start >= ends[depth]
        path[depth:], ends[depth:] = [name], [start + weight, start]
        found[tuple(path)] = weight
    assert flame["type"] == "duration"
    assert found == {key: sum_ for key, sum_ in expected.items() if sum_ >= expected["all",] / 1000}


def test_sql(viewer):
    query = "SELECT event, count(*), avg(cpu), 9007199254740993 AS big FROM events GROUP BY 1"
    result = viewer.get("api/sql", query=query, **WINDOW)
    assert as_command_prints(result) == command_json("sql", TRACE, query, *WINDOW_FLAGS)
    assert (result["is_cut"], result["tables"][0]["rows"][0][3]) == (False, "9007199254740993")
    assert as_command_prints(viewer.get("api/sql")) == command_json("sql", TRACE, "--tables")


def test_sql_results_are_bounded(viewer):
    result = viewer.get("api/sql", query=ENDLESS.replace("count(*)", "i"), top=3)
    assert (result["is_cut"], result["tables"][0]["rows"]) == (True, [[1], [2], [3]])
    wide = viewer.get("api/sql", query=ENDLESS.replace("count(*)", "hex(zeroblob(4000000))"))
    assert (wide["is_cut"], wide["tables"][0]["row_count"]) == (True, 3)
    assert "too big" in viewer.request("api/sql", query="SELECT randomblob(9e8)").json["error"]


@pytest.mark.parametrize(
    "query",
    [
        "ATTACH '{}/copy.db' AS other",
        "VACUUM INTO '{}/copy.db'",
        "PRAGMA temp_store_directory = '{}'",
        "PRAGMA hard_heap_limit = 1",
        "SELECT load_extension('{}/none')",
        "SELECT writefile('{}/copy', 'x')",
        "SELECT fts3_tokenizer('simple')",
    ],
)
def test_sql_only_reads(viewer, tmp_path, query):
    assert viewer.request("api/sql", query=query.format(tmp_path)).status == 400
    assert not list(tmp_path.iterdir())
    assert viewer.get("api/sql", query="SELECT 1")["tables"][0]["rows"] == [[1]]


def test_slow_queries_are_few_block_nobody_and_can_be_cancelled(viewer):
    with ExitStack() as stack:
        started = [stack.enter_context(start_endless(viewer, job=i)) for i in range(MOST_QUERIES)]
        wait_for_queries(viewer, MOST_QUERIES)
        assert viewer.request("api/sql", query="SELECT 1").status == 429
        assert viewer.get("api/cancel", job=0) == {"cancelled": 1}
        assert started[0].getresponse().status == 409
        assert viewer.get("api/analysis", name="tasks")["tables"]
    wait_for_queries(viewer, 0)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_cleanly_in_mid_query(ending):
    with viewing(TRACE) as busy, start_endless(busy):
        wait_for_queries(busy, 1)
        busy.process.send_signal(ending)
        assert busy.process.wait(HANG_SECONDS) == 0


def test_requests_at_once_on_a_fresh_session_agree(viewer):
    asked = [
        ("api/analysis", {"name": "summary"}),
        ("api/sql", {"query": "SELECT * FROM sched_switch"}),
        ("api/download", {"to": "json"}),
        ("api/download", {}),
        ("api/flame", {"weight": "events"}),
        ("api/why", {}),
    ]

    def ask(server, path, parameters):
        reply = server.request(path, **parameters)
        return fetch(server, reply) if path == "api/download" else reply

    expected = [ask(viewer, *each).body for each in asked]
    with viewing(TRACE) as fresh, ThreadPoolExecutor(MOST_QUERIES) as pool:
        replies = list(pool.map(lambda each: ask(fresh, *each), asked * 2))
    assert [(each.status, each.body) for each in replies] == [(200, each) for each in expected] * 2


def fetch(viewer, written):
    assert written.status == 200, written.body
    return viewer.request("api/file", ticket=written.json["ticket"])


def test_the_last_eight_downloads_wait_and_each_is_sent_once(viewer):
    written = [viewer.request("api/download", to="json", **WINDOW) for _ in range(9)]
    statuses = [fetch(viewer, each).status for each in written * 2]
    assert statuses == [404] + [200] * 8 + [404] * 9


def test_the_most_parameters_fit_in_the_longest_address(viewer):
    assert viewer.request("api/traces", a=["x" * 28] * 1024).status == 200


def download(viewer, folder, **parameters):
    reply = fetch(viewer, viewer.request("api/download", **parameters))
    path = folder / reply.headers.get_filename()
    path.write_bytes(reply.body)
    return path


def files_of(path):
    """By their names within a folder or an archive of one."""
    if path.suffix == ".tar":
        with tarfile.open(path) as archive:
            readers = {each.name.split("/", 1)[1]: archive.extractfile(each) for each in archive}
            return {name: reader and reader.read() for name, reader in readers.items()}
    files = [path] if path.is_file() else filter(Path.is_file, path.rglob("*"))
    return {str(file.relative_to(path)): file.read_bytes() for file in files}


@pytest.mark.parametrize(
    "trace",
    [TRACE, perf_fixtures.recording("sched.perf"), ctf_fixtures.session("lttng-kernel-discarded")],
    ids=lambda path: path.name,
)
def test_a_download_is_the_cut(trace, tmp_path):
    overview = command_json("summary", trace)["overview"][0]
    begin = overview["first_ns"] + overview["duration_ns"] // 2
    tracelathe("cut", trace, "--begin", f"{begin}ns", "--context", "-o", tmp_path / "expected")
    with viewing(trace) as serving:
        found = download(serving, tmp_path, begin=begin, context=1)
    assert files_of(found) == files_of(tmp_path / "expected")


@pytest.mark.parametrize("target", ["perfetto", "parquet", "csv", "json"])
def test_a_download_is_the_conversion(viewer, tmp_path, target):
    tracelathe("convert", TRACE, *WINDOW_FLAGS, "--to", target, "-o", tmp_path / "expected")
    found = download(viewer, tmp_path, to=target, **WINDOW)
    assert files_of(found) == files_of(tmp_path / "expected")


def test_a_mix_of_traces_downloads_as_ctf(tmp_path):
    traces = (TRACE, perf_fixtures.recording("sched.perf"), "--ts-offset=0")
    with viewing(*traces) as mixed:
        assert mixed.get("api/downloads")["formats"][0]["name"] == "ctf"
        found = download(mixed, tmp_path)
    query = "SELECT count(*) FROM events"
    assert (
        command_json("sql", found, query)["result"] == command_json("sql", *traces, query)["result"]
    )
