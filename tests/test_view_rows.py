"""The viewer's event list. Checkpoints are thousands of rows apart, so the traces pass several."""

import random
import re
import struct
from collections import Counter

import pytest

from tests.support import ctf_fixtures, fixtures
from tests.support.compression import read_zst
from tests.support.ctf_packets import BARE_TRACE, Packet, packets_of, write_bare, write_trace
from tests.support.demo import NOTE, TICK, busy, seconds
from tests.support.kernel_events import FUNCTION, PRINT, SCHED_WAKEUP_NEW
from tests.support.perf_data import USUAL, Attr, Bit, Kind, Recording
from tests.support.programs import tracelathe
from tests.support.scheduling import Schedule
from tests.support.stacks import AT, NAMES, add_entry, add_exit, add_stack, named_trace
from tests.support.synthetic import SECOND, Trace
from tests.support.view_rows import all_rows, assert_rows_are_report, finished
from tests.support.viewer import viewing

COUNT = 10_000


def rows_of(*arguments, status=0):
    with viewing(*arguments, status=status) as viewer:
        rows = all_rows(viewer)
    assert [row["index"] for row in rows] == list(range(len(rows)))
    return rows


def numbers(rows):
    return [int(row["info"].split()[0].removeprefix("n=")) for row in rows]


@pytest.mark.parametrize(
    ("cpus", "settings"),
    [(3, {"version": 6}), (3, {"compression": "zstd"}), (256, {"compression": "zlib"})],
)
def test_every_row_of_a_trace_dat(dat, cpus, settings):
    trace, times = busy(COUNT, cpus, **settings)
    rows = rows_of(trace.write(dat))
    assert numbers(rows) == list(range(COUNT))
    assert [int(row["time"]) for row in rows] == times
    assert_rows_are_report(rows, dat)


def test_ties_steps_back_and_losses(dat):
    trace, rng = Trace(), random.Random(1)
    for cpu in range(4):
        time = SECOND
        for n in range(COUNT // 4):
            if rng.random() < 0.002:
                trace.cpu(cpu).lose(time, rng.choice([None, 5]))
            trace.cpu(cpu).add(time, TICK(n=n))
            time += rng.choice([0, 0, 0, 100])
            if rng.random() < 0.01:
                trace.cpu(cpu).set_clock_back(time := time - 300)
    with viewing(trace.write(dat), status=tracelathe.run("report", dat).status) as viewer:
        rows = all_rows(viewer)
        times = [int(row["time"]) for row in rows]
        assert times != sorted(times)
        for time in rng.sample(times, 30):
            first = next(index for index, other in enumerate(times) if other >= time)
            assert viewer.get("api/position", time=time)["index"] == first
        losses = viewer.get("api/status")["losses"]
    assert_rows_are_report(rows, dat)
    lost = [row["lost"] for row in rows if "lost" in row]
    assert losses == {"places": len(lost), "events": sum(lost), "uncounted": lost.count(0)}
    assert set(lost) == {0, 5}


def test_calls_are_folded_and_indented_as_report_does(dat):
    trace, rng = named_trace(), random.Random(2)
    graph, plain = trace.instance("graph"), trace.instance("plain")
    for time in range(SECOND, SECOND + 10 * COUNT, 10):
        cpu, name = graph.cpu(rng.randrange(2)), rng.choice(NAMES)
        add_entry(cpu, time, name, 0)
        add_exit(cpu, time, time + rng.choice([5, 5, 5, 10]), name, 0)
        call = FUNCTION(ip=AT[rng.choice(NAMES)], parent_ip=AT[name] + 4)
        plain.cpu(rng.randrange(2)).add(time + 1, call)
    rows = rows_of(trace.write(dat))
    assert {row["instance"] for row in rows} == {"graph", "plain"}
    assert_rows_are_report(rows, dat)


def test_tasks_have_their_names_of_the_moment(dat):
    schedule, rng, expected = Schedule(), random.Random(3), []
    schedule.switch(0, 0, 1)
    for time in range(1, COUNT):
        running = schedule.current[0]
        expected.append(schedule.name(running))
        if time % 5:
            schedule.add(time, 0, TICK(n=time))
            continue
        following = rng.choice([tid for tid in range(1, 300) if tid != running])
        schedule.names[following] = f"<b>{time}"
        schedule.switch(time, 0, following)
    assert [row["task"] for row in rows_of(schedule.trace.write(dat))[1:]] == expected


@pytest.mark.parametrize("form", ["file", "pipe", "zstd"])
def test_perf_samples_have_the_names_and_mappings_of_their_moment(tmp_path, form):
    r, rng, data, expected = Recording(), random.Random(4), b"", []
    tasks: dict[int, str] = {}
    for start in range(0, COUNT, 500):
        buffers = [b""] * 3
        for n in range(start, start + 500):
            cpu, pid, time = rng.randrange(3), rng.randrange(1, 40), SECOND + 10 * n
            if pid not in tasks or rng.random() < 0.01:
                tasks[pid] = f"p{n}"
                buffers[cpu] += r.comm(time - 2, tasks[pid], pid)
                buffers[cpu] += r.mmap(time - 1, f"/none/p{n}", range(0x1000, 0x2000), pid=pid)
            buffers[cpu] += r.sample(time, 0x1234, cpu=cpu, pid=pid, period=n)
            expected.append((tasks[pid], cpu, f"{n} 1234 [unknown] (/none/{tasks[pid]})"))
        data += b"".join(buffers) + r.end_of_round()
    write = r.write_pipe if form == "pipe" else r.write
    path = write(tmp_path / "perf", r.compressed(data, Kind.COMPRESSED) if form == "zstd" else data)
    assert [(row["task"], row["cpu"], row["info"]) for row in rows_of(path)] == expected


def test_perf_counters_rise_from_their_last_reading(tmp_path):
    r = Recording([Attr(fields=USUAL | Bit.READ, read_format=4)])
    data = b"".join(r.sample(SECOND + n, read=[n * n, 1]) for n in range(1, COUNT))
    rows = rows_of(r.write(tmp_path / "perf.data", data))
    assert [int(row["info"].split()[0]) for row in rows] == list(range(1, 2 * COUNT - 1, 2))


def test_ctf_packets_and_losses(tmp_path):
    times = list(range(1000, 1000 + 7 * 2 * COUNT, 7))
    lossy = [Packet(p.times, p.number, 3 * p.number) for p in packets_of(times[1::2], 700)]
    rows = rows_of(write_trace(tmp_path, [packets_of(times[::2], 9000), lossy]))
    assert [int(row["time"]) for row in rows if "lost" not in row] == times
    assert_rows_are_report(rows, tmp_path)


def test_ctf_tasks_are_inferred_from_the_last_switch(tmp_path):
    text = f"""{BARE_TRACE}
        env {{ domain = "kernel"; tracer_name = "lttng-modules"; }};
        stream {{
            packet.context := struct {{ u32 cpu_id; }};
            event.header := struct {{ u32 id; u64 timestamp; }};
        }};
        event {{ name = tick; id = 0; fields := struct {{ u32 n; }}; }};
        event {{
            name = sched_switch; id = 1;
            fields := struct {{ string prev_comm; u32 prev_tid; string next_comm; u32 next_tid; }};
        }};"""
    stream, expected = [bytes(4)], []
    for n in range(2 * COUNT):
        tid = n // 3000 + 1
        if n % 3000:
            stream.append(struct.pack("<IQI", 0, n, n))
            expected.append((tid, f"t{tid}"))
        else:
            names = (f"t{tid - 1}".encode(), tid - 1, f"t{tid}".encode(), tid)
            stream.append(struct.pack("<IQ3sI3sI", 1, n, *names))
    rows = rows_of(write_bare(tmp_path, text, b"".join(stream)))
    assert [(row["tid"], row["task"]) for row in rows if row["event"] == "tick"] == expected


def test_a_mix_of_formats(tmp_path):
    trace, times = busy(COUNT // 2)
    lines = (f"w-7 [001] d..2. {seconds(time + 1)}: demo: n={time}\n" for time in times)
    (tmp_path / "trace.txt").write_text("".join(lines))
    inputs = [
        trace.write(tmp_path / "trace.dat"),
        write_trace(tmp_path / "ctf", [packets_of(times, 400)]),
        tmp_path / "trace.txt",
    ]
    arguments = [word for path in inputs for word in ("-i", path, "--ts-offset", 0)]
    rows = rows_of(*arguments)
    assert Counter(row["source"] for row in rows) == dict.fromkeys(range(3), len(times))
    assert_rows_are_report(rows, *arguments)


def test_sources_have_names_of_their_own_and_a_filter(tmp_path):
    trace, times = busy(100)
    names = ["a/trace.dat", "b/trace.dat", "session/ust/uid/0/64-bit"]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True)
    paths = [trace.write(tmp_path / name) for name in names[:2]]
    paths.append(write_trace(tmp_path / names[2], [packets_of(times, 40)]))
    with viewing(*(word for path in paths for word in ("-i", path, "--ts-offset", 0))) as viewer:
        assert [source["name"] for source in viewer.get("api/status")["sources"]] == names
        assert Counter(row["source"] for row in all_rows(viewer, source="0,2")) == {0: 100, 2: 100}
        assert viewer.request("api/rows", source=3).status == 400


@pytest.mark.parametrize("names", ["host guest", "instances", "lost", "marker", "func-stack"])
def test_recordings(names):
    paths = [fixtures.recording(name) for name in names.split()]
    assert_rows_are_report(rows_of(*paths), *paths, names=False)


def test_recorded_text_and_ctf(tmp_path):
    (tmp_path / "graph").write_bytes(read_zst(fixtures.FOLDER / "texts/graph-abstime.txt.zst"))
    for path in (tmp_path / "graph", ctf_fixtures.session("lttng-kernel-types")):
        assert_rows_are_report(rows_of(path), path, names=path.is_dir())


def test_damage_is_told_and_the_rest_is_listed(dat):
    trace, _ = busy(COUNT, compression="zstd")
    raw = bytearray(trace.write(dat).read_bytes())
    raw[len(raw) // 2 : len(raw) // 2 + 3000] = bytes(3000)
    dat.write_bytes(raw)
    with viewing(dat, status=3) as viewer:
        rows = all_rows(viewer)
        assert viewer.get("api/status")["sources"][0]["damage"]
    assert COUNT // 2 < len(rows) < COUNT
    assert_rows_are_report(rows, dat)


def test_empty_trace():
    with viewing(fixtures.recording("empty")) as viewer:
        status = finished(viewer)
        assert (status["rows"], status["begin"], status["cpus"]) == (0, None, [])
        assert all_rows(viewer) == all_rows(viewer, cpu=0) == []
        assert viewer.get("api/position", time=5)["position"] is None
        assert viewer.get("api/search", text="x", direction="previous")["position"] is None
        assert viewer.get("api/events")["events"] == viewer.get("api/tasks")["tasks"] == []
        assert viewer.request("api/event", index=0).status == 404


def test_the_command_line_selects_too(dat):
    trace, times = busy(2 * COUNT)
    options = ["--begin", seconds(times[3000]), "--filter", "note: n & 3"]
    rows = rows_of(trace.write(dat), *options)
    assert numbers(rows) == [n for n in range(3000, 2 * COUNT) if n & 3]


def test_many_tasks(dat):
    trace = Trace(comms={150_000: "Needle"})
    payload = trace.payload(TICK(n=0))
    for tid in [*range(1, 200_001), 77]:
        trace.cpu(0).add_payload(SECOND, payload[:4] + trace.abi.u32(tid) + payload[8:])
    with viewing(trace.write(dat)) as viewer:
        # This scan starts while the index is likely to be unfinished.
        assert [row["index"] for row in all_rows(viewer, tid=77)] == [76, 200_000]
        tasks = finished(viewer, "api/tasks", limit=2)
        assert tasks["total"] == 200_000
        assert [(task["tid"], task["count"]) for task in tasks["tasks"]] == [(77, 2), (1, 1)]
        assert [t["tid"] for t in viewer.get("api/tasks", offset=199_999)["tasks"]] == [200_000]
        assert [t["tid"] for t in viewer.get("api/tasks", search="nEE")["tasks"]] == [150_000]


@pytest.fixture(scope="module")
def scheduled(tmp_path_factory):
    """A viewer, its rows, and for each the tasks that it is about."""
    schedule, rng, about = Schedule(), random.Random(5), []
    for time in range(3 * COUNT):
        cpu, other, kind = rng.randrange(4), rng.randrange(1, 30), rng.random()
        about.append({schedule.current[cpu], other if kind < 0.3 else -1})
        if kind < 0.2:
            schedule.switch(time, cpu, other)
        elif kind < 0.25:
            schedule.wakeup(time, cpu, other)
        elif kind < 0.3:
            schedule.add(time, cpu, SCHED_WAKEUP_NEW(comm=schedule.name(other), pid=other))
        else:
            schedule.add(time, cpu, TICK(n=time))
        if time in (5, 3 * COUNT - 5):
            schedule.add(time, cpu, NOTE(n=time, text="Rare"))
            about.append({schedule.current[cpu]})
    with viewing(schedule.trace.write(tmp_path_factory.mktemp("view") / "trace.dat")) as viewer:
        yield viewer, all_rows(viewer), about


def is_clustered(row):
    """Rows that lie close together, and then rows that lie far apart."""
    n = numbers([row])[0] if row["event"] == "tick" else -1
    return n >= 0 and ((n & 511 and n < 3000) or not n & 1023)


FILTERS = [
    ({"cpu": "1,3"}, lambda row, _: row["cpu"] in (1, 3)),
    ({"event": "note"}, lambda row, _: row["event"] == "note"),
    ({"event": "sched:*", "cpu": 0}, lambda row, _: (row["system"], row["cpu"]) == ("sched", 0)),
    ({"filter": "tick: n < 99"}, lambda row, _: re.fullmatch(r"n=\d\d?", row["info"])),
    ({"filter": "tick: n & 511 && n < 3000 || !(n & 1023)"}, lambda row, _: is_clustered(row)),
    ({"task": [7, "t9"]}, lambda _, about: about & {7, 9}),
    ({"hide_task": "7,t9", "tid": "7,8,9"}, lambda row, _: row["tid"] == 8),
    ({"hide_event": ["tick", "sched_w*"]}, lambda row, _: row["event"] in ("note", "sched_switch")),
    ({"cpu": 9}, lambda _, __: False),
]


@pytest.mark.parametrize(("query", "keeps"), FILTERS, ids=[str(query) for query, _ in FILTERS])
def test_filter(scheduled, query, keeps):
    viewer, rows, about = scheduled
    kept = [row for row, tasks in zip(rows, about, strict=True) if keeps(row, tasks)]
    assert all_rows(viewer, **query) == kept
    for row in rows[:: len(rows) // 7]:
        later = [at for at, other in enumerate(kept) if other["index"] >= row["index"]]
        position = later[0] if later else len(kept) - 1 if kept else None
        assert viewer.get("api/position", index=row["index"], **query)["position"] == position
        assert viewer.get("api/position", time=row["time"], **query)["position"] == position


def test_filters_that_are_dropped_while_they_scan(scheduled):
    viewer, rows, _ = scheduled
    for tid in range(20):
        viewer.get("api/filter", tid=tid)
    for tid in (19, 17, 0):
        assert all_rows(viewer, tid=tid) == [row for row in rows if row["tid"] == tid]


@pytest.mark.parametrize("query", [{}, {"cpu": "0,2"}], ids=str)
@pytest.mark.parametrize(
    ("column", "text"),
    [
        ("any", "rARE"),
        ("info", "n=2222"),
        ("task", "t17"),
        ("event", "new"),
        ("cpu", "2"),
        ("cpu", "t"),
    ],
)
def test_search(scheduled, query, column, text):
    viewer, rows, _ = scheduled
    kept = [row for row in rows if not query or row["cpu"] in (0, 2)]
    cells = [str(row["info" if column == "any" else column]).lower() for row in kept]
    hits = [position for position, cell in enumerate(cells) if text.lower() in cell]
    finished(viewer, "api/filter", **query)
    for start in (0, *hits[:1], len(kept) // 2, len(kept) + 5):
        asked = {"text": text, "column": column, "from": start, **query}
        following = min((hit for hit in hits if hit >= start), default=None)
        assert viewer.get("api/search", **asked)["position"] == following
        preceding = max((hit for hit in hits if hit <= start), default=None)
        found = viewer.get("api/search", direction="previous", **asked)
        assert found["position"] == preceding
        assert found["index"] == (None if preceding is None else kept[preceding]["index"])


def test_status_and_events(scheduled):
    viewer, rows, about = scheduled
    status = viewer.get("api/status")
    assert (status["rows"], status["events"]) == (len(about), len(about))
    assert (status["begin"], status["end"]) == (rows[0]["time"], rows[-1]["time"])
    cpus = {cpu["cpu"]: cpu["events"] for cpu in status["cpus"]}
    assert cpus == Counter(row["cpu"] for row in rows)
    events = {event["event"]: event for event in viewer.get("api/events")["events"]}
    counts = {name: event["count"] for name, event in events.items()}
    assert counts == Counter(row["event"] for row in rows)
    own = [(f["name"], f["kind"]) for f in events["note"]["fields"] if not f["common"]]
    assert own == [("n", "integer"), ("text", "string")]
    assert viewer.get("api/position", at="+3us")["index"] == 3


def test_a_typed_time_counts_from_the_start_of_the_trace_whatever_is_selected(dat):
    trace = Trace()
    for n in range(10):
        trace.cpu(n >= 5).add(SECOND + 1000 * n, TICK(n=n))
    for flags in (("--cpu", 1), ("--begin", "+5us")):
        with viewing(trace.write(dat), *flags) as viewer:
            finished(viewer)
            assert viewer.get("api/position", at="+7us")["index"] == 2


def test_a_real_number_keeps_its_digits(tmp_path):
    real = "floating_point { exp_dig = 11; mant_dig = 53; align = 8; }"
    event = f"event {{ name = e; fields := struct {{ {real} a; }}; }};"
    write_bare(tmp_path, BARE_TRACE + event, struct.pack("<d", 1700000123.456))
    with viewing(tmp_path) as viewer:
        [field] = viewer.get("api/event", index=0)["fields"]
    assert field["value"] == "1700000123.456"


@pytest.mark.parametrize(
    ("path", "query"),
    [
        ("api/rows", {"count": 1001}),
        ("api/rows", {"position": -1}),
        ("api/rows", {"filter": "tick: nothing > 1"}),
        ("api/rows", {"event": "nothing"}),
        ("api/filter", {"hide_event": "nothing"}),
        ("api/filter", {"cpu": "3-1"}),
        ("api/position", {}),
        ("api/position", {"at": "soon"}),
        ("api/search", {}),
        ("api/search", {"text": "x", "column": "colour"}),
        ("api/event", {}),
    ],
)
def test_wrong_requests(scheduled, path, query):
    reply = scheduled[0].request(path, **query)
    assert (reply.status, list(reply.json)) == (400, ["error"])


def test_fields_and_ftrace_stack(dat):
    trace = named_trace()
    trace.cpu(0).add(SECOND, PRINT(ip=AT["main"], buf='<i>"a"\nb\n'), flags=1, preempt=2)
    trace.cpu(1).add(SECOND + 1, TICK(n=-5), pid=2)
    add_stack(trace.cpu(0), SECOND + 2, "main", "read", flags=1)
    with viewing(trace.write(dat)) as viewer:
        finished(viewer)
        marker, tick, stack = (viewer.get("api/event", index=index) for index in range(3))
    assert (marker["row"]["info"], marker["row"]["flags"]) == ('main: <i>"a"\nb', "d..2.")
    values = {field["name"]: field["value"] for field in marker["fields"] + tick["fields"]}
    assert (values["ip"], values["buf"], values["n"]) == (hex(AT["main"]), '<i>"a"\nb\n', "-5")
    assert [(f["name"], f["offset"]) for f in marker["stack"]] == [("read", 4), ("main", 4)]
    assert (tick["stack"], stack["stack"]) == ([], marker["stack"])


def test_an_unknown_symbol_has_its_reason(tmp_path):
    r = Recording([Attr()])
    data = r.mmap(1, "/absent/program", range(0x1000, 0x2000), 0, pid=7)
    data += r.sample(SECOND, 0x1800, pid=7)
    with viewing(r.write(tmp_path / "perf", data)) as viewer:
        finished(viewer)
        sample = viewer.get("api/event", index=0)
    assert "[unknown]" in sample["row"]["info"]
    assert "not found: /absent/program" in sample["notices"][0]


def test_perf_symbols_and_call_chain(tmp_path):
    kernel = AT["main"]
    (tmp_path / "kallsyms").write_text("".join(f"{at:x} T {name}\n" for name, at in AT.items()))
    r = Recording([Attr(fields=USUAL | Bit.CALLCHAIN)])
    data = r.mmap(1, "[kernel.kallsyms]main", range(kernel, AT["end"]), kernel)
    data += r.sample(SECOND, AT["copy"] + 3, callchain=[3, -128, AT["copy"] + 3, kernel + 9])
    with viewing(r.write(tmp_path / "perf", data), "--kallsyms", tmp_path / "kallsyms") as viewer:
        finished(viewer)
        sample = viewer.get("api/event", index=0)
    assert sample["row"]["info"] == f"1 {AT['copy'] + 3:x} copy+0x3 ([kernel.kallsyms])"
    assert [(f["name"], f["offset"]) for f in sample["stack"]] == [("copy", 3), ("main", 9)]
