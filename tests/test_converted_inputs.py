"""Every command on the CTF that a trace.dat was converted to, which has no ftrace formats."""

import re

import pytest

from tests.support.fixtures import recording, trace_cmd_text
from tests.support.programs import tracelathe

STYLES = ("trace-cmd", "ftrace", "perf", "babeltrace")
ANALYSES = ("summary", "latency", "tasks", "irq", "block", "funcs", "mem", "hist", "flame")
COMMANDS = [
    *(("report", f"--style={style}") for style in STYLES),
    ("report", "--profile"),
    *((name,) for name in ANALYSES),
]


@pytest.fixture
def as_ctf(tmp_path):
    def convert(name):
        tracelathe("convert", recording(name), "--to", "ctf", "-o", tmp_path / name)
        return tmp_path / name

    return convert


@pytest.mark.parametrize("name", ["function", "func-stack", "graph-small", "blk", "printk"])
def test_each_command_answers_or_says_what_it_lacks(as_ctf, name):
    trace = as_ctf(name)
    for command in COMMANDS:
        result = tracelathe.run(*command, trace)
        assert result.out if result.status == 0 else result.status == 1 and result.err, command


def test_kernel_stacks_keep_their_addresses(as_ctf):
    callers = re.findall(
        r"^=> .* \(([0-9a-f]+)\)$", trace_cmd_text("event-stacks.dat"), re.MULTILINE
    )
    shown = tracelathe("hist", as_ctf("event-stacks")).out
    assert callers
    assert set(re.findall(r"ffffffff[0-9a-f]{8}", shown)) == set(callers)
