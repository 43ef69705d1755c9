"""The options that pick events by name, place and task."""

import pytest

from tests.support import perf_data
from tests.support.demo import NOTE, TICK, info, report
from tests.support.events import EventFormat
from tests.support.kernel_events import (
    KERNEL_STACK,
    SCHED_SWITCH,
    SCHED_WAKEUP,
    SCHED_WAKEUP_NEW,
    SCHED_WAKING,
)
from tests.support.programs import tracelathe
from tests.support.synthetic import SECOND, Trace

RENAME = EventFormat(
    "task",
    "task_rename",
    ["pid_t pid", "char oldcomm[16]", "char newcomm[16]", "short oom_score_adj"],
    '"pid=%d oldcomm=%s newcomm=%s", REC->pid, REC->oldcomm, REC->newcomm',
)
# CPU, thread and event; the event at index N happens at second N.
SCENE = [
    (0, 10, TICK()),
    (0, 10, SCHED_WAKEUP_NEW(comm="web", pid=20)),
    (1, 0, SCHED_SWITCH(prev_comm="swapper/1", next_comm="web", next_pid=20)),
    (1, 20, NOTE(text="serving")),
    (1, 20, SCHED_SWITCH(prev_comm="web", prev_pid=20, next_comm="db", next_pid=30)),
    (2, 10, SCHED_WAKING(comm="web", pid=20)),
    (2, 10, KERNEL_STACK(size=1, caller=[0x1000, -1])),
    (5, 30, SCHED_WAKEUP(comm="shell", pid=10)),
    (5, 30, TICK()),
]


@pytest.fixture
def scene(dat):
    trace = Trace(comms={10: "shell", 20: "web", 30: "db"})
    for index, (cpu, tid, event) in enumerate(SCENE):
        trace.cpu(cpu).add(index * SECOND + 1, event, pid=tid)
    return trace.write(dat)


SELECTIONS = [
    (["--event", "tick"], [0, 8]),
    (["--event", "demo:note"], [3]),
    (["--event", "demo"], [0, 3, 8]),
    (["--event", "sched:*"], [1, 2, 4, 5, 7]),
    (["--event", "sched_wake*,note"], [1, 3, 7]),
    (["--event", "sched_waking"], [5]),
    (["--event", "tick", "--event", "note"], [0, 3, 8]),
    (["--cpu", "1"], [2, 3, 4]),
    (["--cpu", "0,2-5"], [0, 1, 5, 6, 7, 8]),
    (["--tid", "20"], [3, 4]),
    (["--tid", "0,30"], [2, 7, 8]),
    (["--tid", "999"], []),
    (["--comm", "web,db"], [3, 4, 7, 8]),
    (["--task", "20"], [1, 2, 3, 4, 5]),
    (["--task", "web"], [1, 2, 3, 4, 5]),
    (["--task", "db"], [4, 7, 8]),
    (["--event", "sched", "--cpu", "1", "--tid", "20"], [4]),
    (["--filter", "sched_waking: pid == 20"], [5, 6]),
    (["--filter", "sched_switch: next_pid == 30"], [4]),
    (["--begin", "3", "--end", "5"], [3, 4]),
]
each_selection = pytest.mark.parametrize(
    ("flags", "kept"), SELECTIONS, ids=[" ".join(flags) for flags, _ in SELECTIONS]
)


@each_selection
def test_report_keeps(scene, flags, kept):
    assert [entry.ns // SECOND for entry in report(scene, *flags)] == kept


@each_selection
def test_info_counts_the_same(scene, flags, kept):
    assert info(scene, *flags)["events"] == len(kept)


@each_selection
@pytest.mark.parametrize("target", ["dat", "ctf"])
def test_a_trace_keeps_the_same_with_their_stacks(scene, tmp_path, target, flags, kept):
    tracelathe("convert", scene, *flags, "--to", target, "-o", tmp_path / "out")
    printed = report(tmp_path / "out", "--style", "trace-cmd") if kept else []
    has_stack = 5 in kept and "--end" not in flags
    assert [entry.ns // SECOND for entry in printed] == sorted({*kept, *[6] * has_stack})


def test_f_keeps_the_stack_of_a_kept_event(scene):
    assert [e.name for e in report("-F", "sched_waking", scene)] == ["sched_waking", "kernel_stack"]


def test_pid_suggests_tid(scene):
    result = tracelathe.run("report", scene, "--pid", 20)
    assert result.status in (1, 2)
    assert "--tid" in result.err


def test_unknown_event_suggests_the_near_one(scene):
    result = tracelathe.run("report", scene, "--event", "sched_swich")
    assert result.status in (1, 2)
    assert "sched_switch" in result.err


@pytest.mark.parametrize(
    "flags", ["--cpu x", "--cpu 3-1", "--cpu 2-", "--tid web", "--begin soon", "--end 1.2.3"]
)
def test_malformed_value_is_wrong_usage(scene, flags):
    result = tracelathe.run("report", scene, *flags.split())
    assert (result.status, result.out) == (2, "")
    assert flags.split()[1] in result.err


@pytest.fixture
def renamed(dat):
    """Thread 7 runs as `bash` for two ticks, then as `ls` for three. Only `ls` is saved."""
    trace = Trace(comms={7: "ls"})
    trace.cpu(0).add(SECOND, SCHED_SWITCH(next_comm="bash", next_pid=7), pid=0)
    for event in [TICK(), TICK(), RENAME(pid=7, oldcomm="bash", newcomm="ls"), *[TICK()] * 3]:
        trace.cpu(0).add(2 * SECOND, event, pid=7)
    return trace.write(dat)


@pytest.mark.parametrize("style", ["trace-cmd", "ftrace"])
def test_comm_is_the_printed_name_in_report(renamed, style):
    flags = (renamed, "--style", style, "--event", "tick", "--comm")
    assert (len(report(*flags, "bash")), len(report(*flags, "ls"))) == (0, 5)


@pytest.mark.parametrize(("name", "count"), [("bash", 2), ("ls", 3)])
def test_comm_is_the_name_of_the_moment_in_a_cut(renamed, tmp_path, name, count):
    tracelathe("cut", renamed, "--event", "tick", "--comm", name, "-o", tmp_path / "out")
    assert len(report(tmp_path / "out")) == count


@pytest.mark.parametrize(
    "name",
    [
        "cycles:Pu",
        "cpu/cycles/P",
        "cpu_core/cycles:Pu/",
        "cpu/event=0x3c/",
        "cpu/event=1,umask=2/u",
    ],
)
def test_perfs_names_with_modifiers_and_terms_select_their_events(tmp_path, name):
    recording = perf_data.Recording([perf_data.Attr(name)])
    data = b"".join(recording.sample(time, cpu=time) for time in (1, 2, 3))
    path = recording.write(tmp_path / "perf.data", data)
    assert info(path, "--filter", f"{name}: CPU > 1")["events"] == 2
    assert info(path, "--filter", name)["events"] == 3
    assert info(path, "--event", f"{name}, {name}")["events"] == 3


def test_comm_is_the_name_of_the_moment_in_info(renamed):
    flags = (renamed, "--event", "tick", "--comm")
    assert (info(*flags, "bash")["events"], info(*flags, "ls")["events"]) == (2, 3)
