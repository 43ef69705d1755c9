"""`script` on real recordings, against what perf 6.12 printed for them."""

import random

import pytest

from tests.support import perf_fixtures
from tests.support.perf_fixtures import answers, recording, script
from tests.support.programs import TRACELATHE, Program, tracelathe


@pytest.mark.parametrize("command", perf_fixtures.commands())
def test_as_perf_script(command):
    assert perf_fixtures.run(tracelathe, command) == answers()[command]


def perf_lines(name):
    return answers()[f"-i {name}"].splitlines()


def test_report_has_the_same_default():
    assert tracelathe("report", recording("sched.perf")).lines == perf_lines("sched.perf")


@pytest.mark.parametrize(
    ("options", "mark"),
    [
        (["--event", "sched_switch"], " sched:sched_switch: "),
        (["--event", "sched:sched_waking"], " sched:sched_waking: "),
        (["--cpu", "1"], " [001] "),
        (["--filter", "sched_switch: next_pid == 0"], " ==> swapper/"),
    ],
)
def test_selection(options, mark):
    expected = [line for line in perf_lines("sched.perf") if mark in line]
    assert expected
    assert script(tracelathe, "-i", "sched.perf", *options).splitlines() == expected


def test_info_counts_what_perf_prints():
    lines = perf_lines("sched.perf")
    found = [line.split() for line in tracelathe("info", recording("sched.perf")).lines]
    assert ["events", str(len(lines))] in found
    switches = sum(" sched:sched_switch: " in line for line in lines)
    assert [str(switches), "sched:sched_switch"] in found


@pytest.mark.parametrize(
    ("options", "name"),
    [
        (["--itrace=i100"], "--itrace"),
        (["-s", "script.py"], "-s"),
        (["-F", "insn"], "insn"),
        (["-F", "+brstackinsn"], "brstackinsn"),
        (["-F", "peroid"], "period"),
    ],
)
def test_what_is_refused_is_named(options, name):
    result = tracelathe.run("script", "-i", recording("plain.perf"), *options)
    assert (result.status, result.out) == (2, "")
    assert name in result.err


def test_a_field_that_was_not_recorded_is_named():
    result = tracelathe.run("script", "-i", recording("plain.perf"), "-F", "+addr")
    assert (result.status, result.out) == (1, "")
    assert "'addr'" in result.err


@pytest.mark.parametrize(
    "name", ["pipe-tracepoints", "pipe-zstd", "zstd", "group-read", "regs-data", "dwarf", "stat"]
)
def test_damage_never_crashes(tmp_path, name):
    whole, chance = recording(f"{name}.perf").read_bytes(), random.Random(name)
    path = tmp_path / "perf.data"
    for _ in range(15):
        damaged = bytearray(whole)
        for _ in range(20):
            damaged[chance.randrange(min(len(whole), chance.choice([2000, len(whole)])))] = (
                chance.choice([0, 1, 0x80, 0xFF])
            )
        path.write_bytes(damaged)
        result = tracelathe.run(
            "script", path, "--header", "-I", "--show-mmap-events", "--symfs", tmp_path
        )
        assert result.status in (0, 1, 3), result.err


def samples_of(name):
    return sum(bool(line) and not line.startswith("\t") for line in perf_lines(name))


def piped(program, folder, *words):
    return program(*words, "-F", "comm,time", cwd=folder, input=recording("pipe.perf").read_bytes())


@pytest.mark.parametrize("own_options", [[], ["--no-pager", "--buildid-dir", "cache"]])
def test_perf_reads_a_pipe_rather_than_an_old_file(tmp_path, own_options):
    (tmp_path / "perf").symlink_to(TRACELATHE)
    (tmp_path / "perf.data").symlink_to(recording("plain.perf"))
    result = piped(Program((str(tmp_path / "perf"),)), tmp_path, *own_options, "script")
    assert (len(result.lines), result.err) == (samples_of("pipe.perf"), "")


def test_perf_does_not_take_a_batch_jobs_input_for_a_recording(tmp_path):
    (tmp_path / "perf").symlink_to(TRACELATHE)
    (tmp_path / "perf.data").symlink_to(recording("plain.perf"))
    job = Program(("sh", "-c", "./perf script -F comm,time; true"))
    assert len(job(cwd=tmp_path, input=b"").lines) == samples_of("plain.perf")


def test_script_reads_a_pipe_unless_there_is_a_file_and_then_says_so(tmp_path):
    assert len(piped(tracelathe, tmp_path, "script").lines) == samples_of("pipe.perf")
    (tmp_path / "perf.data").symlink_to(recording("plain.perf"))
    result = piped(tracelathe, tmp_path, "script")
    assert len(result.lines) == samples_of("plain.perf")
    assert "'-i -' reads that" in result.err


def test_script_mentions_an_unread_pipe_that_is_still_empty(tmp_path):
    (tmp_path / "perf.data").symlink_to(recording("plain.perf"))
    assert "'-i -' reads that" in tracelathe("script", cwd=tmp_path, input=b"").err
