"""Standard input, pipes, full disks and terminals."""

import os
import pty
import re
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support import options
from tests.support.demo import NOTE, busy
from tests.support.events import EventFormat
from tests.support.fixtures import recording, trace_cmd_text
from tests.support.kernel_events import FUNCTION, PRINT
from tests.support.options import Id
from tests.support.programs import HANG_SECONDS, TRACELATHE, tracelathe
from tests.support.synthetic import SECOND, Trace


@pytest.mark.parametrize("name", ["instances-v6", "date"])
@pytest.mark.parametrize("words", [["-"], ["-i", "-"]], ids=" ".join)
def test_trace_from_a_pipe(name, words):
    result = tracelathe("report", *words, input=recording(name).read_bytes())
    assert result.out == trace_cmd_text(f"{name}.dat")


def test_trace_from_a_redirected_file():
    with recording("date").open("rb") as file:
        assert tracelathe("report", "-", stdin=file).out == trace_cmd_text("date.dat")


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("sigpipe_ignored", [False, True])
def test_closed_pipe_ends_quietly(dat, threads, sigpipe_ignored):
    command = [TRACELATHE, "report", f"--threads={threads}", busy(20_000)[0].write(dat)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    # Python ignores SIGPIPE, so a child whose signals are not restored does too.
    with subprocess.Popen(command, **pipes, restore_signals=not sigpipe_ignored) as child:
        assert child.stdout.readline() == b"cpus=3\n"
        child.stdout.close()
        assert child.wait(HANG_SECONDS) in (0, -signal.SIGPIPE)
        assert child.stderr.read() == b""


@pytest.mark.parametrize(
    "command", ["report", "report --threads 1", "report -E", "report --cpus", "info", "dump"]
)
def test_full_disk_is_an_error(command):
    with Path("/dev/full").open("wb") as full:
        result = tracelathe.run(*command.split(), recording("v7-zstd"), stdout=full)
    assert result.status == 1
    assert "No space left" in result.err


def on_a_terminal(*args):
    """All that the program writes when both its outputs are a terminal."""
    ours, theirs = pty.openpty()
    env = {**os.environ, "NO_COLOR": "1", "PAGER": "cat", "TERM": "xterm"}
    streams = {"stdin": subprocess.DEVNULL, "stdout": theirs, "stderr": theirs}
    shown = b""
    with subprocess.Popen([TRACELATHE, *args], env=env, **streams):
        os.close(theirs)
        with suppress(OSError):  # the way a terminal says that its last writer is gone
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    return shown.replace(b"\r\n", b"\n")


HOSTILE = "EVIL\x1b[2J\x07\x08\r\x7f\u009b"


@pytest.fixture
def hostile(dat):
    """Control characters in every text that a file can hold."""
    trace = Trace(
        comms={1: HOSTILE},
        symbols={0x1000: HOSTILE, 0x2000: "end"},
        printk={0x9000: HOSTILE},
        options=[options.text(kind, HOSTILE) for kind in (Id.UNAME, Id.VERSION, Id.CPUSTAT)],
    )
    odd = EventFormat(HOSTILE, "odd", ["char c"], f'"{HOSTILE} %c", REC->c')
    for event in (
        NOTE(text=HOSTILE),
        PRINT(buf=HOSTILE + " naïve"),
        FUNCTION(ip=0x1000),
        odd(c=27),
    ):
        trace.cpu(0).add(SECOND, event)
    trace.instance(HOSTILE, clock=HOSTILE).cpu(0).add(SECOND, NOTE())
    return trace.write(dat)


@pytest.mark.parametrize(
    "command",
    [
        *[f"report {flag}" for flag in ("", "-R", "-l", "-f", "-P", "-E", "--stat", "--uname")],
        "report --style ftrace",
        "report --instance EVIL",
        "info",
        "info --format json",
        "dump --all",
    ],
)
def test_control_characters_never_reach_a_terminal(hostile, command):
    shown = on_a_terminal(*command.split(), hostile)
    assert b"EVIL" in shown
    assert not re.search(rb"[\x00-\x08\x0b-\x1f\x7f]|\xc2[\x80-\x9f]", shown)


def test_terminal_still_shows_utf8(hostile):
    assert "naïve".encode() in on_a_terminal("report", hostile)


def test_pipe_gets_the_bytes_as_they_are(hostile):
    assert f"n=0 {HOSTILE}\n" in tracelathe("report", hostile).out
