"""The timeline's lanes, against the analyses, the reference tools and made-up traces."""

import random
from collections import Counter, defaultdict
from itertools import pairwise

import pytest

from tests.support import ctf_fixtures, options, perf_fixtures
from tests.support.abi import LITTLE_64
from tests.support.events import EventFormat
from tests.support.fixtures import recording, trace_cmd_text
from tests.support.kernel_events import BPUTS, GRAPH_ENTRY, GRAPH_EXIT, PRINT
from tests.support.lanes import check_runs, groups, pixel, timeline
from tests.support.options import Sample
from tests.support.pairs import ftrace_lines, query, tables
from tests.support.programs import tracelathe
from tests.support.scheduling import BLOCKED, IN_IRQ, PREEMPTED, Schedule, at
from tests.support.synthetic import SECOND, Trace

TICK = EventFormat("demo", "tick", ["long n", "char why[8]"], '"%ld", REC->n')
IDLE, FREQUENCY = (
    EventFormat("power", name, ["u32 state", "u32 cpu_id"], '"%u", REC->state')
    for name in ("cpu_idle", "cpu_frequency")
)
READ, READ_DONE, EXIT_GROUP = (
    EventFormat("syscalls", name, ["long ret"], '"%ld", REC->ret')
    for name in ("sys_enter_read", "sys_exit_read", "sys_enter_exit_group")
)
DEAD = 0x10
CODE = 0xFFFFFFFF81000000
MOST_LANES_CHECKED = 6


def microseconds(lanes, lane, end=100):
    """The rows at one pixel for each microsecond."""
    return lanes.rows(lane, at(0), at(end), end)


def inferred(lanes, path, lane):
    """What leads up to the first switch. The analyses know nothing of that time."""
    if not lane.startswith(("cpu.", "task.")):
        return []
    [[first]] = query(path, "SELECT min(ts_ns) FROM events WHERE event = 'sched_switch'")
    found = lanes.span(lane, first - 1)
    if not found or found["text"] == "woken":
        return []
    assert int(found["end"]) <= first
    return [(int(found["begin"]), int(found["end"]), found["text"])]


def check_against(lanes, path, sql):
    """The query gives a lane, a row, and a span. The fullest rows are checked."""
    found = defaultdict(list)
    for lane, row, *span in query(path, sql):
        found[lane, row].append(tuple(span))
    assert found
    for (lane, row), spans in sorted(found.items(), key=lambda x: -len(x[1]))[:MOST_LANES_CHECKED]:
        lanes.check(lane, spans + inferred(lanes, path, lane), row)


def check_scheduling(lanes, path):
    states = "start_ns, end_ns, {} FROM thread_states WHERE tid"
    check_against(lanes, path, "SELECT 'task.0.' || tid, 0, " + states.format("name"))
    running = states.format("comm") + " AND name = 'running'"
    check_against(lanes, path, "SELECT 'cpu.0.' || cpu, 0, " + running)


SYSCALLS = "SELECT 'syscalls.0.' || tid, 0, start_ns, end_ns, name FROM syscalls"
IRQS = "SELECT 'irq.0.' || cpu, kind != 'softirq', start_ns, end_ns, name FROM irqs"


@pytest.mark.parametrize(
    ("name", "queries"), [("all-events-6.12", [SYSCALLS, IRQS]), ("lost", [SYSCALLS])]
)
def test_recordings_have_the_spans_of_the_analyses(name, queries):
    with timeline(recording(name)) as lanes:
        check_scheduling(lanes, recording(name))
        for sql in queries:
            check_against(lanes, recording(name), sql)
        assert bool(lanes.get("overview")["lost"]) == (name == "lost")


def test_other_formats_have_them_too(tmp_path):
    text = tmp_path / "trace.txt"
    text.write_text(trace_cmd_text("-t v6.dat"))
    for path in (
        text,
        ctf_fixtures.session("lttng-snapshot/snapshot-1-20270102-123430-0"),
        perf_fixtures.recording("sched.perf"),
    ):
        with timeline(path) as lanes:
            check_scheduling(lanes, path)


def overlapping(lanes, lane, spans):
    """What the lane has in the middle of each span, as (begin, end) or None."""
    found = (lanes.span(lane, (begin + end) // 2) for begin, end in spans)
    return [span and (int(span["begin"]), int(span["end"])) for span in found]


@pytest.mark.parametrize("name", ["v6", "lost"])
@pytest.mark.parametrize("option", ["--task", "--tid", "--comm", "--cpu", "--filter"])
def test_a_selection_picks_spans_and_not_their_evidence(name, option):
    path = recording(name)
    busiest = "SELECT tid, comm FROM thread_states WHERE tid GROUP BY 1 ORDER BY count(*) DESC"
    tasks = query(path, busiest)[:3]
    tid, comm = tasks[0]
    values = {"--comm": comm, "--cpu": 1, "--filter": f"sched_switch: next_pid == {tid}"}
    flags = (option, values.get(option, tid))
    states = "SELECT start_ns, end_ns FROM thread_states WHERE end_ns - start_ns > 1"
    drawn = 0
    with timeline(path, *flags) as lanes:
        for tid, _ in tasks:
            sql = f"{states} AND NOT unfinished AND tid = {tid}"
            every, selected = query(path, sql)[:60], set(query(path, sql, *flags))
            if not lanes.ids(ids=f"task.0.{tid}"):
                assert not selected
                continue
            expected = [span if span in selected else None for span in every]
            assert overlapping(lanes, f"task.0.{tid}", every) == expected
            drawn += len(selected)
        overview = lanes.get("overview")
    assert drawn
    assert bool(overview["lost"]) == (name == "lost")


def test_what_is_not_selected_still_ends_spans_and_breaks_silence(tmp_path):
    trace = Trace(symbols={CODE: "tracing_mark_write"})
    for time, cpu, text in [(0, 0, "B|1|moves"), (20, 1, "E"), (30, 1, "B|1|away"), (40, 0, "E")]:
        trace.cpu(cpu).add(at(time), PRINT(ip=CODE, buf=text + "\n"))
    for time in range(1000, 200_000, 1000):
        trace.cpu(1).add(at(time), TICK(n=0))
    trace.cpu(0).add(at(200_000), TICK(n=0))
    with timeline(trace.write(tmp_path / "trace.dat"), "--cpu", 0) as lanes:
        assert microseconds(lanes, "markers.0.1") == [[(0, 20, "moves", 0)]]
        assert lanes.get("overview")["silent"] == []
        assert lanes.ids(group="cpus") == ["cpu.0.0", "events.0.0"]


def test_a_selected_tasks_calls_are_drawn_as_without_a_selection():
    path = recording("graph-small")
    [[tid, first, last]] = query(
        path,
        "SELECT tid, min(start_ns), max(end_ns) FROM calls GROUP BY 1 ORDER BY -count(*) LIMIT 1",
    )
    with timeline(path) as whole, timeline(path, "--tid", tid) as part:
        pictures = [lanes.rows(f"calls.0.{tid}", first, last, 4000) for lanes in (whole, part)]
    assert pictures[0] == pictures[1] != []


def test_a_field_is_plotted_on_the_clock_that_has_its_events():
    path = recording("instances")
    [[least, most]] = query(path, "SELECT min(id), max(id) FROM sys_enter")
    with timeline(path) as lanes:
        found = lanes.lane("field.raw_syscalls:sys_enter.id", 0, 10_000, 10)
        titles = [machine["title"] for machine in lanes.get("lanes")["machines"]]
    assert len(set(titles)) == len(titles) > 1
    assert (found["min"], found["max"]) == (least, most)


def test_the_worst_latencies_and_the_busiest_tasks():
    path = recording("v6")
    with timeline(path) as lanes:
        for row in tables("latency", path)["worst"][:5]:
            found = lanes.span(f"task.0.{row['tid']}", row["woken_ns"])
            assert int(found["end"]) - int(found["begin"]) == row["latency_ns"]
            assert found["waker"]["tid"] == row["waker_tid"]
        rows = sorted(tables("tasks", path)["tasks"], key=lambda row: -row["running_ns"])
        listed = [i for i in lanes.ids() if i.startswith("task.")]
        assert listed[:5] == [f"task.0.{row['tid']}" for row in rows if row["tid"]][:5]


def test_events_are_counted_where_trace_cmd_has_them():
    lines = ftrace_lines(trace_cmd_text("-t v6.dat"))
    times = [line.ns for line in lines if line.cpu == 1]
    with timeline(recording("v6")) as lanes:
        overview = lanes.get("overview")
        assert sum(overview["counts"]) == len(lines)
        assert (int(overview["begin"]), int(overview["end"])) == (lines[0].ns, lines[-1].ns + 1)
        begin, end = times[100], times[160]
        expected = Counter(pixel(t, begin, end, 700) for t in times if begin <= t < end)
        counts = lanes.lane("events.0.1", begin, end, 700)["counts"]
        assert counts == [expected[x] for x in range(700)]
        for time in times[100:110]:
            assert int(lanes.span("events.0.1", time + 1, within=1)["begin"]) == time
        assert lanes.span("events.0.1", times[0] - 9, within=8) is None


def test_many_events_keep_their_number_and_their_gaps(tmp_path):
    trace = Trace()
    payload = trace.payload(TICK(n=1))
    times = [SECOND + burst * 10**8 + i * 700 for burst in range(5) for i in range(9000)]
    for time in times:
        trace.cpu(0).add_payload(time, payload)
    begin, end = SECOND, SECOND + 5 * 10**8
    with timeline(trace.write(tmp_path / "trace.dat")) as lanes:
        picture = lanes.picture(["events.0.0"], begin, end, 500)
    expected = Counter(pixel(time, begin, end, 500) for time in times)
    counts = picture["lanes"][0]["counts"]
    assert sum(counts) == len(times)
    assert all(abs(count - expected[x]) <= 2 for x, count in enumerate(counts))
    assert groups(picture["silent"], 2) == [(6 + 100 * i, 94) for i in range(4)]


@pytest.fixture(scope="module")
def wakeups(tmp_path_factory):
    schedule = Schedule({2: '<b>"x"'})
    schedule.switch(0, 0, 1)
    schedule.switch(0, 1, 2)
    schedule.switch(10, 1, 0)
    schedule.waking(18, 0, 2)
    schedule.wakeup(20, 0, 2)
    schedule.switch(30, 1, 2)
    schedule.switch(40, 1, 3, PREEMPTED)
    schedule.switch(50, 1, 2)
    schedule.switch(60, 1, 0, BLOCKED)
    schedule.wakeup(70, 0, 2, IN_IRQ)
    schedule.switch(80, 1, 2)
    schedule.switch(100, 0, 0)
    with timeline(schedule.trace.write(tmp_path_factory.mktemp("lanes") / "trace.dat")) as lanes:
        yield lanes


def test_states_and_the_tasks_of_a_cpu(wakeups):
    states = ["running", "sleeping", "woken", "running", "preempted", "running", "io", "woken"]
    expected = [(10 * i, 10, state, 0) for i, state in enumerate(states)] + [(80, 20, "running", 0)]
    assert microseconds(wakeups, "task.0.2") == [expected]
    odd = '<b>"x"'
    assert microseconds(wakeups, "cpu.0.1") == [
        [(0, 10, odd, 0), (30, 10, odd, 0), (40, 10, "t3", 0), (50, 10, odd, 0), (80, 20, odd, 0)]
    ]
    busy = wakeups.get("overview", begin=at(0), end=at(100), width=10)["busy"]
    assert busy == [100, 50, 50, 100, 100, 100, 50, 50, 100, 100]


def test_pixels_shorter_than_a_nanosecond(wakeups):
    assert wakeups.rows("task.0.2", at(10) - 2, at(10) + 2, 400) == [
        [(0, 200, "running", 0), (200, 200, "sleeping", 0)]
    ]


def test_the_widest_window(wakeups):
    assert [run[:3] for run in wakeups.rows("cpu.0.0", -(2**63), 2**63 - 1, 10)[0]] == [
        (5, 1, "t1")
    ]
    assert wakeups.span("events.0.0", 2**63 - 1, within=2**64 - 1)["begin"] == str(at(100))


def test_arrows_start_at_the_waker_or_its_cpu(wakeups):
    def arrows(*lanes):
        return groups(wakeups.picture(lanes, at(0), at(100), 100)["arrows"], 3)

    assert arrows("cpu.0.0", "task.0.1", "task.0.2") == [(18, 1, 2), (70, 0, 2)]
    assert arrows("task.0.2", "cpu.0.0") == [(18, 1, 0), (70, 1, 0)]
    assert arrows("task.0.2") == [(18, -1, 0), (70, -1, 0)]


def test_a_span_names_its_waker(wakeups):
    waker = {
        "time": str(at(18)),
        "tid": 1,
        "name": "t1",
        "cpu": 0,
        "context": "task",
        "lane": "task.0.1",
    }
    for lane, time in ("task.0.2", 15), ("task.0.2", 25), ("task.0.2", 35), ("cpu.0.1", 35):
        assert wakeups.span(lane, at(time))["waker"] == waker
    assert wakeups.span("task.0.2", at(75))["waker"]["context"] == "irq"
    assert wakeups.span("task.0.2", at(55)) == {
        "begin": str(at(50)),
        "end": str(at(60)),
        "text": "running",
        "kind": "state",
        "tid": 2,
        "cpu": 1,
    }
    assert wakeups.span("cpu.0.1", at(25)) is None
    assert wakeups.span("cpu.0.1", at(25), within=5000)["begin"] == str(at(30))


def test_lanes_are_listed_and_found(wakeups):
    cpus = ["cpu.0.0", "events.0.0", "cpu.0.1", "events.0.1"]
    assert wakeups.ids() == [*cpus, "task.0.1", "task.0.2", "task.0.3"]
    assert wakeups.ids(group="tasks", offset=1, limit=1) == ["task.0.2"]
    assert wakeups.ids(search="<B>") == ["task.0.2"]
    assert wakeups.ids(ids="task.0.3,task.0.9,cpu.7.0,,x,cpu.0.0") == ["task.0.3", *cpus[:2]]
    assert wakeups.lane("irq.0.0", 0, 1, 1) == {"id": "irq.0.0", "missing": True}


@pytest.mark.parametrize(
    ("route", "parameters"),
    [
        ("timeline", {}),
        ("timeline", {"lanes": "cpu.0.0", "begin": 5, "end": 5}),
        ("timeline", {"lanes": "cpu.0.0", "width": 0}),
        ("timeline", {"lanes": "a," * 513}),
        ("overview", {"width": 10**6}),
        ("lanes", {"group": "all"}),
        ("span", {"lane": "cpu.0.0"}),
        ("span", {"lane": "cpu.0.0", "time": "soon"}),
    ],
)
def test_bad_requests(wakeups, route, parameters):
    reply = wakeups.viewer.request(f"api/{route}", **parameters)
    assert reply.status == 400
    assert reply.json["error"]


def test_summaries_are_faithful_at_every_zoom(tmp_path):
    dice, schedule, spans, now = random.Random(7), Schedule(), [], 0
    for _ in range(3000):
        tid, length = dice.randint(1, 5), dice.choice([1, 2, 3, 9, 40] * 200 + [30000])
        schedule.switch(now, 0, tid)
        schedule.switch(now + length, 0, 0)
        spans.append((at(now), at(now + length), f"t{tid}"))
        now += length + dice.choice([1, 5, 60] * 300 + [20000])
    with timeline(schedule.trace.write(tmp_path / "trace.dat")) as lanes:
        for length in (now * 40, now * 3, now, now // 7, now // 90, 300):
            for width in (7, 100, 1500):
                begin = at(dice.randrange(now) - length // 2)
                end = begin + length * 1000 + 13
                check_runs(lanes.rows("cpu.0.0", begin, end, width)[0], spans, begin, end, width)
        share = 100 * sum(last - first for first, last, _ in spans) / (now * 1000)
        assert lanes.rows("cpu.0.0", at(0), at(now), 1)[0][0][3] == int(share)
        assert abs(sum(lanes.get("overview", width=50)["busy"]) / 50 - share) < 1


def test_an_outlier_shows_and_a_quiet_stretch_is_faint(tmp_path):
    schedule = Schedule()
    for time, tid in (0, 1), (50_500, 2), (50_501, 1), (100_000, 0):
        schedule.switch(time, 0, tid)
    for time in range(100_000, 200_000, 100):
        schedule.switch(time, 0, 3)
        schedule.switch(time + 10, 0, 0)
    with timeline(schedule.trace.write(tmp_path / "trace.dat")) as lanes:
        assert lanes.rows("cpu.0.0", at(0), at(200_000), 200) == [
            [(0, 50, "t1", 0), (50, 1, "t2", 100), (51, 49, "t1", 0), (100, 100, "t3", 10)]
        ]
        assert lanes.rows("task.0.2", at(0), at(200_000), 200)[0][0] == (50, 1, "running", 1)


def test_256_cpus_and_many_tasks(tmp_path):
    schedule = Schedule()
    schedule.trace.cpu_count = 512
    for cpu in range(0, 512, 2):
        for turn in range(4):
            schedule.switch(turn * (cpu + 1), cpu, 1 + cpu * 4 + turn)
        schedule.switch(4 * (cpu + 1), cpu, 0)
    with timeline(schedule.trace.write(tmp_path / "trace.dat")) as lanes:
        cpus = [f"cpu.0.{cpu}" for cpu in range(0, 512, 2)]
        assert lanes.ids(group="cpus", limit=999)[::2] == cpus
        assert lanes.get("lanes", group="tasks")["total"] == 1024
        assert lanes.get("lanes")["total"] == 256 + 16
        picture = lanes.picture(cpus, at(0), at(2048), 2048)
    for cpu, lane in zip(range(0, 512, 2), picture["lanes"], strict=True):
        found = [(x, w, picture["labels"][i]["tid"]) for x, w, i, _ in groups(lane["rows"][0], 4)]
        assert found == [(turn * (cpu + 1), cpu + 1, 1 + cpu * 4 + turn) for turn in range(4)]


@pytest.mark.parametrize("cause", ["damage", "a full buffer"])
def test_no_span_crosses_a_loss_without_a_mark(dat, cause):
    schedule = Schedule()
    for page, times in enumerate([(0, 10, 20), (30, 40), (60, 70, 100)]):
        if page != 1 or cause == "damage":
            schedule.trace.cpu(0).new_page(at(times[0]))
            for time in times:
                schedule.switch(time, 0, 1 if time in (0, 20, 40, 70) else 2)
    schedule.add(100, 1, TICK())
    if cause == "damage":
        data = bytearray(schedule.trace.write(dat).read_bytes())
        start = data.index(at(30).to_bytes(8, "little"))
        data[start : start + 4096] = bytes(4096)
        dat.write_bytes(data)
    else:
        schedule.trace.options.append(options.cpu_stat(0, dropped=2))
        schedule.trace.write(dat)
    with timeline(dat, status=3 if cause == "damage" else 0) as lanes:
        [runs] = microseconds(lanes, "cpu.0.0")
        found = lanes.picture(["cpu.0.0"], at(0), at(100), 100)["lanes"]
    assert [run[:3] for run in runs] == [
        *((0, 10, "t1"), (10, 10, "t2")),
        *((60, 10, "t2"), (70, 30, "t1")),
    ]
    assert found[0]["lost"] == [20, 40]


def test_no_span_crosses_a_loss(tmp_path):
    """CPU 1's mark comes after CPU 0 has ended task 1's sleep."""
    schedule = Schedule()
    schedule.switch(0, 0, 1)
    schedule.switch(0, 1, 2)
    schedule.switch(10, 0, 0)
    schedule.add(20, 1, IDLE(state=1, cpu_id=1))
    schedule.add(25, 1, PRINT(buf="B|2|cut"))
    schedule.wakeup(30, 0, 1)
    schedule.switch(40, 0, 1)
    schedule.trace.cpu(1).lose(at(60), 5)
    schedule.add(60, 1, PRINT(buf="E|2"))
    schedule.switch(70, 1, 3)
    schedule.add(80, 1, IDLE(state=1, cpu_id=1))
    schedule.switch(100, 0, 0)
    with timeline(schedule.trace.write(tmp_path / "trace.dat")) as lanes:
        assert microseconds(lanes, "task.0.1") == [[(0, 10, "running", 0), (40, 60, "running", 0)]]
        assert microseconds(lanes, "cpu.0.1") == [[(70, 30, "t3", 0)]]
        assert "markers.0.2" not in lanes.ids()
        asked = ["cpu.0.0", "cpu.0.1", "task.0.1", "idle.0.1"]
        found = lanes.picture(asked, at(0), at(100), 100)["lanes"]
    assert [lane["lost"] for lane in found] == [[], [25, 35], [25, 35], [25, 35]]
    assert groups(found[3]["steps"], 5) == [(20, 5, 1, 1, 1), (80, 20, 1, 1, 1)]


def test_without_switches_the_events_tell_the_task(tmp_path):
    trace = Trace(comms={1: "one", 2: "two"})
    for time, cpu, tid in (0, 0, 1), (9, 0, 1), (20, 1, 1), (30, 1, 1), (40, 1, 0), (50, 1, 2):
        trace.cpu(cpu).add(at(time), TICK(n=0), pid=tid)
    trace.cpu(1).add(at(70), TICK(n=0), pid=2)
    trace.cpu(1).add(at(90_000), TICK(n=0), pid=2)
    with timeline(trace.write(tmp_path / "trace.dat")) as lanes:
        assert microseconds(lanes, "cpu.0.1") == [[(20, 10, "one", 0), (50, 20, "two", 0)]]
        assert microseconds(lanes, "task.0.1") == [[(0, 9, "running", 0), (20, 10, "running", 0)]]


def test_a_task_shows_before_the_first_switch_and_on_a_cpu_without_any(tmp_path):
    schedule = Schedule()
    schedule.current.update({0: 1, 1: 2})
    schedule.add(0, 0, TICK(n=0))
    schedule.switch(10_000, 0, 0)
    schedule.add(20_000, 1, TICK(n=0))
    schedule.add(100_000, 1, TICK(n=0))
    with timeline(schedule.trace.write(tmp_path / "trace.dat")) as lanes:
        for lane, expected in ("cpu.0.0", (0, 10)), ("cpu.0.1", (20, 80)), ("task.0.2", (20, 80)):
            assert lanes.rows(lane, at(0), at(100_000), 100)[0][0][:2] == expected


@pytest.mark.parametrize("has_exits", [True, False])
def test_system_calls_that_never_return(tmp_path, has_exits):
    """Task 1 hangs, 2 exits, 3 is killed, and 4 exits with no switch to tell."""
    schedule = Schedule()
    for tid, call in enumerate([READ, EXIT_GROUP, READ, EXIT_GROUP], 1):
        schedule.switch(0, tid, tid)
        schedule.add(10, tid, call(ret=0))
    if has_exits:
        schedule.add(20, 1, READ_DONE(ret=0))
    schedule.add(30, 1, READ(ret=0))
    for tid, state in (1, BLOCKED), (2, DEAD), (3, DEAD):
        schedule.switch(40, tid, 0, state)
    schedule.add(100, 1, TICK(n=0))
    with timeline(schedule.trace.write(tmp_path / "trace.dat")) as lanes:
        if not has_exits:
            assert not [lane for lane in lanes.ids() if lane.startswith("syscalls")]
            return
        assert [microseconds(lanes, f"syscalls.0.{tid}")[0] for tid in (1, 2, 3, 4)] == [
            [(10, 10, "read", 0), (30, 70, "read (unfinished)", 0)],
            [(10, 30, "exit_group (unfinished)", 0)],
            [(10, 30, "read (unfinished)", 0)],
            [(10, 1, "exit_group (unfinished)", 0)],
        ]


@pytest.mark.parametrize("is_lost", [False, True])
def test_functions_that_never_return(tmp_path, is_lost):
    trace = Trace(symbols={CODE: "outer", CODE + 16: "inner", CODE + 32: "end"})
    for depth in range(2):
        trace.cpu(0).add(at(10 * depth), GRAPH_ENTRY(func=CODE + 16 * depth, depth=depth))
    if is_lost:
        trace.cpu(0).lose(at(100), 5)
    trace.cpu(0).add(at(100), TICK(n=0), pid=2)
    with timeline(trace.write(tmp_path / "trace.dat")) as lanes:
        if is_lost:
            assert "calls.0.1" not in lanes.ids()
        else:
            assert microseconds(lanes, "calls.0.1") == [
                [(0, 100, "outer (unfinished)", 0)],
                [(10, 90, "inner (unfinished)", 0)],
            ]


def test_the_status_waits_for_the_second_pass():
    with timeline(recording("lost")) as lanes:
        lanes.get("status")
        assert lanes.viewer.get("api/lanes")["complete"]


def test_a_deep_stack(tmp_path):
    depth = 300
    trace = Trace(symbols={CODE + 16 * i: f"f{i}" for i in range(depth + 1)})
    for i in range(depth):
        trace.cpu(0).add(at(i), GRAPH_ENTRY(func=CODE + 16 * i, depth=i))
    for i in reversed(range(depth)):
        end = at(2 * depth - i)
        trace.cpu(0).add(end, GRAPH_EXIT(func=CODE + 16 * i, depth=i, calltime=at(i), rettime=end))
    with timeline(trace.write(tmp_path / "trace.dat")) as lanes:
        assert lanes.get("lanes", ids="calls.0.1")["lanes"][0]["depth"] == depth
        rows = lanes.rows("calls.0.1", at(0), at(2 * depth), 2 * depth, rows=depth)
        assert rows == [[(i, 2 * (depth - i), f"f{i}", 0)] for i in range(depth)]
        assert len(lanes.rows("calls.0.1", at(0), at(1), 1, rows=5)) == 5


def test_function_graph_has_the_calls_of_funcs():
    path = recording("graph-depth")
    calls = query(path, "SELECT tid, depth, start_ns, end_ns, name FROM calls WHERE tid")
    with timeline(path) as lanes:
        for tid, depth, start, end, name in calls[:: len(calls) // 60]:
            found = lanes.span(f"calls.0.{tid}", start + 1, row=depth, within=end - start)
            assert found["text"] == name
            assert int(found["begin"]) == start


@pytest.mark.parametrize("form", ["dat", "text", "ctf"])
def test_markers(tmp_path, form):
    trace = Trace(symbols={CODE: "tracing_mark_write"}, printk={CODE + 99: "B|1|kernel\n"})
    texts = ["E", "B|1|outer", "B|1|a|b", "E|1", "<i>", "E|1|outer", "C|1|heap|7", "C|1|heap|-2.5"]
    for i, text in enumerate([*texts, "C|1|heap|much"]):
        trace.cpu(0).add(at(10 * i), PRINT(ip=CODE, buf=text + "\n"))
    trace.cpu(0).add(at(90), BPUTS(ip=CODE, str=CODE + 99))
    trace.cpu(0).add(at(100), TICK(n=0))
    path = trace.write(tmp_path / "trace.dat")
    if form == "ctf":
        tracelathe("convert", "--to", "ctf", "-o", tmp_path / "ctf", path)
        path = tmp_path / "ctf"
    if form == "text":
        text, path = tracelathe("report", path).out, tmp_path / "trace.txt"
        path.write_text(text)
    with timeline(path) as lanes:
        assert microseconds(lanes, "markers.0.1") == [
            [(10, 40, "outer", 0), (80, 1, "C|1|heap|much", 0), (90, 10, "kernel (unfinished)", 0)],
            [(20, 10, "a|b", 0), (40, 1, "<i>", 0)],
        ]
        [counter] = lanes.get("lanes", group="counters")["lanes"]
        assert counter["title"] == "heap 1"
        found = lanes.lane(counter["id"], at(0), at(100), 100)
    assert (found["min"], found["max"]) == (-2.5, 7)
    assert groups(found["steps"], 5) == [(60, 10, 7, 7, 7), (70, 30, -2.5, -2.5, -2.5)]


def test_asynchronous_markers_overlap_and_change_threads(tmp_path):
    trace = Trace(comms={1: "main", 2: "worker"})
    texts = ["S|1|load|7", "S|1|load|8", "F|1|load|7", "S|1|a|b|7", "F|1|load|9", "F|1|load|8"]
    for i, text in enumerate(texts):
        trace.cpu(0).add(at(10 * i), PRINT(buf=text + "\n"), pid=2 + i % 2)
    trace.cpu(0).add(at(100), TICK(n=0))
    with timeline(trace.write(tmp_path / "trace.dat")) as lanes:
        assert microseconds(lanes, "async.0.1") == [
            [(0, 20, "load", 0), (30, 70, "a|b (unfinished)", 0)],
            [(10, 40, "load", 0)],
        ]
        assert not [lane for lane in lanes.ids() if lane.startswith("markers")]


def test_only_the_first_counters_are_shown_unasked(tmp_path):
    trace = Trace()
    for i in range(40):
        trace.cpu(0).add(at(i), PRINT(buf=f"C|1|level{i}|1"))
    with timeline(trace.write(tmp_path / "trace.dat")) as lanes:
        counters = lanes.ids(group="counters")
        assert len(counters) == 40
        assert [lane for lane in lanes.ids() if lane in counters] == counters[:16]


def test_lttngs_messages_and_perfs_samples():
    path = ctf_fixtures.session("lttng-ust")
    with timeline(path) as lanes:
        for system in "lttng_ust_tracef", "lttng_ust_tracelog":
            sql = f"SELECT tid, ts_ns, fields ->> 'msg' FROM events WHERE system = '{system}'"
            messages = query(path, sql)
            assert messages
            for tid, time, text in messages[:5]:
                assert lanes.span(f"markers.0.{tid}", time)["text"] == text
    path = perf_fixtures.recording("default.perf")
    with timeline(path) as lanes:
        for tid, count in query(path, "SELECT tid, count(*) FROM events WHERE tid GROUP BY 1"):
            assert lanes.lane(f"samples.0.{tid}", 0, 2**62, 1)["counts"] == [count]


def test_counters_of_power_and_of_any_field(tmp_path):
    dice, trace = random.Random(3), Trace()
    trace.cpu(0).add(at(0), FREQUENCY(state=2_400_000, cpu_id=3))
    trace.cpu(0).add(at(0), IDLE(state=2**32 - 1, cpu_id=0))
    values = [dice.randint(-(2**40), 2**40) for _ in range(2000)]
    for i, value in enumerate([*values, values[-1]]):
        trace.cpu(0).add(at(i), TICK(n=value))
    with timeline(trace.write(tmp_path / "trace.dat")) as lanes:
        assert lanes.span("frequency.0.3", at(5))["value"] == 2_400_000
        assert lanes.span("idle.0.0", at(5))["value"] == -1
        field = "field.demo:tick.n"
        assert lanes.ids(ids=f"field.demo:tick.why,{field},{field}@1,field.no.n") == [field]
        found = lanes.lane(field, at(0), at(2000), 100)
        assert (found["min"], found["max"]) == (min(values), max(values))
        parts = [values[a:b] for a, b in pairwise(range(0, 2001, 20))]
        expected = [(x, 1, min(part), max(part), part[-1]) for x, part in enumerate(parts)]
        assert groups(found["steps"], 5) == expected
        whole = lanes.lane(field, at(0), at(2000), 1)["steps"]
        assert whole == [0, 1, min(values), max(values), values[-1]]


def test_a_guests_cpu_lies_under_its_thread(tmp_path):
    abi, host, guest = LITTLE_64, Schedule(), Schedule({7: "inner"})
    host.trace.options += [options.trace_id(abi, 10), options.guest(abi, "vm", 11, {2: 7})]
    shifts = [[Sample(0, 5000), Sample(9 * SECOND, 5000)]] * 3
    guest.trace.options += [options.trace_id(abi, 11), options.time_shift(abi, 10, shifts)]
    for schedule, cpu, first, last in (host, 0, 0, 90), (guest, 2, 20, 40):
        schedule.switch(first, cpu, 7)
        schedule.switch(last, cpu, 0)
    paths = host.trace.write(tmp_path / "host.dat"), guest.trace.write(tmp_path / "guest.dat")
    with timeline(*paths) as lanes:
        listing = lanes.get("lanes")
        number = {machine["title"]: machine["number"] for machine in listing["machines"]}
        sources = {machine["title"]: machine["sources"] for machine in listing["machines"]}
        assert sources == {"host.dat": [0], "guest.dat": [1]}
        [lane] = [lane for lane in listing["lanes"] if lane["kind"] == "vcpu"]
        assert (lane["title"], lane["parent"]) == ("Guest CPU 2", f"task.{number['host.dat']}.7")
        assert microseconds(lanes, lane["id"]) == [[(25, 20, "inner", 0)]]
        assert microseconds(lanes, lane["parent"])[0][0] == (0, 90, "running", 0)


def test_an_empty_trace():
    with timeline(recording("empty")) as lanes:
        assert lanes.ids() == []
        assert not any(lanes.get("overview")["counts"])
