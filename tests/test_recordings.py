"""Real recordings against the stored text of trace-cmd and of the kernel."""

import shlex

import pytest

from tests.support import fixtures
from tests.support.differences import against_kernel, against_trace_cmd
from tests.support.programs import split_lines, tracelathe

STYLES = {"3.3.1": [], "3.1.6": ["--style", "trace-cmd-3.1"]}


@pytest.mark.parametrize(
    ("version", "command"),
    [(version, command) for version in STYLES for command in fixtures.commands(version)],
)
def test_as_trace_cmd(version, command):
    args = [*STYLES[version], *shlex.split(command)]
    ours = tracelathe("report", *args, cwd=fixtures.unpacked_folder())
    theirs = split_lines(fixtures.trace_cmd_text(command, version))
    assert against_trace_cmd(ours.lines, theirs) == []


@pytest.mark.parametrize("name", ["printk", "printk-unusual", "all-events-6.1", "all-events-6.12"])
def test_as_the_kernel(name):
    ours = tracelathe("report", "--style", "ftrace", fixtures.recording(name)).out
    assert against_kernel(ours, fixtures.kernel_text(name)) == []
