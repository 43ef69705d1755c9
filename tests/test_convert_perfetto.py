"""convert --to perfetto, as protoc decodes it. The numbers are field ids in Perfetto's protos."""

import re
from collections import Counter

import pytest

from tests.support import ctf_fixtures, fixtures, options, perf_data
from tests.support.events import EventFormat
from tests.support.programs import tracelathe
from tests.support.protobuf import decode_raw, descend, flat
from tests.support.synthetic import Trace

SWITCH_FIELDS = ["char prev_comm[16]", "pid_t prev_pid", "int prev_prio", "long prev_state"]
SWITCH_FIELDS += ["char next_comm[16]", "pid_t next_pid", "int next_prio"]
WOKEN = ["char comm[16]", "pid_t pid", "int prio", "int target_cpu"]
WAKING, WAKEUP = (EventFormat("sched", n, WOKEN, '""') for n in ("sched_waking", "sched_wakeup"))
COUNTER = ["u32 state", "u32 cpu_id"]
NEW_TASK = ["pid_t pid", "char comm[16]", "unsigned long clone_flags", "short oom_score_adj"]
RENAME = ["char oldcomm[16]", "char newcomm[16]", "short oom_score_adj"]
EXEC = ["__data_loc char[] filename", "pid_t pid", "pid_t old_pid"]
MINUS_ONE = 2**64 - 1


@pytest.fixture
def convert(tmp_path):
    def run(*args):
        tracelathe("convert", *args, "-o", tmp_path / "out.pftrace")
        return decode_raw(tmp_path / "out.pftrace")

    return run


def events(trace):
    """(time, CPU, thread, id of the message, message), in time order."""
    found = [
        (event[1][0], bundle[1][0], event[2][0], kind, event[kind][0])
        for bundle in descend(trace, 1, 1)
        for event in bundle[2]
        for kind in event.keys() - {1, 2}
    ]
    return sorted(found, key=lambda event: event[:2])


def one_event(dat, event):
    trace = Trace()
    trace.cpu(3).add(5000, event, pid=7)
    return trace.write(dat)


@pytest.mark.parametrize(
    ("name", "fields", "values", "kind", "ids"),
    [
        ("sched:sched_switch", SWITCH_FIELDS, ["o", 7, -1, 2, "w", 8, 120], 4, range(1, 8)),
        ("sched:sched_waking", WOKEN, ["w", 8, 120, 1], 20, [1, 2, 3, 5]),
        ("sched:sched_wakeup_new", WOKEN, ["w", 8, 120, 1], 114, [1, 2, 3, 5]),
        ("power:cpu_frequency", COUNTER, [800000, 2], 11, [1, 2]),
        ("power:cpu_idle", COUNTER, [2**32 - 1, 2], 13, [1, 2]),
        ("irq:irq_handler_entry", ["int irq", "__data_loc char[] name"], [9, "w"], 36, [1, 2]),
        ("irq:irq_handler_exit", ["int irq", "int ret"], [9, 1], 37, [1, 2]),
        ("irq:softirq_entry", ["u32 vec"], [3], 24, [1]),
        ("irq:softirq_exit", ["u32 vec"], [3], 25, [1]),
        ("task:task_newtask", NEW_TASK, [8, "w", 17, -1], 235, range(1, 5)),
        ("task:task_rename", ["pid_t pid", *RENAME], [8, "o", "w", -1], 236, range(1, 5)),
        ("sched:sched_process_exec", EXEC, ["w", 8, 9], 237, [1, 2, 3]),
        ("sched:sched_process_exit", WOKEN[:3], ["w", 8, 120], 238, [1, 2, 4]),
        ("sched:sched_process_free", WOKEN[:3], ["w", 8, 120], 240, [1, 2, 3]),
        ("raw_syscalls:sys_exit", ["long id", "long ret"], [2, -1], 330, [1, 2]),
    ],
)
def test_typed_events(convert, dat, name, fields, values, kind, ids):
    names = [re.sub(r"\[\d+]", "", field.split()[-1]) for field in fields]
    event = EventFormat(*name.split(":"), fields, '""')(**dict(zip(names, values, strict=True)))
    ((*head, message),) = events(convert(one_event(dat, event)))
    assert head == [5000, 3, 7, kind]
    assert flat(message) == {
        i: MINUS_ONE if v == -1 else v for i, v in zip(ids, values, strict=True)
    }


def test_a_rename_without_a_pid_is_of_its_own_thread(convert, dat):
    event = EventFormat("task", "task_rename", RENAME, '""')
    trace = convert(one_event(dat, event(oldcomm="o", newcomm="w", oom_score_adj=0)))
    assert flat(events(trace)[0][4]) == {1: 7, 2: "o", 3: "w", 4: 0}


def test_arguments_of_system_calls(convert, dat, tmp_path):
    event = EventFormat("raw_syscalls", "sys_enter", ["long id", "unsigned long args[6]"], '""')
    text = tmp_path / "trace.txt"
    text.write_text(
        "# tracer: nop\nw-7 [003] ..... 1.000000: sys_enter: NR 9 (1, 2, 3, 4, 5, ff)\n"
    )
    for trace in (one_event(dat, event(id=9, args=[1, 2, 3, 4, 5, 255])), text):
        ((*_, kind, message),) = events(convert(trace))
        assert (kind, message) == (329, {1: [9], 2: [1, 2, 3, 4, 5, 255]})


@pytest.mark.parametrize(
    ("release", "recorded", "expected"),
    [
        ("3.2.0", 0x200, 0x800),
        ("3.10.0", 0x400, 0x800),
        ("4.4.0", 0x402, 0x402),
        ("4.9.0", 0x1000, 0x1000),
        ("4.14.0", 0x1000, 0x100),
        ("6.1.0", 0x100, 0x100),
        (None, 0x1000, 0x800),
    ],
)
def test_preemption_is_the_bit_that_perfetto_expects(convert, dat, release, recorded, expected):
    switch = EventFormat("sched", "sched_switch", SWITCH_FIELDS, '""')
    tasks = {"prev_comm": "o", "prev_pid": 7, "next_comm": "w", "next_pid": 8}
    uname = options.text(options.Id.UNAME, f"Linux host {release} x86_64")
    trace = Trace(options=[uname] if release else [])
    trace.cpu(0).add(1, switch(**tasks, prev_prio=1, next_prio=1, prev_state=recorded))
    assert events(convert(trace.write(dat)))[0][4][4] == [expected]


@pytest.mark.parametrize("tgids", [("", ""), ("(      7)", "(      9)")])
def test_the_process_tree_agrees_with_new_tasks(convert, tmp_path, tgids):
    """Perfetto takes another process or parent for a sign that the number was used again."""
    new, text = "task_newtask: pid={} comm={} clone_flags={} oom_score_adj=0", tmp_path / "a.txt"
    text.write_text(
        "# tracer: nop\n"
        f" w-7 {tgids[0]} [000] ..... 1.100000: {new.format(8, 'w', '3d0f00')}\n"
        f" w-8 {tgids[0]} [000] ..... 1.200000: {new.format(9, 'w w', '1200000')}\n"
        f" w w-9 {tgids[1]} [000] ..... 1.300000: tracing_mark_write: w\n"
    )
    trace = convert(text)
    assert {t[1][0]: t[3][0] for t in descend(trace, 1, 2, 2)} == {7: 7, 8: 7, 9: 9}
    assert descend(trace, 1, 2, 1) == [{1: [7], 3: ["w"]}, {1: [9], 2: [7], 3: ["w w", ""]}]


def test_other_events_keep_their_fields(convert, dat):
    fields = ["int o", "u64 w", "u16 g[2]", "__data_loc char[] n"]
    event = EventFormat("demo", "work", fields, '""')(o=-1, w=2**63, g=[1, 2], n="w" * 200)
    ((*_, kind, message),) = events(convert(one_event(dat, event)))
    assert (kind, message[1]) == (327, ["work"])
    assert [flat(field) for field in message[2]] == [
        {1: "o", 4: MINUS_ONE},
        {1: "w", 5: 2**63},
        {1: "g", 3: "[1,2]"},
        {1: "n", 3: "w" * 200},
    ]


def test_wakeups_stand_in_until_there_is_a_waking(convert, dat):
    trace = Trace()
    for time, event in enumerate([WAKEUP, WAKING, WAKEUP], 1):
        trace.cpu(0).add(time, event(comm="w", pid=8, prio=120, target_cpu=0))
    assert [event[3] for event in events(convert(trace.write(dat)))] == [20, 20, 17]


def test_a_field_without_a_place_is_named(dat, tmp_path):
    event = EventFormat("irq", "softirq_entry", ["u32 vec", "u32 extra"], '""')(vec=1, extra=2)
    result = tracelathe("convert", one_event(dat, event), "-o", tmp_path / "a.pftrace")
    assert "softirq_entry has no place for extra" in result.err


def test_release_comes_first_and_every_event_is_there(convert):
    trace = convert(fixtures.recording("v7-plain"))
    names = flat(descend(trace[1][0], 45, 1)[0])
    assert names[1] == "Linux"
    text = fixtures.trace_cmd_text("v7-plain.dat")
    switches = re.findall(r"-(\d+) +\[(\d+)\].* sched_switch: .*==> .*:(\d+) \[", text)
    ours = [(tid, cpu, m[6][0]) for _, cpu, tid, kind, m in events(trace) if kind == 4]
    assert ours
    assert Counter(ours) == Counter(tuple(map(int, switch)) for switch in switches)
    assert len(events(trace)) == len(re.findall(r"(?m)^.{16}-\d+ +\[\d{3}\] ", text))


def test_function_calls_use_interned_names(convert, dat):
    entry = EventFormat("ftrace", "funcgraph_entry", ["unsigned long func", "int depth"], '""', 11)
    trace = Trace(symbols={0x1000: "work", 0x2000: "other", 0x3000: "end"})
    for depth, address in enumerate([0x1000, 0x2000, 0x1000]):
        trace.cpu(0).add(10 + depth, entry(func=address, depth=depth))
    decoded = convert(trace.write(dat))
    names = {symbol[1][0]: symbol[2][0] for symbol in descend(decoded, 1, 12, 26)}
    calls = [(kind, m[1][0], names[m[2][0]]) for *_, kind, m in events(decoded)]
    assert calls == [(437, 0, "work"), (437, 1, "other"), (437, 2, "work")]


def test_markers_are_print_events(convert):
    written = re.findall(r"tracing_mark_write: (B\|.*)", fixtures.trace_cmd_text("marker.dat"))
    texts = [m[2][0] for *_, kind, m in events(convert(fixtures.recording("marker"))) if kind == 3]
    assert written
    assert [text.rstrip("\n") for text in texts if str(text).startswith("B|")] == written


def test_losses_mark_their_bundles(convert):
    dropped = re.findall(r"CPU:(\d+) \[.*EVENTS DROPPED", fixtures.trace_cmd_text("lost.dat"))
    bundles = descend(convert(fixtures.recording("lost")), 1, 1)
    assert dropped
    assert Counter(bundle[1][0] for bundle in bundles if bundle[3]) == Counter(map(int, dropped))


def test_losses_are_counted_as_overruns(convert, dat):
    trace = Trace()
    for time, (cpu, count) in enumerate([(0, None), (2, 5), (2, 7)], 1):
        trace.cpu(cpu).lose(1000 * time, count)
        trace.cpu(cpu).add(1000 * time, WAKING(comm="w", pid=8, prio=120, target_cpu=0))
    assert descend(convert(trace.write(dat)), 1, 34) == [
        {1: [1], 2: [{1: [2], 3: [0]}]},
        {1: [2], 2: [{1: [2], 3: [12]}]},
    ]


def test_each_machine_has_its_own_cpus_and_release(convert, tmp_path):
    switch = EventFormat("sched", "sched_switch", SWITCH_FIELDS, '""')
    tasks = {"prev_comm": "o", "prev_pid": 7, "next_comm": "w", "next_pid": 8}
    paths = []
    for n, (release, state) in enumerate([("6.1.0", 0x100), ("4.9.0", 0x1000), ("6.1.0", 1)]):
        trace = Trace(options=[options.text(options.Id.UNAME, f"Linux host {release} x86_64")])
        trace.cpu(0).add(
            10**9 * (n + 1), switch(**tasks, prev_prio=1, next_prio=1, prev_state=state)
        )
        paths.append(trace.write(tmp_path / f"{n}.dat"))
    packets = convert("--ts-offset=0", *paths)[1]
    releases = [(p[98], descend(p, 45, 1, 3)) for p in packets if p[45]]
    assert releases == [([], ["6.1.0"]), ([1], ["4.9.0"])]
    states = [(p[98], descend(p, 1, 2, 4, 4)) for p in packets if p[1]]
    assert states == [([], [0x100, 1]), ([1], [0x1000])]


def test_samples_have_stacks_counts_and_processes(convert, tmp_path):
    recording = perf_data.Recording(
        [perf_data.Attr(fields=perf_data.USUAL | perf_data.Bit.CALLCHAIN)]
    )
    chains = [[0x1100, 0x1200], [0x1300, 0x1200], [0x1100, 0x1200]]
    data = recording.comm(1, "worker") + recording.mmap(2, "/nowhere/w", range(0x1000, 0x2000))
    for time, chain in enumerate(chains, 10):
        words = [1 + len(chain), perf_data.IN_USER, *chain]
        data += recording.sample(time, chain[0], cpu=1, period=5, callchain=words)
    trace = convert(recording.write(tmp_path / "perf.data", data))
    frames = {frame[1][0]: frame[4][0] for frame in descend(trace, 1, 12, 6)}
    stacks = {stack[1][0]: [frames[i] for i in stack[2]] for stack in descend(trace, 1, 12, 7)}
    samples = [(packet[8][0], flat(packet[66][0])) for packet in trace[1] if packet[66]]
    assert [(time, s[1], s[2], s[3], s[6], stacks[s[4]]) for time, s in samples] == [
        (10 + i, 1, 7, 7, 5 * (i + 1), chain[::-1]) for i, chain in enumerate(chains)
    ]
    assert (len(stacks), len(frames)) == (2, 3)
    assert descend(trace, 1, 12, 17, 2) == ["nowhere/w"]
    assert [flat(process) for process in descend(trace, 1, 2, 1)] == [{1: 7, 3: "worker"}]
    assert [packet[13] for packet in trace[1] if packet[59] or packet[66]] == [[1], [2], [2], [2]]


def test_lttng_switches_get_the_kernels_priorities(convert):
    name = "lttng-kernel-discarded"
    pattern = r" sched_switch: .* next_tid = (\d+), next_prio = (-?\d+)"
    expected = [
        (int(t), int(p) + 100) for t, p in re.findall(pattern, ctf_fixtures.answer(name).out)
    ]
    trace = convert(ctf_fixtures.session(name), "--event", "sched_switch")
    assert expected
    assert Counter((m[6][0], m[7][0]) for *_, m in events(trace)) == Counter(expected)


def test_output_does_not_depend_on_threads(tmp_path):
    for threads in "14":
        out = tmp_path / f"{threads}.pftrace"
        tracelathe("convert", fixtures.recording("event-stacks"), "--threads", threads, "-o", out)
    assert (tmp_path / "1.pftrace").read_bytes() == (tmp_path / "4.pftrace").read_bytes()
