"""ftrace text as an input: the kernel's, systrace's and trace-cmd's."""

import json
import random
import re
from collections import Counter

import pytest

from tests.support.compression import read_zst
from tests.support.fixtures import FOLDER, commands, kernel_text, recording, trace_cmd_text
from tests.support.programs import decode, split_lines, tracelathe
from tests.support.text import entries

TEXTS = sorted(path.name.removesuffix(".txt.zst") for path in FOLDER.glob("texts/*.zst"))
LAYOUT_FLAGS = {"-t", "-l", "-R", "-N", "-i", "--ts-diff"}
SAVED_REPORTS = [
    (command, version)
    for version in ("3.3.1", "3.1.6")
    for command in commands(version)
    if all(word in LAYOUT_FLAGS or word.endswith(".dat") for word in command.split())
    and not command.count("latency")
]
SWITCH = (
    "sched_switch: prev_comm={} prev_pid=7 prev_prio=120 prev_state={} ==> "
    "next_comm=sh next_pid=8 next_prio=120"
)


def fixture(name):
    return decode(read_zst(FOLDER / f"texts/{name}.txt.zst"))


def line(micros, body="tick: n=1", task="bash", tid=7, cpu=0):
    seconds, fraction = divmod(micros, 10**6)
    return f"{task:>16}-{tid:<7} [{cpu:03}] d..2. {seconds:5}.{fraction:06}: {body}\n"


def run(text, *args, command="report"):
    return tracelathe.run(command, *args, "-", input=text.encode(errors="surrogateescape"))


def report(text, *args):
    result = run(text, *args)
    assert result.status == 0, result.err
    return result.out


def info(text, *args):
    result = run(text, "--format=json", *args, command="info")
    assert result.status == 0, result.err
    return json.loads(result.out)


def events(text):
    return [row for row in split_lines(text) if not row.startswith("#")]


@pytest.mark.parametrize("name", TEXTS)
def test_report_gives_the_text_back(name):
    text = fixture(name)
    assert report(text, "--threads=1") == report(text, "--threads=3") == text


@pytest.mark.parametrize("name", TEXTS)
def test_windows_line_ends_change_nothing(name):
    text = fixture(name)
    assert report("\ufeff" + text.replace("\n", "\r\n").removesuffix("\r\n")) == text


@pytest.mark.parametrize("name", TEXTS)
def test_heading_may_be_missing(name):
    rows = events(fixture(name))
    assert split_lines(report("\n".join(rows))) == rows


@pytest.mark.parametrize("name", ["function", "graph"])
def test_kernel_style_rebuilds_the_lines(name):
    text = fixture(name)
    assert events(report(text, "--style=ftrace")) == events(text)


@pytest.mark.parametrize("name", ["all-events-6.1", "all-events-6.12", "printk"])
def test_kernel_text_has_the_events_of_its_buffer(name):
    def heads(text):
        return Counter((entry.cpu, entry.tid, entry.time) for entry in entries(text))

    ours = report(kernel_text(name), "--style=trace-cmd")
    assert heads(ours) == heads(trace_cmd_text(f"{name}.dat"))


@pytest.mark.parametrize(
    "test",
    [
        "sched_switch: prev_state == 1",
        "sched_switch: prev_state == 128 || prev_state == 32",
        'sched_switch: next_comm ~ "swapper*" && prev_prio == 120',
        "sched_waking: target_cpu == 0",
        "sched_process_fork: parent_pid < child_pid",
        "sched_stat_runtime: runtime > 100000",
        "softirq_entry: vec > 1",
        "irq_handler_exit: ret == 1",
        "block_rq_issue: dev == 266338304 && nr_sector >= 8",
        "kmalloc: bytes_req > 8 && bytes_alloc > 0",
        "task_newtask: clone_flags & 0x200000",
        "sys_exit: ret > 0",
        "sys_enter_write: count > 0 && fd < 100",
        "sched_waking: common_flags & 1",
    ],
)
def test_fields_are_those_of_the_trace_dat(test):
    name = "all-events-6.12"
    found = tracelathe("report", "--filter", test, recording(name)).out
    expected = [entry.time for entry in entries(found)]
    assert expected
    for text in (kernel_text(name), trace_cmd_text(f"{name}.dat")):
        assert [entry.time for entry in entries(report(text, "--filter", test))] == expected


@pytest.mark.parametrize(("command", "version"), SAVED_REPORTS)
def test_saved_reports(command, version):
    text = trace_cmd_text(command, version)
    assert sorted(filter(None, split_lines(report(text)))) == sorted(
        filter(None, split_lines(text))
    )
    leaves = len(re.findall(r"funcgraph_entry:.*\(\);", text))
    assert info(text)["events"] == len(entries(text)) + leaves


def test_labels_are_instances():
    text = trace_cmd_text("instances.dat")
    expected = [entry.text for entry in entries(text) if entry.source == "calls:"]
    assert expected
    assert [entry.text for entry in entries(report(text, "--instance=calls"))] == expected


def test_systems_cpus_and_processes_select():
    text = fixture("events-tgid")
    for option, pattern in [
        ("--event=sched", ": sched_"),
        ("--cpu=1", r"\[001\]"),
        ("--pid=401", r"\( +401\)"),
        ("--comm=trace-cmd", r"^ *trace-cmd-"),
    ]:
        expected = [row for row in events(text) if re.search(pattern, row)]
        assert expected
        assert events(report(text, option)) == expected


@pytest.mark.parametrize(
    ("letters", "number"),
    [("R", 0), ("R+", 256), ("S", 1), ("D|K", 2), ("D|N", 128), ("I", 128), ("x", 16), ("64", 64)],
)
def test_states_are_numbers(letters, number):
    text = line(1, SWITCH.format("a", letters))
    assert report(text, "--filter", f"sched_switch: prev_state == {number}") == text


@pytest.mark.parametrize("name", ["a b", "a-1 [002] b-2", "x: y", "7", "a prev_pid=3", "#1", "é|)"])
def test_odd_task_names(name):
    text = line(1, SWITCH.format(name, "S"), task=name.rjust(16 - len(name.encode()) + len(name)))
    test = f'sched_switch: prev_comm == "{name}" && prev_pid == 7 && COMM == "{name}"'
    assert report(text, "--filter", test, "--tid=7", "--cpu=0") == text


def test_short_forms_become_the_kernels():
    text = line(1, "sched_switch:         a:b [1]:7 [120] D ==> sh:8 [120]")
    assert events(report(text, "--style=ftrace")) == [line(1, SWITCH.format("a:b [1]", "D"))[:-1]]


def test_one_value_decides_a_fields_type():
    rows = [line(i, f"tick: n={i} p={i:016x} v={i}") for i in range(3000)]
    text = "".join([*rows, line(3000, "tick: n=-5 p=0000000000000000 v=many words")])
    assert report(text, "--filter", "tick: p == 256") == rows[256]
    assert report(text, "--filter", 'tick: v == "12"') == rows[12]
    assert info(text, "--filter", 'tick: n < 0 && v == "many words"')["events"] == 1


def test_graph_exits_know_their_function_and_duration():
    """The text has several blocks, and calls that are open across them."""
    text = fixture("graph")
    task: dict[str, str] = {}
    open_calls: dict[tuple[str, int], str] = {}
    expected = []
    for row in events(re.sub(r" \[\w+\]", "", text)):
        if banner := re.match(r" (\d)\).*=> +\S+-(\d+)", row):
            task[banner[1]] = banner[2]
        elif call := re.match(r" (\d)\) . (?:([\d.]+) us)? *\|( +)(\S+?)(\(\).+|$)", row):
            cpu, micros, indent, name, ending = call.groups()
            key = (task.get(cpu, cpu), len(indent))
            if micros:
                name = name if ending else open_calls[key]
                expected.append((name, len(indent) // 2 - 1, round(float(micros) * 1000)))
            open_calls[key] = name
    pattern = r"<-- (\S+)(?: \[\w+\])? \((\d+)\) \(start: (\w+)  end: (\w+)\)"
    exits = re.findall(pattern, report(text, "--style=trace-cmd", "-N"))
    assert len(expected) > 1000
    assert [(f, int(d), int(end, 16) - int(start, 16)) for f, d, start, end in exits] == expected


def test_graph_columns_and_remarks():
    text = (
        "   10 us |   0)  a b-5   |  d..1. |               |  f(x=1) { /* <-g+0x1/0x9 */\n"
        "   11 us |   0)  a b-5   |  d..1. |   0.500 us    |    h [mod](); /* = -2 */\n"
        "   12 us |   0)  a b-5   |  d..1. |               |    /* tick: n=3 */\n"
        "   13 us |   0)  a b-5   |  d..1. | $ 2000000 us  |  } /* ret=0x7 */\n"
    )
    rows = text.splitlines(keepends=True)
    for test, index in [
        ('funcgraph_exit: func == "h" && depth == 1 && rettime - calltime == 500', 1),
        ("tick: n == 3 && common_flags == 1", 2),
        ('funcgraph_exit: func == "f" && retval == 7 && rettime - calltime == 2000000000', 3),
    ]:
        assert report(text, "--tid=5", "--filter", test) == rows[index]
    assert info(text)["last_ns"] == 13000


def test_messages_stacks_and_losses():
    message = line(1, "tracing_mark_write: two\nlines")
    stack = line(3, "<stack trace>\n => f\n => g")
    text = message + "CPU:0 [LOST 12 EVENTS]\n" + line(2) + stack
    assert report(text) == text
    assert info(text)["lost_events"] == 12
    assert report(text, "--filter", 'print: buf ~ "two?lines"').startswith(message)
    assert report(text, "--filter", "tick: n == 1").endswith(line(2) + stack)
    assert "CPU:0 [12 EVENTS DROPPED]\n" in report(text, "--style=trace-cmd")


def test_a_stack_of_raw_fields_gives_no_frames():
    text = line(1) + line(2, "kernel_stack: size=1 caller=ARRAY[83, 90]")
    text += line(3) + line(4, "<stack trace>\n => f\n => g")
    assert tracelathe("flame", "--weight=events", "-", input=text.encode()).lines == [
        "bash;g;f 1",
        "bash;tick 1",
    ]


def test_stack_follows_the_event_of_its_own_cpu():
    stack = line(3, "<stack trace>\n => f")
    text = line(1) + line(2, "tock: n=2", cpu=1) + stack
    assert report(text, "--filter", "tick: n == 1") == line(1) + stack
    assert report(text, "--filter", "tock: n == 2") == line(2, "tock: n=2", cpu=1)


@pytest.mark.parametrize(
    ("start", "line_end", "end"),
    [
        ('<script class="trace-data" type="application/text">\n', "\n", "</script>\n"),
        ('<script>\n  var linuxPerfData = "\\\n', "\\n\\\n", '\\n";\n  </script>\n'),
    ],
)
def test_html(start, line_end, end):
    text = "# tracer: nop\n" + line(1) + line(2)
    other = '<script class="trace-data">\nPROCESS DUMP\n</script>\n'
    page = f"<!DOCTYPE html>\n{line(9)}{other}{start}{text.replace(chr(10), line_end)}{end}</html>"
    assert report(page) == text


def test_unreadable_lines_are_counted_once():
    result = run(line(1) + "junk\n" + line(2) + "x" * 300000 + "\n" + line(3) + "\0\0\n")
    assert (result.status, result.out) == (3, line(1) + line(2) + line(3))
    assert result.err.count("\n") == 1
    assert "3 lines cannot be read, the first being line 2" in result.err


def test_other_text_is_refused():
    result = run("Dear reader,\nthis is a letter.\n")
    assert result.status == 1
    assert "it is text, but no trace" in result.err


@pytest.mark.parametrize("order", ["sorted", "nearly", "by CPU", "shuffled"])
def test_order_and_windows(order):
    rows = [line(i, cpu=i % 4) for i in range(20000)]
    jitter = random.Random(1)
    keys = {
        "sorted": lambda i: i,
        "nearly": lambda i: i + jitter.randrange(50),
        "by CPU": lambda i: i % 4,
        "shuffled": lambda _: jitter.random(),
    }
    text = "".join(rows[i] for i in sorted(range(len(rows)), key=keys[order]))
    assert split_lines(report(text)) == split_lines("".join(rows))
    assert report(text, "--begin=0.015", "--end=0.0151") == "".join(rows[15000:15101])


def test_time_options_print_new_times():
    assert events(report(line(1), "--ts-offset=2000")) == [line(3)[:-1]]


@pytest.mark.parametrize("name", TEXTS)
def test_damage_never_crashes(name):
    chance = random.Random(name)
    raw = bytearray(fixture(name).encode())
    for _ in range(len(raw) // 40):
        raw[chance.randrange(100, len(raw))] = chance.choice(b"\0\n\r -=|()[]{}:.019xf\xff")
    for style in ("original", "ftrace", "trace-cmd"):
        result = run(decode(bytes(raw)), f"--style={style}")
        assert result.status == 3
        assert result.out


def test_blanks_after_a_system_call():
    text = line(1, "sys_read(fd: 3, count: 1)  ") + line(2, "sys_read -> 0x1 ")
    assert info(text, "--filter", "sys_enter_read: count == 1")["events"] == 1
    assert info(text, "--filter", "sys_exit_read: ret == 1")["events"] == 1


def fields_of(text):
    result = run(text, "--to=json", "-o", "-", command="convert")
    assert (result.status, result.err) == (0, "")
    return [json.loads(row)["fields"] for row in result.lines]


def test_a_size_in_bytes_is_not_hexadecimal():
    stat = "rss_stat: mm_id=1 curr=1 type=MM_ANONPAGES size={}B"
    text = line(1, stat.format(4096)) + line(2, stat.format(2457600)) + line(3, "x: n=2457600B")
    sizes = [row.get("size", row.get("n")) for row in fields_of(text)]
    assert sizes == [4096, 2457600, "2457600B"]


def test_a_signals_flags_are_hexadecimal():
    text = line(1, "signal_deliver: sig=17 errno=0 code=1 sa_handler=1 sa_flags=14000000")
    assert fields_of(text)[0]["sa_flags"] == 0x14000000


def test_the_kernels_option_fields():
    [row] = fields_of(line(1, "x: a=0x8d (141) b=0xffffffff (-1) c=0x2 (ENOENT) d=0x1 (7)"))
    assert row == {"a": 141, "b": -1, "c": "0x2 (ENOENT)", "d": "0x1 (7)"}


@pytest.mark.parametrize("prompt", ["root@box:~# ", "[me@box t]$ cat trace_pipe", "^C", "$ "])
def test_a_shells_prompt_is_no_damage(prompt):
    assert fields_of(f"{prompt}\n{line(1)}{prompt}\n") == [{"n": 1}]


def test_raw_function_graphs_have_the_durations_of_their_trace():
    def totals(result):
        return {row["name"]: row["total_ns"] for row in json.loads(result.out)["functions"]}

    from_text = run(trace_cmd_text("-R graph-depth.dat"), "--format=json", command="funcs")
    assert totals(from_text) == totals(
        tracelathe("funcs", "--format=json", recording("graph-depth"))
    )


def test_a_graph_without_durations_says_so():
    text = "# tracer: function_graph\n 0) f() {\n 0)   g();\n 0) }\n"
    assert "no durations" in run(text, command="funcs").err
