"""irq, syscalls, block, spans and report --profile."""

import re
from collections import Counter

import pytest

from tests.support import options, pairs, perf_fixtures
from tests.support.abi import LITTLE_32
from tests.support.corpus import needs_shared
from tests.support.events import EventFormat
from tests.support.fixtures import kernel_text, recording, trace_cmd_text
from tests.support.pairs import ftrace_lines, query, summed, sums_of, tables
from tests.support.programs import reference_perf, tracelathe, unpack_shared
from tests.support.synthetic import SECOND, Trace

ENTER = EventFormat("raw_syscalls", "sys_enter", ["long id"], '"NR %ld", REC->id')
EXIT = EventFormat(
    "raw_syscalls", "sys_exit", ["long id", "long ret"], '"NR %ld = %ld", REC->id, REC->ret'
)
OPEN = EventFormat("demo", "open", ["int n", "char what[8]"], '"%d", REC->n')
CLOSE = EventFormat("demo", "close", ["long m", "char what[8]"], '"%ld", REC->m')
REQUEST = ["unsigned int dev", "u64 sector", "unsigned int nr_sector", "int error", "char rwbs[8]"]
INSERT, ISSUE, COMPLETE, REQUEUE, MERGE, FRONT_MERGE = (
    EventFormat("block", f"block_{step}", REQUEST, '"%u", REC->dev')
    for step in ("rq_insert", "rq_issue", "rq_complete", "rq_requeue", "rq_merge", "bio_frontmerge")
)
OPEN_TO_CLOSE = ("spans", "--start", "open", "--stop", "close")


def made(path, *events, machine="x86_64"):
    """Each event comes with its time after one second, its CPU and its thread."""
    trace = Trace(comms={1: "one", 2: "two"})
    if machine:
        trace.options.append(options.text(options.Id.UNAME, f"Linux box 6.1.0 {machine}"))
    for time, cpu, tid, event in events:
        if event:
            trace.cpu(cpu).add(SECOND + time, event, pid=tid)
        else:
            trace.cpu(cpu).lose(SECOND + time, 5)
    return trace.write(path)


def durations(*args):
    return sorted(row["duration_ns"] for row in tables(*args)["worst"])


def test_a_recording_and_its_text_agree_with_trace_cmd(tmp_path):
    lines = ftrace_lines(trace_cmd_text("-t v6.dat"))
    pairs.check_interrupts(recording("v6"), lines)
    pairs.check_named_calls(recording("v6"), lines)
    (tmp_path / "trace.txt").write_text(trace_cmd_text("-t v6.dat"))
    pairs.check_named_calls(tmp_path / "trace.txt", lines)


def test_the_kernels_text(tmp_path):
    text, path = kernel_text("all-events-6.12"), tmp_path / "trace.txt"
    path.write_text(text, errors="surrogateescape")
    lines = ftrace_lines(text)
    pairs.check_interrupts(path, lines)
    pairs.check_requests(path, lines)
    vectors = {r["name"]: r["count"] for r in tables("irq", path)["irqs"] if r["kind"] == "vector"}
    timer = pairs.pair(lines, "local_timer_entry", "local_timer_exit", lambda line: line.cpu)
    assert vectors["local_timer"] == len(list(timer))


def test_a_call_that_two_events_tell_counts_once(dat):
    enter, leave = (
        EventFormat("syscalls", f"sys_{end}_read", ["long ret"], '"%ld", REC->ret')
        for end in ("enter", "exit")
    )
    events = [ENTER(id=0), enter(), EXIT(id=0), leave(), enter(), ENTER(id=0), leave(), EXIT(id=0)]
    made(dat, *((time, 0, 1, event) for time, event in enumerate(events)))
    assert query(dat, f"SELECT start_ns - {SECOND}, duration_ns FROM syscalls") == [(0, 2), (5, 2)]
    assert not any(tables("syscalls", dat)["unpaired"][0].values())


def test_the_blk_tracer(tmp_path):
    text, path = tracelathe("report", "-t", recording("blk")).out, tmp_path / "trace.txt"
    path.write_text(text)
    lines = ftrace_lines(text)
    pairs.check_requests(path, lines)
    pairs.check_requests(recording("blk"), lines)
    counts = {row["name"]: row["count"] for row in tables("block", recording("blk"))["devices"]}
    assert counts["flush"] == len(re.findall(r" C +FN ", text))


@pytest.mark.parametrize(
    ("machine", "name"),
    [
        ("x86_64", "uname"),
        ("aarch64", "read"),
        ("armv7l", "dup2"),
        ("i686", "dup2"),
        (None, "syscall_63"),
    ],
)
def test_calls_are_named_for_the_traced_machine(dat, machine, name):
    made(dat, (0, 0, 1, ENTER(id=63)), (9, 1, 1, EXIT(id=63, ret=-2)), machine=machine)
    found = tables("syscalls", dat)
    assert [(r["name"], r["errors"], r["total_ns"]) for r in found["syscalls"]] == [(name, 1, 9)]
    assert found["errors"][0]["error"] == "ENOENT"
    assert tables("syscalls", "--arch", "riscv64", dat)["syscalls"][0]["name"] == "read"


NARROW, WIDE = 0xFFD01230, 0x7FFF12340000
WITH_ARGUMENTS = EventFormat(
    "raw_syscalls",
    "sys_enter",
    ["long id", "unsigned long args[6]"],
    '"NR %ld (%lx, %lx, 0, 0, 0, 0)", REC->id, REC->args[0], REC->args[1]',
)


@pytest.mark.parametrize(
    ("machine", "execve", "names"),
    [
        ("x86_64", 59, ["close", "close", "execve", "read", "read", "execve", "close"]),
        ("i686", 59, ["close", "close", "execve", "read", "read", "execve", "close"]),
        ("aarch64", 221, ["io_cancel"] * 2 + ["execve", "read", "read", "execve", "io_cancel"]),
    ],
)
def test_calls_are_named_for_the_program_that_a_thread_runs(dat, machine, execve, names):
    calls = [(3, WIDE), (3, NARROW), (execve, WIDE), (3, NARROW), (3, 0), (11, NARROW), (3, WIDE)]
    events = [
        event
        for number, address in calls
        for event in (WITH_ARGUMENTS(id=number, args=[1, address, 0, 0, 0, 0]), EXIT(id=number))
    ]
    made(dat, *((time, 0, 2, event) for time, event in enumerate(events)), machine=machine)
    assert [name for (name,) in query(dat, "SELECT name FROM syscalls")] == names
    text = dat.with_suffix(".txt")
    text.write_text(tracelathe("report", "-t", dat).out)
    found = tables("syscalls", "--arch", machine, text)["syscalls"]
    assert {row["name"]: row["count"] for row in found} == Counter(names)


def test_a_negative_int_is_no_32_bit_address(dat):
    enter = WITH_ARGUMENTS(id=257, args=[0xFFFFFF9C, 0x402000, 0, 0, 0, 0])
    made(dat, (0, 0, 1, enter), (1, 0, 1, EXIT(id=257)))
    assert query(dat, "SELECT name FROM syscalls") == [("openat",)]


def test_a_32_bit_kernel_has_only_32_bit_calls(dat):
    trace = Trace(abi=LITTLE_32)
    trace.cpu(0).add(1, ENTER(id=3), pid=1)
    trace.cpu(0).add(2, EXIT(id=3), pid=1)
    found = tables("syscalls", "--arch", "x86_64", trace.write(dat))
    assert found["syscalls"][0]["name"] == "read"


def test_selection_picks_whole_spans(dat):
    made(
        dat,
        (0, 0, 1, ENTER(id=0)),
        (10, 1, 2, ENTER(id=1)),
        (30, 1, 2, EXIT(id=1, ret=-4)),
        (100, 0, 1, EXIT(id=0, ret=0)),
    )
    assert durations("syscalls", dat, "--begin", "+50ns") == [100]
    assert durations("syscalls", dat, "--end", "+50ns") == [20]
    assert durations("syscalls", dat, "--comm", "one") == [100]
    assert durations("syscalls", dat, "--filter", "sys_enter: id == 0") == [100]
    assert durations("syscalls", dat, "--filter", "sys_exit: ret < 0") == [20]


def test_nothing_is_paired_across_a_loss_on_another_cpu(dat):
    made(
        dat,
        (0, 1, 2, OPEN(n=0)),
        (10, 0, 1, ENTER(id=0)),
        (20, 0, 1, EXIT(id=0)),
        (50, 1, 2, None),
        (50, 1, 2, OPEN(n=0)),
        (60, 0, 1, ENTER(id=0)),
        (67, 0, 1, EXIT(id=0)),
    )
    found = tables("syscalls", dat)
    assert found["unpaired"] == [{"starts": 0, "stops": 0, "across_losses": 1}]
    assert found["quality"][0]["lost_events"] == 5
    assert durations("syscalls", dat) == [7]
    assert query(dat, "SELECT duration_ns FROM syscalls") == [(7,)]
    assert "5 events were lost" in tracelathe("sql", dat, "SELECT count(*) FROM events").err


def test_a_request_belongs_to_who_queued_it_and_may_complete_in_parts(dat):
    write = {"dev": 8 << 20 | 1, "rwbs": "WS"}
    made(
        dat,
        (0, 0, 1, INSERT(sector=80, nr_sector=16, **write)),
        (5, 0, 2, ISSUE(sector=80, nr_sector=16, **write)),
        (25, 1, 0, COMPLETE(sector=80, nr_sector=4, **write)),
        (35, 1, 0, COMPLETE(sector=84, nr_sector=12, error=-5, **write)),
    )
    sql = "SELECT comm, device, name, bytes, queue_ns, duration_ns, error FROM block_requests"
    assert query(dat, sql, "--tid", 1) == [
        ("one", "8,1", "write", 2048, 5, 20, None),
        ("one", "8,1", "write", 6144, 5, 30, -5),
    ]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([(ISSUE, 80), (REQUEUE, 80), (ISSUE, 80)], ("one", 30)),
        ([(ISSUE, 80), (REQUEUE, 80), (INSERT, 80), (ISSUE, 80)], ("one", 40)),
        ([(FRONT_MERGE, 72), (ISSUE, 72)], ("one", 20)),
        ([(MERGE, 80), (ISSUE, 80)], ("two", None)),
    ],
)
def test_a_request_is_followed_through_merges_and_requeues(dat, steps, expected):
    """Thread one queues sector 80, and two does the rest, a step every 10 ns."""
    steps = [(INSERT, 80), *steps, (COMPLETE, steps[-1][1])]
    events = (kind(sector=sector, nr_sector=8, rwbs="R") for kind, sector in steps)
    made(dat, *((10 * n, 0, 2 if n else 1, event) for n, event in enumerate(events)))
    assert query(dat, "SELECT comm, queue_ns, duration_ns FROM block_requests") == [(*expected, 10)]
    assert not any(tables("block", dat)["unpaired"][0].values())


def test_a_requeued_request_may_fail_without_another_issue(dat):
    steps = [(1, INSERT), (2, ISSUE), (2, REQUEUE), (0, COMPLETE), (2, INSERT), (2, ISSUE)]
    steps.append((0, COMPLETE))
    read = {"sector": 80, "nr_sector": 8, "rwbs": "R"}
    made(dat, *((10 * n, 0, tid, kind(**read)) for n, (tid, kind) in enumerate(steps)))
    sql = "SELECT comm, queue_ns, duration_ns FROM block_requests"
    assert query(dat, sql) == [("one", 10, 20), ("two", 10, 10)]


def test_any_two_events(dat):
    made(
        dat,
        (0, 0, 1, OPEN(n=-1, what="a")),
        (1, 0, 1, OPEN(n=2, what="b")),
        (10, 0, 2, CLOSE(m=-1, what="b")),
        (30, 0, 1, CLOSE(m=2, what="a")),
    )
    assert durations(*OPEN_TO_CLOSE, "--key", "n=m", dat) == [10, 29]
    assert durations(*OPEN_TO_CLOSE, "--key", "what", dat) == [9, 30]
    assert durations(*OPEN_TO_CLOSE, "--key", "n=m,tid", dat) == [29]
    assert durations(*OPEN_TO_CLOSE, dat) == [29]
    assert durations("spans", "--start", "close", "--stop", "close", "--key", "cpu", dat) == [20]
    rows = tables(*OPEN_TO_CLOSE, "--key", "n=m", "--by", "what", dat)["spans"]
    assert [(row["name"], row["total_ns"]) for row in rows] == [("b", 29), ("a", 10)]
    for hook, count in (("demo:open,n/close,m", "1"), ("open,n/close,m,g", "2")):
        lines = tracelathe("report", "--profile", "-H", hook, dat).lines
        assert sum(int(line.split()[4]) for line in lines if " spans " in line) == int(count)
    for key, message in (("wat", "did you mean what"), ("n=what", "a text in one")):
        result = tracelathe.run(*OPEN_TO_CLOSE, "--key", key, dat)
        assert (result.status, message in result.err) == (2, True)


def test_spans_of_a_recording():
    lines = ftrace_lines(trace_cmd_text("-t v6.dat"))
    found = pairs.pair(lines, "softirq_entry", "softirq_exit", lambda e: (e.cpu, e.number("vec")))
    ends = ("--start", "softirq_entry", "--stop", "softirq_exit")
    (row,) = tables("spans", *ends, "--key", "vec,cpu", recording("v6"))["spans"]
    assert sums_of(row) == summed([stop.ns - start.ns for start, stop in found])


def test_spans_on_the_fields_of_perfs_tracepoints():
    lines = pairs.perf_lines(perf_fixtures.answers()["-i sched.perf --ns"])
    last, expected = {}, []
    for line in (line for line in lines if line.name == "sched_waking"):
        if line.number("pid") in last:
            expected.append(line.ns - last[line.number("pid")])
        last[line.number("pid")] = line.ns
    words = ("spans", "--start", "sched_waking", "--stop", "sched_waking")
    trace = perf_fixtures.recording("sched.perf")
    (row,) = tables(*words, "--key", "pid,prio", trace)["spans"]
    assert sums_of(row) == summed(expected)
    assert "has no field 'pri'" in tracelathe.run(*words, "--key", "pri", trace).err


@pytest.mark.parametrize(
    ("command", "events"), [("irq", "irq"), ("syscalls", "raw_syscalls"), ("block", "block")]
)
def test_missing_events_are_named(dat, command, events):
    result = tracelathe.run(command, made(dat, (0, 0, 1, None), (0, 0, 1, OPEN())))
    assert (result.status, result.out) == (1, "")
    assert f"-e {events}" in result.err


@pytest.mark.corpus
@needs_shared
class TestCorpus:
    @pytest.fixture(scope="class")
    def recorded(self):
        return unpack_shared("corpus") / "recorded"

    def test_trace_dat(self, recorded, trace_cmd):
        trace = recorded / "all-events-6.1.dat"
        lines = ftrace_lines(trace_cmd("report", "-t", trace).out)
        pairs.check_interrupts(trace, lines)
        pairs.check_requests(trace, lines)
        # The numbers of raw_syscalls against the names of the kernel's own events.
        named = {name: len(calls) for name, calls in pairs.named_calls(lines).items()}
        counts = {row["name"]: row["count"] for row in tables("syscalls", trace)["syscalls"]}
        assert len(named.keys() & counts.keys()) > 30
        assert all(counts[name] == named[name] for name in named.keys() & counts.keys())

    def test_perf_data(self, recorded):
        perf = reference_perf() or pytest.skip("needs perf 6.12 to compare with")
        trace = recorded / "tracepoints-small.perf"
        lines = pairs.perf_lines(perf("script", "-f", "--ns", "-i", trace).out)
        pairs.check_interrupts(trace, lines)
        pairs.check_requests(trace, lines)
        pairs.check_named_calls(trace, lines)

    def test_lttng(self, recorded, babeltrace2):
        trace = recorded / "lttng-kernel-small"
        lines = pairs.lttng_lines(babeltrace2("--clock-seconds", trace).out)
        pairs.check_interrupts(trace, lines)
        pairs.check_requests(trace, lines)
        pairs.check_named_calls(trace, lines)

    def test_profile_counts_as_trace_cmd_does(self, recorded, trace_cmd):
        trace, expected = recorded / "profile.dat", Counter[str]()
        text = trace_cmd("report", "--profile", trace).out
        for name, count in re.findall(r"Event: softirq_entry:(\w+) \((\d+)\)", text):
            expected[name] += int(count)
        lines = tracelathe("report", "--profile", "-G", trace).lines
        assert {w[3]: int(w[4]) for w in map(str.split, lines) if w[2:3] == ["irqs"]} == expected
