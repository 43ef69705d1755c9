"""LTTng's sessions: the text against Babeltrace's, and selections against that same text."""

import json
import re
import shutil
from collections import Counter

import pytest

from tests.support import ctf_fixtures
from tests.support.ctf_fixtures import answer, session, warnings
from tests.support.fixtures import recording, trace_cmd_text
from tests.support.programs import TRACELATHE, Program, tracelathe
from tests.support.text import entries


def command(*words):
    return Program((str(TRACELATHE), *words))


def bodies(lines):
    """Without the times, as a selection changes the differences between them."""
    return [line.partition(") ")[2] for line in lines]


def selected(name, *args):
    return bodies(tracelathe("report", session(name), *args).lines)


def number(line, field):
    """The last field of that name, which is the payload's if a context has it too."""
    return float(re.findall(rf"\b{field} = ([-\d.e+]+)[, ]", line)[-1])


@pytest.mark.parametrize("verb", ["report", "babeltrace"])
@pytest.mark.parametrize("line", ctf_fixtures.commands())
def test_as_babeltrace(verb, line):
    ours = ctf_fixtures.run(command(verb), line)
    assert ours.lines == answer(line).lines
    assert warnings(ours) == warnings(answer(line))


@pytest.mark.parametrize("resources", ["--threads=1", "--threads=4", "--threads=3 --memory=64K"])
@pytest.mark.parametrize("name", ["lttng-rotation", "lttng-kernel-types", "lttng-kernel-discarded"])
def test_same_at_any_resources(name, resources):
    assert ctf_fixtures.run(command("report"), f"{name} {resources}") == answer(name)


def test_link_named_babeltrace2_takes_its_letters(tmp_path):
    link = tmp_path / "babeltrace2"
    link.symlink_to(TRACELATHE)
    for ours, theirs in {
        "convert -i ctf -o text -n all -f all lttng-ust-per-pid --color=never": (
            "--fields=all --names=all lttng-ust-per-pid"
        ),
        "-b 1798893260.13 lttng-ust": "--begin=1798893260.13 lttng-ust",
        "-e 1798893260.13 lttng-ust": "--end=1798893260.13 lttng-ust",
        "-t 1798893265.1,1798893265.2 lttng-rotation": (
            "--timerange=[1798893265.1,1798893265.2] lttng-rotation"
        ),
    }.items():
        assert ctf_fixtures.run(Program((str(link),)), ours).lines == answer(theirs).lines


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("-c sink.text.details", "-c"),
        ("-i lttng-live", "lttng-live"),
        ("-w out.txt", "-w"),
        ("--debug-info", "--debug-info"),
        ("--color=always", "always"),
        ("--names=nonsense", "nonsense"),
        ("query", "query"),
    ],
)
def test_unsupported_is_refused_by_name(words, named):
    result = tracelathe.run("babeltrace", *words.split(), session("lttng-ust"))
    assert (result.status, result.out) == (2, "")
    assert named in result.err


def test_metadata_comes_out_of_its_packets():
    line = ctf_fixtures.METADATA_COMMAND
    assert ctf_fixtures.run(command("babeltrace"), line) == answer(line)


def test_session_in_an_archive(tmp_path):
    archive = shutil.make_archive(tmp_path / "session", "gztar", session("lttng-rotation"))
    ours = tracelathe("report", archive, env={"TZ": ctf_fixtures.ZONE})
    assert ours.lines == answer("lttng-rotation").lines


def test_dummy_output_reads_and_prints_nothing():
    result = tracelathe.run("babeltrace", "-odummy", "--strict", session("lttng-kernel-discarded"))
    assert (result.status, result.out) == (4, "")


@pytest.mark.parametrize("name", ["lttng-kernel-discarded", "lttng-snapshot", "lttng-ust"])
def test_info_counts_what_babeltrace_prints(name):
    info = json.loads(tracelathe("info", "--format=json", session(name)).out)
    lost = re.findall(r"discarded (\d+) event", answer(name).err)
    assert info["event_counts"] == Counter(line.split()[3][:-1] for line in answer(name).lines)
    assert (info["format"], info["lost_events"]) == ("ctf", sum(map(int, lost)))


def is_scalars(line):
    return " demo:scalars: " in line


@pytest.mark.parametrize(
    ("args", "keeps"),
    [
        (["--event", "demo:scalars"], is_scalars),
        (["--event", "lttng_ust_libc"], lambda line: " lttng_ust_libc:" in line),
        (["--cpu", "1"], lambda line: "cpu_id = 1" in line),
        (["--tid", "301"], lambda line: "vtid = 301," in line),
        (["--pid", "299"], lambda line: "vpid = 299," in line),
        (["--comm", "ust-demo"], lambda line: 'procname = "ust-demo", ip' in line),
        (["--filter", "scalars: d > -0.25"], lambda x: is_scalars(x) and number(x, "d") > -0.25),
        (
            ["--filter", "scalars: f*2 <= 1.25e+1"],
            lambda x: is_scalars(x) and number(x, "f") <= 6.25,
        ),
        (["--filter", "scalars: state == -1"], lambda line: "container = -1 " in line),
        (["--filter", "compound: prefix ~ 'pl*'"], lambda line: 'prefix = "pl' in line),
        (["--filter", ".*: context.vtid == 301"], lambda line: "vtid = 301," in line),
        (["--filter", ".*: packet.cpu_id == 0"], lambda line: "cpu_id = 0" in line),
    ],
)
def test_selection_in_user_space(args, keeps):
    expected = list(filter(keeps, bodies(answer("lttng-ust").lines)))
    assert expected
    assert selected("lttng-ust", *args) == expected


def test_the_procname_of_the_context_names_the_task():
    expected = re.findall(r'vtid = (\d+), .*?procname = "(.*?)"', answer("lttng-ust").out)
    query = "SELECT tid, comm FROM events"
    rows = tracelathe("sql", "--format=csv", session("lttng-ust"), query).lines[1:]
    assert expected
    assert rows == [f"{tid},{name}" for tid, name in expected]


def test_process_of_buffers_for_each_process():
    expected = [line for line in bodies(answer("lttng-ust-per-pid").lines) if "(314)" in line]
    assert selected("lttng-ust-per-pid", "--pid", 314) == expected


def test_kernel_events_are_found_by_their_system():
    lines = bodies(answer("lttng-kernel-discarded").lines)
    expected = [line for line in lines if line.startswith("guest sched_wak")]
    assert expected
    assert selected("lttng-kernel-discarded", "--event", "sched:*_wak*") == expected


def kernel_events_with_threads():
    """Each line with the thread that the switches before it left on its CPU."""
    running = {}
    for line in bodies(answer("lttng-rotation").lines):
        if line.startswith("guest sched_switch:"):
            running[number(line, "cpu_id")] = number(line, "next_tid")
            yield line, number(line, "prev_tid")
        elif line.startswith("guest sched_"):
            yield line, running.get(number(line, "cpu_id"))


def test_threads_and_names_come_from_the_switches():
    expected = [line for line, tid in kernel_events_with_threads() if tid == 15]
    assert 'prev_comm = "rcu_preempt"' in expected[-1]
    assert selected("lttng-rotation", "--tid", 15) == expected
    assert selected("lttng-rotation", "--comm", "rcu_preempt") == expected


@pytest.mark.parametrize("style", ["trace-cmd", "ftrace"])
def test_other_styles_show_the_thread_also_in_a_window(style):
    args = ["--style", style, "--event=sched", "--begin=50%", session("lttng-rotation")]
    shown = [entry.tid for entry in entries(tracelathe("report", *args).out)]
    assert len(shown) > 100
    assert shown == [tid for _, tid in kernel_events_with_threads()][-len(shown) :]


def test_process_comes_from_the_fork():
    lines = list(kernel_events_with_threads())
    forks = [line for line, _ in lines if " sched_process_fork:" in line]
    pids = [number(line, "child_pid") for line in forks]
    pid = Counter(pids).most_common(1)[0][0]
    threads = {number(line, "child_tid") for line in forks if number(line, "child_pid") == pid}
    assert len(threads) > 1
    expected = [line for line, tid in lines if tid in threads]
    assert selected("lttng-rotation", "--event=sched", "--pid", int(pid)) == expected


def test_trace_dat_in_this_style():
    lines = tracelathe("babeltrace", "--clock-seconds", "--no-delta", recording("v6")).lines
    theirs = entries(trace_cmd_text("-t v6.dat"))
    assert len(lines) == len(theirs)
    for line, entry in zip(lines, theirs, strict=True):
        contexts = rf"{{ cpu_id = {entry.cpu} }}, {{ tid = {entry.tid}\b.*}}"
        assert re.fullmatch(rf"\[{entry.time}\] \w+:{entry.name}: {contexts}, {{.* }}", line)


@pytest.mark.parametrize("events", ["sched", "sched:sched_switch", "sched/.*"])
def test_filter_takes_the_start_of_a_name_for_its_system(events):
    lines = selected("lttng-rotation", "--event=sched_switch")
    expected = [line for line in lines if " next_tid = 0," in line]
    assert expected
    assert selected("lttng-rotation", "--filter", f"{events}: next_tid == 0") == expected
