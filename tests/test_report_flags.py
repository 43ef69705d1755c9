"""The flags of `trace-cmd report` that stored answers cannot cover, and the link of that name."""

import re

import pytest

from tests.support.abi import BIG_32
from tests.support.demo import TICK, bodies, report, ticks
from tests.support.events import EventFormat
from tests.support.fixtures import recording, trace_cmd_text
from tests.support.programs import TRACELATHE, Program, tracelathe
from tests.support.synthetic import SECOND, Trace


@pytest.fixture
def link(tmp_path):
    (tmp_path / "trace-cmd").symlink_to(TRACELATHE)
    return Program((str(tmp_path / "trace-cmd"),))


def test_trace_dat_is_the_default_input(dat):
    ticks([SECOND]).write(dat)
    assert tracelathe("report", cwd=dat.parent).lines[-1].endswith("n=0")


@pytest.mark.parametrize(
    "words", [["{}", "-t"], ["-t", "-i{}"], ["-ti", "{}"], ["-t", "--", "{}"]], ids=" ".join
)
def test_ways_to_give_the_file(words):
    args = [word.format(recording("tsc2nsec")) for word in words]
    assert tracelathe("report", *args).out == trace_cmd_text("-t tsc2nsec.dat")


@pytest.mark.parametrize("flag", ["-V", "-V3", "--verbose", "--verbose=warn"])
def test_verbosity_changes_no_event(flag):
    assert report(flag, recording("date")) == report(recording("date"))


def test_t_shows_how_a_filter_groups():
    text = "sched_switch: prev_pid == 1 || next_pid == 2 && prev_prio > 3"
    # The line is trace-cmd 3.3.1's, which prints it twice.
    assert tracelathe("report", "-T", "-F", text, recording("v6")).lines[0] == (
        " 'sched_switch: ((prev_pid == 1) || (next_pid == 2)) && (prev_prio > 3)'"
    )


def test_byte_order_of_a_foreign_file(dat):
    text = tracelathe("report", "-e", ticks([SECOND], abi=BIG_32).write(dat)).out
    assert text.startswith("file is big endian and host is ")


def test_events_lists_the_formats(dat):
    trace = ticks([SECOND])
    format_text = TICK.text(trace.declare(TICK), trace.abi).decode()
    assert format_text in tracelathe("report", "--events", trace.write(dat)).out


@pytest.mark.parametrize("flags", ["", "-l", "-R"])
def test_every_combination_of_context_flags(dat, trace_cmd, flags):
    trace = Trace()
    for bits in range(256):
        trace.cpu(0).add(SECOND, TICK(), flags=bits, preempt=255 - bits)
    args = ("report", *flags.split(), trace.write(dat))
    assert tracelathe(*args).lines == trace_cmd(*args).lines


@pytest.mark.parametrize("flag", ["--debug", "-G", "--by-comm"])
def test_flags_that_cannot_apply_are_refused_by_name(flag):
    result = tracelathe.run("report", *flag.split(), recording("v6"))
    assert (result.status, result.out) == (2, "")
    assert flag.split()[0] in result.err


def test_link_prints_the_same_text(link):
    assert link("report", "-l", recording("lost-extract")).out == trace_cmd_text(
        "-l lost-extract.dat"
    )


@pytest.mark.parametrize("flags", ["--pid 287", "--pid 15,287", "--comm ls"])
def test_link_gives_task_flags_trace_cmds_meaning(link, trace_cmd, flags):
    args = ("report", *flags.split(), recording("date"))
    assert link(*args).lines == trace_cmd(*args).lines


def test_link_takes_event_as_a_pattern_of_formats(link):
    text = link("report", "--event", "sched:switch", recording("date")).out
    assert [line for line in text.split("\n") if line.startswith("name:")] == ["name: sched_switch"]


def test_link_refuses_a_command_by_name(link):
    result = link.run("listen")
    assert result.status == 2
    assert "listen" in result.err


def test_raw_bytes_are_text_only_if_that_hides_nothing(dat):
    sent = EventFormat("demo", "sent", ["__u8 to[4]"], '"%pI4", REC->to')
    events = [sent(to=[10, 0, 0, 1]), sent(to=list(b"abc\0"))]
    assert [body.strip() for body in bodies(dat, events, "-R")] == [
        "to=ARRAY[0a, 00, 00, 01]",
        "to=abc",
    ]


def test_a_raw_printk_stays_on_its_line():
    lines = tracelathe("report", "-R", "--event", "bprint", recording("printk")).lines[1:]
    assert len(lines) == trace_cmd_text("printk.dat").count(" bprint: ")
    assert all(re.search(r" ip=0x\w+ fmt=0x\w+ buf=ARRAY", line) for line in lines)
