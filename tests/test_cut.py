"""cut and split write exactly the selected events, and the original tools read them."""

import random
import re
import resource

import pytest

from tests.support import perf_fixtures
from tests.support.demo import TICK, busy, info, numbers, report, seconds, ticks
from tests.support.events import EventFormat
from tests.support.fixtures import recording
from tests.support.kernel_events import BPUTS, FUNCTION, HARDIRQ, SCHED_SWITCH, SCHED_WAKING
from tests.support.pairs import query
from tests.support.parse import read_container
from tests.support.programs import reference_perf, trace_cmds, tracelathe
from tests.support.scheduling import ASLEEP, PREEMPTED, Schedule, at
from tests.support.stacks import add_stack, folded, named_trace
from tests.support.synthetic import MILLISECOND, SECOND, Trace
from tests.support.text import entries

MIDDLE = ("--begin", "30%", "--end", "70%")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def cut(source, out, *args):
    tracelathe("cut", source, "-o", out, *args)
    return out


@pytest.mark.parametrize("seed", range(8))
def test_any_window_has_exactly_its_events(dat, out, seed):
    rng = random.Random(seed)
    version, compression = rng.choice([(6, "none"), (7, "none"), (7, "zlib")])
    trace, times = busy(1500, seed=seed, version=version, compression=compression)
    first, last = sorted(rng.sample(range(len(times)), 2))
    cut(trace.write(dat), out, "--begin", seconds(times[first]), "--end", seconds(times[last]))
    printed = report(out)
    assert numbers(printed) == list(range(first, last + 1))
    assert [entry.ns for entry in printed] == times[first : last + 1]
    packing = (7, "zstd") if (version, compression) == (7, "none") else (version, compression)
    assert (read_container(out).version, read_container(out).compression) == packing


def test_compression_can_be_chosen_where_there_is_one(dat, out):
    cut(busy(100, version=7, compression="zlib")[0].write(dat), out, "--compression", "none")
    assert read_container(out).compression == "none"
    assert numbers(report(out)) == list(range(100))
    for source in (recording("v6"), perf_fixtures.recording("plain.perf")):
        assert tracelathe.run("cut", source, "--compression", "zstd", "-o", out).status == 2


@pytest.mark.parametrize("release", ["3.1.6", "3.3.1"])
@pytest.mark.parametrize(
    "name",
    ["event-stacks", "function", "graph-small", "printk", "kmem", "lost", "blk", "probes", "guest"],
)
def test_trace_cmd_needs_nothing_that_is_left_out(out, name, release):
    trace_cmd = trace_cmds().get(release) or pytest.skip(f"needs trace-cmd {release}")
    expected = trace_cmd("report", "-t", "-i", recording(name)).lines
    assert trace_cmd("report", "-t", "-i", cut(recording(name), out)).lines == expected


def test_keeps_only_the_tables_that_it_uses(dat, out):
    symbols = {0xFFFF0000 + 0x100 * n: f"f{n}" for n in range(9)}
    strings = {0xAAAA0000: "used", 0xAAAA0010: "unused"}
    trace = Trace(comms={1: "in", 2: "out"}, symbols=symbols, printk=strings)
    trace.cpu(0).add(SECOND, FUNCTION(ip=0xFFFF0110, parent_ip=0xFFFF0510))
    trace.cpu(0).add(SECOND, BPUTS(ip=0xFFFF0110, str=0xAAAA0000))
    trace.cpu(0).add(2 * SECOND, TICK(n=0), pid=2)
    file = read_container(cut(trace.write(dat), out, "--end", "1.5"))
    assert re.findall(rb"f\d\n", file.kallsyms) == [b"f1\n", b"f2\n", b"f5\n", b"f6\n"]
    assert (file.printk, file.cmdlines) == (b'0xaaaa0000 : "used"\n', b"1 in\n")
    assert list(file.formats) == ["ftrace"]


def test_keeps_a_variable_that_a_format_names(dat, out):
    page = EventFormat("demo", "page", ["int n"], '"%p", (char *)vmemmap_base + REC->n')
    trace = Trace(symbols={0xFFFF0000: "vmemmap_base_x", 0xFFFF0100: "vmemmap_base"})
    trace.cpu(0).add(SECOND, page(n=1))
    file = read_container(cut(trace.write(dat), out))
    assert file.kallsyms == b"00000000ffff0100 T vmemmap_base\n"


def test_keeps_the_functions_that_an_event_counts_from_the_start_of_the_text(dat, out):
    """As the events of preemptirq do, whose %pS the kernel prints as name+offset."""
    place = '"caller=%pS", (void *)((unsigned long)(_stext) + REC->offs)'
    disable = EventFormat("demo", "disable", ["s32 offs"], place)
    names = ["module", "gap", "_stext", "other", "spin", "last", "_etext"]
    trace = Trace(symbols={0xFFFF0000 + 0x100 * n: name for n, name in enumerate(names)})
    trace.cpu(0).add(SECOND, disable(offs=0x210))
    trace.cpu(0).add(SECOND + 1, disable(offs=-0x1FF))
    for path in (trace.write(dat), cut(dat, out)):
        assert [entry.body for entry in report(path)] == ["caller=spin+0x10", "caller=module+0x1"]


def test_loss_markers_stay_where_they_were(dat, out):
    trace = Trace()
    for n in range(6):
        trace.cpu(0).lose(SECOND + n, 10**n)
        trace.cpu(0).add(SECOND + n, TICK(n=n))
    cut(trace.write(dat), out, "--begin", seconds(SECOND + 1), "--filter", "tick: n == 3")
    assert re.findall(r"\[(\d+) EVENTS|n=(\d)", tracelathe("report", out).out) == [
        ("1110", ""),
        ("", "3"),
        ("110000", ""),
    ]


def test_around(dat, out):
    ticks([SECOND + n * MILLISECOND for n in range(100)]).write(dat)
    assert numbers(report(cut(dat, out, "--around", "1.05", "--width", "4ms"))) == [*range(48, 53)]
    assert numbers(report(cut(dat, out, "--around", "+0"))) == [*range(11)]


def scheduled():
    trace = Trace()

    def switch(time, cpu, before, after):
        names = {"prev_comm": f"t{before}", "next_comm": f"t{after}"}
        event = SCHED_SWITCH(prev_pid=before, next_pid=after, **names)
        trace.cpu(cpu).add(time * SECOND, event, pid=before)

    def wake(time, cpu, tid):
        trace.cpu(cpu).add(time * SECOND, SCHED_WAKING(comm=f"t{tid}", pid=tid))

    switch(1, 0, 0, 1)
    wake(2, 0, 7)  # pending
    wake(3, 0, 8)  # runs at 5
    trace.cpu(0).add(4 * SECOND, TICK(n=0))
    switch(4, 1, 0, 2)
    switch(5, 1, 2, 8)
    wake(5, 1, 8)  # is running
    trace.cpu(1).add(10 * SECOND, TICK(n=1))
    switch(11, 0, 1, 7)
    return trace


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        ((), [1, 2, 5, 10, 11]),
        (("--event", "tick"), [1, 2, 5, 10]),
        (("--cpu", 1), [5, 10]),
        (("--comm", "t1"), [1, 2, 5, 10, 11]),
    ],
)
def test_context_adds_last_switches_and_pending_wakeups(dat, out, selection, expected):
    trace = scheduled()
    trace.comms = {}
    cut(trace.write(dat), out, "--begin", 9, "--context", *selection)
    assert [entry.ns // SECOND for entry in report(out)] == expected


@pytest.mark.parametrize("seed", range(10))
def test_context_gives_the_waits_of_the_original(dat, out, seed):
    rng, schedule = random.Random(seed), Schedule()
    asleep, runnable = set(range(1, 7)), set()
    for time in range(200):
        cpu = rng.choices(range(3), (10, 5, 1))[0]
        if asleep and rng.random() < 0.3:
            tid = rng.choice(sorted(asleep))
            schedule.wakeup(time, cpu, tid)
            asleep, runnable = asleep - {tid}, runnable | {tid}
        elif (to := rng.choice(sorted(runnable) or [0])) != (leaving := schedule.current[cpu]):
            state = rng.choice([ASLEEP, PREEMPTED])
            schedule.switch(time, cpu, to, state)
            runnable.discard(to)
            (asleep if state == ASLEEP else runnable).update({leaving} - {0})
    waits = "SELECT * FROM thread_states WHERE name IN ('woken', 'preempted') AND NOT unfinished"
    schedule.trace.write(dat)
    for begin in (50, 100, 150):
        window = ("--begin", seconds(at(begin)))
        cut(dat, out, *window, "--context", "--overwrite")
        assert query(out, waits, *window) == query(dat, waits, *window) != []


def test_context_keeps_the_losses_that_follow_it(dat, out):
    schedule = Schedule()
    schedule.wakeup(10, 0, 1)
    schedule.trace.cpu(1).lose(at(20), 5)
    schedule.add(20, 1, TICK())
    schedule.switch(90, 1, 1)
    cut(schedule.trace.write(dat), out, "--begin", seconds(at(50)), "--context")
    assert query(out, "SELECT * FROM thread_states WHERE name = 'woken'") == []


def test_a_stack_stays_with_its_event_across_an_interrupt(dat, out):
    trace = named_trace()
    trace.cpu(0).add(1, TICK())
    trace.cpu(0).add(2, SCHED_WAKING(), flags=HARDIRQ)
    add_stack(trace.cpu(0), 3, "irq", flags=HARDIRQ)
    add_stack(trace.cpu(0), 4, "main")
    trace.write(dat)
    for names in ((), ("--comm", "one")):
        for event, stack in (("tick", "one;main"), ("sched_waking", "one;irq")):
            assert folded(cut(dat, out, "--event", event, *names, "--overwrite")) == {stack: 1}


def test_context_comes_with_its_stacks(dat, out):
    trace = named_trace()
    trace.cpu(0).add(SECOND, SCHED_WAKING(pid=7))
    add_stack(trace.cpu(0), SECOND + 1, "main")
    trace.cpu(0).add(3 * SECOND, TICK())
    assert folded(cut(trace.write(dat), out, "--begin", 2, "--context")) == {"one;main": 1}


@pytest.mark.parametrize("context", [(), ("--context",)])
def test_pieces_add_up_to_the_whole(dat, tmp_path, context):
    trace = ticks([SECOND + 10 * n for n in range(40)])
    trace.cpu(1).add(SECOND + 195, SCHED_WAKING(pid=7))
    trace.cpu(2).add(SECOND, SCHED_WAKING(pid=8))
    first = cut(trace.write(dat), tmp_path / "a", "--end", seconds(SECOND + 195))
    second = cut(dat, tmp_path / "b", "--begin", seconds(SECOND + 195), *context)
    assert info(first, second)["distinct_events"] == 42


def test_pieces_of_each_cpus_pages_add_up_to_the_whole(dat, tmp_path):
    tracelathe("split", "-i", busy(1500)[0].write(dat), "-r", "-p", 2, "-o", tmp_path / "piece")
    assert info(*sorted(tmp_path.glob("piece.*")))["distinct_events"] == 1500


def test_intersection(dat, out):
    cut(scheduled().write(dat), out, "--intersection")
    assert [entry.ns // SECOND for entry in report(out)] == [4, 4, 5, 5, 10]
    apart = ticks([SECOND])
    apart.cpu(1).add(2 * SECOND, TICK(n=1))
    assert tracelathe.run("cut", apart.write(dat), "-o", out, "--intersection").status == 1


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        (("--width", "1ms"), 2),
        (("--around", "1", "--begin", "1"), 2),
        (("--around", "1", "--width", "wide"), 2),
        (("--around", "500"), 1),
    ],
)
def test_refusals_write_nothing(dat, out, flags, status):
    assert tracelathe.run("cut", ticks([SECOND]).write(dat), "-o", out, *flags).status == status
    assert not out.exists()


@pytest.mark.parametrize(("kind", "size"), [("dat", 14), ("perf", 60)])
def test_a_bare_header_gives_no_cut(dat, out, kind, size):
    source = recording("v6") if kind == "dat" else perf_fixtures.recording("sched.perf")
    dat.write_bytes(source.read_bytes()[:size])
    assert tracelathe.run("cut", dat, "-o", out).status == 1
    assert not out.exists()


def test_input_is_never_replaced(dat):
    before = ticks([SECOND, 2 * SECOND]).write(dat).read_bytes()
    assert tracelathe.run("cut", dat, "-o", dat, "--end", 1).status != 0
    assert dat.read_bytes() == before


@pytest.mark.parametrize("command", [("cut",), ("convert", "--to", "dat6"), ("split",)])
def test_no_room_leaves_the_old_output(dat, out, command):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    busy(2000)[0].write(dat)
    out.write_text("old")
    assert tracelathe.run(*command, "-i", dat, "-o", out, preexec_fn=limit).status == 1
    assert (out.read_text(), sorted(out.parent.iterdir())) == ("old", [out, dat])


PERF_RECORDINGS = [
    "callchain",
    "dwarf",
    "group-read",
    "pipe-tracepoints",
    "pipe-zstd",
    "sched",
    "threads",
    "zstd",
]


@pytest.mark.parametrize("reader", ["perf", "tracelathe"])
@pytest.mark.parametrize("name", PERF_RECORDINGS)
def test_perf_cut_prints_as_that_part_of_the_original(out, name, reader):
    program = tracelathe if reader == "tracelathe" else reference_perf()
    if not program:
        pytest.skip("needs perf 6.12, which made the recordings")
    source = perf_fixtures.recording(f"{name}.perf")
    whole = perf_fixtures.script(program, "--ns", "-i", source)
    part = perf_fixtures.script(program, "--ns", "-i", cut(source, out, *MIDDLE))
    assert part in whole
    assert 0 < info(out)["events"] == info(source, *MIDDLE)["events"] < info(source)["events"]
    assert len(re.findall(r" \d+\.\d{9}: ", part)) == info(out)["events"]


def test_perf_cut_keeps_only_the_tasks_that_it_uses(out):
    source = perf_fixtures.recording("sched.perf")

    def named(path):
        text = perf_fixtures.script(tracelathe, "--show-task-events", "-i", path)
        return set(re.findall(r"PERF_RECORD_COMM.*/(\d+)", text))

    assert named(cut(source, out, "--around", "50%", "--width", "2ms")) < named(source)


def pieces(folder):
    return [numbers(report(path)) for path in sorted(folder.glob("out.*"))]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (("-e", 4), [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9]]),
        (("-m", 2), [[0, 1, 2], [3, 4, 5], [6, 7, 8], [9]]),
        (("-u", 3000, "1.002", "1.008"), [[2, 3, 4, 5], [6, 7, 8]]),
        (("-c", "-e", 3), [[0, 1, 2, 3, 4, 5], [6, 7, 8, 9]]),
        (("-C", 1, "-s", 1, "0.0", "1.005"), [[1, 3, 5]]),
    ],
)
def test_split(dat, out, flags, expected):
    trace = Trace()
    for n in range(10):
        trace.cpu(n % 2).add(SECOND + n * MILLISECOND, TICK(n=n))
    tracelathe("split", "-i", trace.write(dat), "-o", out, "-r", *flags)
    assert pieces(out.parent) == expected
    tracelathe("split", "-i", dat, *flags)
    assert numbers(report(f"{dat}.1")) == expected[0]


def test_split_by_pages(dat, out):
    tracelathe("split", "-i", busy(900, cpus=1)[0].write(dat), "-o", out, "-r", "-p", 5)
    files = sorted(out.parent.glob("out.*"))
    assert {len(list(read_container(f).buffers[0].cpus[0])) for f in files[:-1]} == {5}
    assert [n for piece in pieces(out.parent) for n in piece] == list(range(900))


@pytest.mark.parametrize(
    "flags",
    [
        ("-e", 5),
        ("-B", "wall"),
        ("-B", "wall", "-t"),
        ("--top", "-b", "old", "-B", "wall", "-t"),
        ("--top", "-C", 1),
    ],
)
def test_split_as_trace_cmd(tmp_path, trace_cmd, flags):
    found = []
    for index, program in enumerate([tracelathe, trace_cmd]):
        path = tmp_path / str(index)
        program("split", "-i", recording("instances"), "-o", path, *flags)
        printed = entries(trace_cmd("report", "-t", "-i", path).out)
        found.append([(e.source, e.cpu, e.ns, e.comm, e.rest) for e in printed])
    assert found[0] == found[1] != []
