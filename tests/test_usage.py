"""Help, wrong usage and exit statuses."""

import re

import pytest

from tests.support.fixtures import recording, trace_cmd_text
from tests.support.programs import ROOT, tracelathe
from tests.support.text import entries

COMMANDS = ["report", "info", "dump", "check-events"]


def test_help_lists_the_commands():
    text = tracelathe("--help").out
    assert [command for command in COMMANDS if command not in text] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_each_commands_help_has_examples(command):
    text = tracelathe(command, "--help").out
    assert f"tracelathe {command}" in text.lower().partition("example")[2]


def test_version():
    assert re.match(r"tracelathe \d+\.\d+", tracelathe("--version").out)


def test_no_command_is_wrong_usage():
    assert tracelathe.run().status == 2


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("reprot", "report"),
        ("report --frobnicate", "--frobnicate"),
        ("report -Z", "-Z"),
        ("report --cpu", "--cpu"),
        ("report --threads 0", "--threads"),
        ("report --threads many", "--threads"),
        ("report --memory lots", "--memory"),
        ("report --ts2secs 0", "--ts2secs"),
        ("info --format yaml", "yaml"),
    ],
)
def test_wrong_usage_is_named(words, named):
    command, *flags = words.split()
    result = tracelathe.run(command, recording("v6"), *flags)
    assert (result.status, result.out) == (2, "")
    assert named in result.err


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    "content", [None, b"", b"\x7fELF" + bytes(200)], ids=["absent", "empty", "other"]
)
def test_unreadable_input_fails_and_is_named(dat, command, content):
    if content is not None:
        dat.write_bytes(content)
    result = tracelathe.run(command, "-i", dat)
    assert (result.status, result.out) == (1, "")
    assert str(dat) in result.err


def test_no_input_names_the_default(tmp_path):
    result = tracelathe.run("report", cwd=tmp_path)
    assert result.status in (1, 2)
    assert "trace.dat" in result.err


def test_future_file_version_is_refused(dat):
    dat.write_bytes(recording("v6").read_bytes().replace(b"tracing6", b"tracing9", 1))
    result = tracelathe.run("report", dat)
    assert result.status == 1
    assert "version" in result.err


@pytest.mark.parametrize(("name", "status"), [("lost-extract", 4), ("date", 0)])
def test_strict_fails_on_lost_events_after_printing_all(name, status):
    result = tracelathe.run("report", "--strict", recording(name))
    assert (result.status, result.out) == (status, trace_cmd_text(f"{name}.dat"))


def test_demo_trace_prints_without_a_notice():
    result = tracelathe("report", ROOT / "examples/demo.dat")
    assert (len(entries(result.out)), result.err) == (40, "")


@pytest.mark.parametrize("option", ["--event", "--cpu", "--instance", "--tid"])
def test_empty_list_is_refused(option):
    result = tracelathe.run("report", option, "", recording("marker"))
    assert (result.status, result.out, "empty" in result.err) == (2, "", True)
