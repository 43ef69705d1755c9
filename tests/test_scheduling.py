"""latency, why, tasks, summary and report -w."""

import re
import shlex

import pytest

from tests.support.corpus import needs_shared
from tests.support.ctf_packets import Packet, write_trace
from tests.support.demo import seconds
from tests.support.events import EventFormat
from tests.support.fixtures import recording
from tests.support.kernel_events import SOFTIRQ
from tests.support.programs import ROOT, reference_perf, tracelathe, unpack_shared
from tests.support.scheduling import (
    BLOCKED,
    IN_IRQ,
    IN_TASK,
    PREEMPTED,
    Schedule,
    account,
    at,
    columns,
    tables,
)
from tests.support.viewer import viewing

HOG, PIPES = ROOT / "examples/hog.dat", ROOT / "examples/pipes.dat"


def event(system, name, *fields):
    return EventFormat(system, name, list(fields), '""')


MIGRATE = event("sched", "sched_migrate_task", "pid_t pid", "int orig_cpu", "int dest_cpu")
IDLE = event("power", "cpu_idle", "u32 state", "u32 cpu_id")
FREQUENCY = event("power", "cpu_frequency", "u32 state", "u32 cpu_id")
IRQ_ENTRY = event("irq", "irq_handler_entry", "int irq", "__data_loc char[] name")
IRQ_EXIT = event("irq", "irq_handler_exit", "int irq")
RAISE, SOFT_ENTRY, SOFT_EXIT = (
    event("irq", f"softirq_{step}", "unsigned int vec") for step in ("raise", "entry", "exit")
)


def two_cpus():
    """Thread 1 wakes 2, which preempts it, blocks, and is woken from an IRQ on the other CPU."""
    schedule = Schedule()
    schedule.switch(0, 0, 1)
    schedule.waking(10, 0, 2)
    schedule.wakeup(12, 1, 2, IN_IRQ)
    schedule.wakeup(20, 0, 2)  # it is waiting already
    schedule.switch(42, 0, 2, PREEMPTED)
    schedule.wakeup(45, 1, 2)  # it is running
    schedule.wakeup(46, 1, 1)  # it is preempted
    schedule.switch(50, 0, 1, BLOCKED)
    schedule.wakeup(90, 1, 2, IN_IRQ)
    schedule.switch(95, 1, 2)
    schedule.switch(100, 0, 0)
    return schedule.trace


def test_latency(dat):
    found = tables("latency", two_cpus().write(dat))
    assert columns(found["worst"], "tid", "cpu", "woken_ns", "latency_ns", "waker_tid") == [
        (2, 0, at(12), 30_000, 1),
        (2, 1, at(90), 5_000, 0),
    ]
    assert columns(found["worst"], "woken_in") == [("task",), ("irq",)]
    assert columns(found["preempted"], "tid", "count", "max_ns") == [(1, 1, 8_000)]


def test_latency_starts_at_waking_where_there_is_nothing_else(dat):
    schedule = Schedule()
    schedule.waking(0, 0, 1)
    schedule.waking(3, 0, 1)
    schedule.switch(7, 0, 1)
    schedule.waking(8, 1, 1)
    schedule.switch(9, 0, 0)
    schedule.switch(20, 0, 1)
    found = tables("latency", schedule.trace.write(dat))
    assert columns(found["worst"], "woken_ns", "latency_ns") == [(at(0), 7_000)]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (("--tid", 2), [30_000, 5_000]),
        (("--comm", "t1"), []),
        (("--cpu", 0), [30_000]),
        (("--begin", seconds(at(30))), [30_000, 5_000]),
        (("--begin", seconds(at(43))), [5_000]),
        (("--end", seconds(at(92))), [30_000]),
        (("--filter", "sched_switch: prev_pid == 0"), [5_000]),
    ],
)
def test_selection_picks_results_and_not_evidence(dat, flags, expected):
    found = tables("latency", two_cpus().write(dat), *flags)
    assert [case["latency_ns"] for case in found["worst"]] == expected


def test_the_same_events_twice_count_once(dat, tmp_path):
    copy = two_cpus().write(tmp_path / "copy.dat")
    two_cpus().write(dat)
    assert tables("tasks", dat, copy) == tables("tasks", dat)


def running_until(end, dat):
    """By `tasks`, `summary` and `sql`, which must agree."""
    flags = (dat, "--end", seconds(at(end)))
    total = """SELECT tid, sum(duration_ns) AS running_ns FROM thread_states
               WHERE name = 'running' AND tid GROUP BY 1"""
    found = [tables(name, *flags)["tasks"] for name in ("tasks", "summary")]
    found.append(tables("sql", *flags, total)["result"])
    first, *others = [{r["tid"]: r["running_ns"] for r in t if r["running_ns"]} for t in found]
    assert others == [first, first]
    return first


def test_a_cpus_first_switch_may_come_after_the_window(dat):
    schedule = Schedule()
    schedule.current[1] = 2
    schedule.switch(0, 0, 1)
    schedule.switch(60, 0, 0)
    schedule.wakeup(70, 1, 1)
    schedule.switch(80, 1, 0)
    assert running_until(50, schedule.trace.write(dat)) == {1: 50_000, 2: 50_000}


@pytest.mark.parametrize("cpu", [0, 1], ids=["another leaves its CPU", "it gets another CPU"])
def test_a_contradiction_may_come_after_the_window(dat, cpu):
    schedule = Schedule()
    schedule.switch(0, 0, 1)
    schedule.switch(0, 1, 2)
    schedule.current[0] = 3
    schedule.wakeup(70, 0, 4)
    schedule.switch(80, cpu, cpu)
    schedule.wakeup(90, 0, 4)
    assert running_until(50, schedule.trace.write(dat)) == {2: 50_000}


def test_tasks(dat):
    found = tables("tasks", two_cpus().write(dat))
    times = ("running_ns", "runnable_ns", "io_ns", "switches", "preemptions", "migrations")
    assert columns(found["tasks"], "tid", *times) == [
        (1, 92_000, 8_000, 0, 2, 1, 0),
        (2, 13_000, 35_000, 40_000, 1, 0, 1),
    ]
    assert columns(found["cpus"], "busy_ns", "idle_ns") == [(100_000, 0), (5_000, 95_000)]
    window = tables("tasks", dat, "--begin", seconds(at(44)), "--end", seconds(at(60)))
    assert columns(window["tasks"], "tid", *times) == [
        (1, 10_000, 6_000, 0, 0, 0, 0),
        (2, 6_000, 0, 10_000, 1, 0, 0),
    ]


@pytest.mark.parametrize(
    ("state", "column"),
    [(0, "runnable"), (0x800, "runnable"), (0x402, "sleeping"), (0x80, "sleeping"), (0x82, "io")],
)
def test_states_of_old_and_new_kernels(dat, state, column):
    schedule = Schedule()
    schedule.switch(0, 0, 1)
    schedule.switch(1, 0, 0, state)
    schedule.switch(8, 0, 1)
    assert tables("tasks", schedule.trace.write(dat))["tasks"][0][f"{column}_ns"] == 7_000


def test_idle_and_frequency_residency(dat):
    schedule = Schedule()
    schedule.add(0, 0, FREQUENCY(state=800_000, cpu_id=1))
    for time, state in ((10, 2), (40, 2**32 - 1), (50, 2), (55, 2**32 - 1), (90, 1)):
        schedule.add(time, 1, IDLE(state=state, cpu_id=1))
    schedule.add(60, 0, FREQUENCY(state=2_000_000, cpu_id=1))
    schedule.switch(100, 0, 1)
    found = tables("tasks", schedule.trace.write(dat))
    assert columns(found["idle_states"], "cpu", "state", "count", "total_ns") == [
        (1, 1, 1, 10_000),
        (1, 2, 2, 35_000),
    ]
    assert columns(found["frequencies"], "khz", "percent") == [(800_000, 60), (2_000_000, 40)]


def test_summary(dat):
    found = tables("summary", two_cpus().write(dat))
    assert columns(found["overview"], "events", "busy_percent") == [(11, 52.5)]
    assert sum(row["events"] for row in found["timeline"]) == 11
    assert found["timeline"][0]["busy_percent"] == 50
    assert columns(found["events"], "event", "count") == [
        ("sched:sched_switch", 5),
        ("sched:sched_wakeup", 5),
        ("sched:sched_waking", 1),
    ]
    assert columns(found["tasks"], "tid", "running_ns") == [(1, 92_000), (2, 13_000)]
    assert found["worst"][0]["latency_ns"] == 30_000


def follow_suggestion(words, **settings):
    if words[0] == "view":
        with viewing(*words[1:], **settings) as viewer:
            assert viewer.request("").status == 200
    else:
        tracelathe(*words, **settings)


@pytest.mark.parametrize("name", ["v7-zstd", "lost", "function", "kmem", "blk", "empty"])
def test_what_summary_suggests_works(name):
    for step in tables("summary", recording(name))["next"]:
        follow_suggestion(shlex.split(step["command"])[1:])


def test_why_follows_the_wakers_and_the_queue(dat):
    schedule = Schedule()
    schedule.switch(0, 1, 8)
    schedule.add(1, 0, IRQ_ENTRY(irq=11, name="disk"), IN_IRQ)
    schedule.add(2, 0, RAISE(vec=4), IN_IRQ)
    schedule.add(3, 0, IRQ_EXIT(irq=11), IN_IRQ)
    schedule.add(4, 0, SOFT_ENTRY(vec=4), IN_TASK | SOFTIRQ)
    schedule.wakeup(5, 0, 1, IN_TASK | SOFTIRQ)
    schedule.add(6, 0, SOFT_EXIT(vec=4), IN_TASK | SOFTIRQ)
    schedule.switch(7, 0, 1)
    schedule.wakeup(10, 0, 2)
    schedule.add(20, 1, IRQ_ENTRY(irq=12, name="net"), IN_IRQ)
    schedule.add(24, 1, IRQ_EXIT(irq=12), IN_IRQ)
    schedule.add(80, 0, MIGRATE(pid=2, orig_cpu=1, dest_cpu=0))
    schedule.switch(110, 0, 2)
    found = tables("why", schedule.trace.write(dat))
    assert columns(found["delay"], "tid", "woken_ns", "latency_ns") == [(2, at(10), 100_000)]
    assert columns(found["ran_instead"], "tid", "cpu", "ran_ns") == [(8, 1, 70_000), (1, 0, 30_000)]
    assert columns(found["interrupts"], "name", "total_ns") == [("net", 4_000)]
    assert columns(found["wakers"], "kind", "name", "time_ns") == [
        ("task", "t1", at(10)),
        ("softirq", "BLOCK", at(5)),
        ("irq", "disk", at(1)),
    ]


@pytest.mark.parametrize(
    ("flags", "begin"),
    [
        (("--task", 2, "--at", seconds(at(60))), 90),
        (("--task", 2, "--at", seconds(at(99))), 90),
        (("--at", seconds(at(45))), 42),
        (("--task", "t1"), 42),
        (("--preempted",), 42),
    ],
)
def test_why_chooses_the_wait(dat, flags, begin):
    assert tables("why", two_cpus().write(dat), *flags)["delay"][0]["woken_ns"] == at(begin)


def test_why_names_the_planted_hog():
    """In planted.c, "hog" spins for 80 ms at SCHED_FIFO 50; "audio" sleeps 5 ms at a time."""
    found = tables("why", HOG)
    [delay], [hog] = found["delay"], found["ran_instead"]
    assert (delay["comm"], hog["comm"], hog["prio"]) == ("audio", "hog", 99 - 50)
    assert 74e6 < hog["ran_ns"] == delay["latency_ns"] < 82e6
    assert columns(found["wakers"], "kind", "name") == [("timer", "hrtimer_wakeup")]
    assert ("task", "do_nanosleep") in columns(found["stacks"], "of", "function")


def test_why_names_the_planted_chain_of_pipes():
    cases = tables("latency", PIPES, "--comm", "sink")["worst"]
    [case] = [case for case in cases if case["waker_comm"] == "pack"]
    found = tables("why", PIPES, "--task", "sink", "--at", seconds(case["woken_ns"]))
    assert [row["name"] for row in found["wakers"]] == ["pack", "parse", "source", "hrtimer_wakeup"]
    assert {("task", "pipe_read"), ("waker", "pipe_write")} <= set(
        columns(found["stacks"], "of", "function")
    )


def test_what_why_suggests_works(tmp_path):
    commands = re.findall(r"^  tracelathe (.*)", tracelathe("why", HOG).out, re.MULTILINE)
    for command in commands:
        follow_suggestion(shlex.split(command), cwd=tmp_path)
    whole, part = (tables("why", path)["ran_instead"] for path in (HOG, tmp_path / "delay.dat"))
    assert part == whole


def check_against(text, path):
    expected = account(text)
    latency = tables("latency", path)
    for table, waits in (("tasks", expected.woken), ("preempted", expected.preempted)):
        durations = {tid: [length for _, length in cases] for tid, cases in waits.items()}
        assert durations
        assert sorted(columns(latency[table], "tid", "count", "total_ns", "max_ns")) == sorted(
            (tid, len(each), sum(each), max(each)) for tid, each in durations.items()
        )
    whole_lives = expected.born & expected.dead
    assert whole_lives
    rows = {row["tid"]: row for row in tables("tasks", path)["tasks"]}
    for tid in whole_lives:
        row, spent = rows[tid], expected.spent
        assert row["runnable_ns"] == spent["woken"][tid] + spent["preempted"][tid]
        assert all(row[f"{s}_ns"] == spent[s][tid] for s in ("running", "sleeping", "io"))
        assert row["switches"] == expected.switches[tid]
        assert row["migrations"] == expected.migrations[tid]


def scheduler_text(trace_cmd, path):
    return trace_cmd("report", "-t", "-N", "-F", "sched_switch,sched_wak.*", "-i", path).out


@pytest.mark.parametrize("path", [HOG, PIPES], ids=lambda path: path.name)
def test_against_trace_cmds_text(trace_cmd, path, tmp_path):
    text = scheduler_text(trace_cmd, path)
    check_against(text, path)
    (tmp_path / "saved.txt").write_text(text)
    check_against(text, tmp_path / "saved.txt")


@pytest.mark.parametrize("path", [HOG, PIPES], ids=lambda path: path.name)
def test_report_w(trace_cmd, path):
    flags = ("report", "-w", "-F", "sched_switch,sched_wak.*", "-i", path)
    expected = trace_cmd(*flags).out
    assert "RT task timings" in expected
    assert tracelathe(*flags).out == expected


@pytest.mark.corpus
@needs_shared
def test_a_large_recording(trace_cmd):
    path = unpack_shared("bench") / "mixed.dat"
    check_against(scheduler_text(trace_cmd, path), path)
    for command in ("latency", "why", "tasks", "summary"):
        assert tables(command, path, "--threads", 1) == tables(command, path, "--threads", 4)


@pytest.mark.corpus
@needs_shared
def test_against_perf():
    perf = reference_perf() or pytest.skip("needs perf 6.12 to compare with")
    path = unpack_shared("corpus") / "recorded/sched.perf"
    check_against(perf("script", "--ns", "-f", "-i", path).out, path)
    found = tables("latency", path)
    # perf sched latency counts both kinds of wait together.
    longest = {}
    for row in found["tasks"] + found["preempted"]:
        longest[row["tid"]] = max(longest.get(row["tid"], 0), row["max_ns"])
    rows = re.findall(
        r":(\d+) +\|.*?\| max: +([\d.]+) ms", perf("sched", "latency", "-p", "-f", "-i", path).out
    )
    forked = account(perf("script", "--ns", "-f", "-i", path).out).born
    compared = {int(tid): float(most) for tid, most in rows if int(tid) in forked}
    assert len(compared) >= 15
    assert compared == {tid: pytest.approx(longest[tid] / 1e6, abs=0.001) for tid in compared}
    slices = re.findall(
        r"\[(\d+)\] +[\d.]+ +[\d.]+ +([\d.]+)", perf("sched", "timehist", "-f", "-i", path).out
    )
    checked = 0
    for row in tables("tasks", path)["tasks"]:
        runs = [float(run) for tid, run in slices if int(tid) == row["tid"]]
        if row["tid"] in forked and len(runs) == row["switches"]:
            assert row["running_ns"] / 1e6 == pytest.approx(sum(runs), abs=0.001 * len(runs))
            checked += 1
    assert checked >= 10


@pytest.mark.corpus
@needs_shared
def test_three_recorders_agree():
    folder = unpack_shared("corpus") / "recorded/three-recorders"
    dat, perf, lttng = (folder / name for name in ("trace.dat", "perf.data", "lttng"))
    alone = [tables("latency", path)["tasks"] for path in (dat, perf, lttng)]
    together = tables("latency", dat, perf, lttng)["tasks"]
    by_tid = [{row["tid"]: row for row in rows} for rows in (*alone, together)]
    children = {int(tid) for tid in re.findall(r"child_pid=(\d+)", tracelathe("report", perf).out)}
    shared = children & by_tid[1].keys()
    assert len(shared) >= 10
    for tid in shared:
        first = by_tid[0][tid]
        for other in by_tid[1:]:
            # One tracer may stamp a sched_waking just before the switch-out, and one just after.
            assert other[tid]["count"] == pytest.approx(first["count"], abs=1)
            assert other[tid]["max_ns"] == pytest.approx(first["max_ns"], abs=50_000)


def switch_text(out, to):
    return (
        f"sched_switch: prev_comm=t prev_pid={out} prev_prio=120 prev_state=S"
        f" ==> next_comm=t next_pid={to} next_prio=120"
    )


@pytest.mark.parametrize(
    ("written", "waits", "blind"), [(5, [30_000_000, 2_000_000], 0), (90, [2_000_000], 40_000_000)]
)
def test_overwritten_text_is_blind_until_each_cpu_starts(tmp_path, written, waits, blind):
    path = tmp_path / "trace"
    path.write_text(
        f"# tracer: nop\n# entries-in-buffer/entries-written: 5/{written}   #P:2\n"
        f" t-4 [000] d..2 10.000000: {switch_text(4, 5)}\n"
        " t-5 [000] d..2 10.010000: sched_wakeup: comm=t pid=6 prio=120 target_cpu=001\n"
        f" t-7 [001] d..2 10.040000: {switch_text(7, 6)}\n"
        " t-6 [001] d..2 10.045000: sched_wakeup: comm=t pid=7 prio=120 target_cpu=001\n"
        f" t-6 [001] d..2 10.047000: {switch_text(6, 7)}\n"
    )
    found = tables("latency", path)
    assert [row["latency_ns"] for row in found["worst"]] == waits
    assert columns(found["quality"], "lost_events", "blind_ns") == [(written - 5, blind)]
    query = "SELECT count(*) AS n FROM thread_states WHERE name = 'woken'"
    assert tables("sql", path, query)["result"] == [{"n": len(waits)}]


def test_a_damaged_trace_is_not_said_to_have_lost_nothing(dat):
    dat.write_bytes(two_cpus().write(dat).read_bytes()[:-4090])
    result = tracelathe.run("tasks", dat)
    assert result.status == 3
    assert "An unknown number of events were lost" in result.out


@pytest.mark.parametrize(("sequence", "blind"), [(0, 0), (7, 400)])
def test_a_snapshot_is_blind_until_each_cpu_starts(tmp_path, sequence, blind):
    streams = [[Packet([100, 900], 0)], [Packet([500, 800], sequence)]]
    found = tables("summary", write_trace(tmp_path / "trace", streams))
    assert columns(found["quality"], "blind_ns") == [(blind,)]


@pytest.mark.parametrize(
    ("lossy", "blind"),
    [(Packet([300, 400], 1, discarded=5, end=700), 500), (Packet([600, 700], 3), 400)],
    ids=["events", "packets"],
)
def test_ctf_is_blind_for_as_long_as_a_loss_may_have_lasted(tmp_path, lossy, blind):
    packets = [Packet([100, 200], 0), lossy, Packet([800], lossy.number + 1, lossy.discarded)]
    trace = write_trace(tmp_path / "trace", [packets])
    assert columns(tables("summary", trace)["quality"], "blind_ns") == [(blind,)]
    late = tables("summary", trace, "--begin", "500ns")
    assert columns(late["quality"], "blind_ns") == [(blind - 300,)]


@pytest.mark.parametrize("count", [5, None])
def test_a_loss_is_as_blind_after_a_conversion_to_ctf(dat, tmp_path, count):
    schedule = Schedule()
    schedule.wakeup(10, 0, 1)
    schedule.trace.cpu(0).lose(at(50), count)
    schedule.switch(50, 0, 1)
    tracelathe("convert", schedule.trace.write(dat), "-o", tmp_path / "a.ctf")
    found = tables("latency", tmp_path / "a.ctf")
    assert (found["worst"], found["quality"][0]["blind_ns"]) == ([], 40_000)


def test_sql_says_how_to_record_a_table_that_has_no_events(dat):
    two_cpus().write(dat)
    assert "--preset latency, or -e irq" in tracelathe("sql", dat, "SELECT * FROM irqs").err
    assert not tracelathe("sql", dat, "SELECT * FROM thread_states").err


def test_a_cpu_that_never_switches_has_unknown_time(dat):
    trace = two_cpus()
    trace.cpu(2).add(at(50), IRQ_EXIT(irq=3), pid=9)
    found = tables("tasks", trace.write(dat))["cpus"]
    assert columns(found, "cpu", "unknown_ns", "busy_percent")[2:] == [(2, 100_000, None)]


def test_time_that_a_filter_leaves_out_is_not_unknown(dat):
    found = tables("tasks", two_cpus().write(dat), "--filter", "sched_switch: prev_pid == 2")
    assert columns(found["cpus"], "busy_ns", "unknown_ns", "busy_percent")[0] == (8_000, None, 8)
