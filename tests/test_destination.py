"""Output appears under its name only when it is whole, and replaces only what it may."""

import contextlib
import gzip
import os
import pty
import resource
import shutil
import signal
import subprocess
import termios
import time
from pathlib import Path

import pytest

from tests.support import ctf_fixtures, fixtures
from tests.support.programs import HANG_SECONDS, TRACELATHE, tracelathe


@pytest.fixture
def trace():
    return fixtures.recording("v7-zstd")


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def old_output(folder, target):
    out = folder / f"out.{target}"
    tracelathe("convert", fixtures.recording("marker"), "-o", out)
    return out


@pytest.mark.parametrize("target", ["json", "csv", "arrow", "parquet"])
def test_a_full_disk_leaves_the_old_output(tmp_path, trace, target):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2048, 2048))

    out, before = old_output(tmp_path, target), contents(tmp_path)
    result = tracelathe.run("convert", trace, "-o", out, "--overwrite", preexec_fn=limit)
    assert (result.status, contents(tmp_path)) == (1, before)
    assert f"cannot write to {out}" in result.err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("target", ["json", "parquet"])
def test_a_signal_leaves_the_old_output(tmp_path, trace, target, number):
    """The program is caught at work: its progress bar waits for a terminal that is stopped."""
    out, before = old_output(tmp_path, target), contents(tmp_path)
    ours, theirs = pty.openpty()
    termios.tcflow(theirs, termios.TCOOFF)
    command = [TRACELATHE, "convert", trace, "-o", out, "--overwrite"]

    def reset():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(command, stderr=theirs, preexec_fn=reset) as child:
        wait_until(lambda: any(tmp_path.glob(".*")) or holds_file_in(child.pid, tmp_path))
        child.send_signal(number)
        assert child.wait() == -number
    os.close(ours)
    os.close(theirs)
    wait_until(lambda: list(tmp_path.iterdir()) == [out])
    assert contents(tmp_path) == before


def wait_until(condition):
    deadline = time.monotonic() + HANG_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def holds_file_in(pid, folder):
    with contextlib.suppress(FileNotFoundError):
        return any(fd.readlink().parent == folder for fd in Path(f"/proc/{pid}/fd").iterdir())
    return False


def test_a_progress_bar_is_drawn_only_on_a_terminal(tmp_path, trace):
    ours, theirs = pty.openpty()
    subprocess.run([TRACELATHE, "convert", trace, "-o", tmp_path / "a.csv"], stderr=theirs)
    assert b"%" in os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert tracelathe("convert", trace, "-o", tmp_path / "a.csv").err == ""


def test_a_file_is_replaced_through_its_link_and_keeps_its_mode(tmp_path, trace):
    out, link = old_output(tmp_path, "json"), tmp_path / "link.json"
    link.symlink_to(out)
    out.chmod(0o600)
    tracelathe("convert", trace, "-o", link)
    assert out.read_text() == tracelathe("convert", trace, "--to=json", "-o", "-").out
    assert (out.stat().st_mode & 0o777, sorted(tmp_path.iterdir())) == (0o600, [link, out])


@pytest.mark.parametrize("target", ["json", "ctf"])
def test_a_link_to_nothing_is_kept(tmp_path, trace, target):
    link = tmp_path / "link"
    link.symlink_to(tmp_path / "unmounted/out")
    result = tracelathe.run("convert", trace, "--to", target, "-o", link)
    assert (result.status, link.is_symlink()) == (1, True)
    assert "link to nothing" in result.err


def modes(path):
    files = [file for file in (path, *path.rglob("*")) if file.is_file()]
    return {file.stat().st_mode & 0o777 for file in files}


@pytest.mark.parametrize("mode", [0o600, 0o644], ids=oct)
@pytest.mark.parametrize(
    "words",
    ["cut -o out", "split -o out", "convert -o out.parquet", "convert -o out.ctf"],
)
def test_an_output_is_private_if_its_trace_is(tmp_path, trace, words, mode):
    """A recording holds the kernel's addresses."""
    copy = Path(shutil.copy(trace, tmp_path))
    copy.chmod(mode)
    tracelathe(*words.split(), "-i", copy, cwd=tmp_path, umask=0o022)
    assert modes(tmp_path / words.split()[-1]) == {mode}


@pytest.mark.parametrize("mode", [0o600, 0o644], ids=oct)
def test_the_mode_of_an_archive_counts_and_that_of_a_pipe_does_not(tmp_path, trace, mode):
    packed, out = tmp_path / "trace.gz", tmp_path / "out.dat"
    packed.write_bytes(gzip.compress(trace.read_bytes()))
    packed.chmod(mode)
    command = [TRACELATHE, "convert", "-o", out]
    subprocess.run([*command, "-"], input=trace.read_bytes(), umask=0o022, check=True)
    assert modes(out) == {0o644}
    subprocess.run([*command, packed], umask=0o022, check=True)
    assert modes(out) == {mode}


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_private_output_belongs_to_who_ran_sudo(tmp_path, trace):
    copy, out = Path(shutil.copy(trace, tmp_path)), tmp_path / "out.json"
    copy.chmod(0o600)
    sudo = os.environ | {"SUDO_UID": "1234", "SUDO_GID": "99"}
    subprocess.run([TRACELATHE, "convert", copy, "-o", out], env=sudo, check=True)
    assert (out.stat().st_uid, out.stat().st_gid, modes(out)) == (1234, 99, {0o600})


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
@pytest.mark.parametrize("target", ["ctf", "parquet"])
def test_a_private_folder_belongs_to_who_ran_sudo_and_an_old_one_to_its_owner(tmp_path, target):
    copy = shutil.copytree(ctf_fixtures.session("lttng-ust-per-pid"), tmp_path / "trace")
    for file in copy.rglob("metadata"):
        file.chmod(0o600)
    out, sudo = tmp_path / f"out.{target}", os.environ | {"SUDO_UID": "1234"}
    command = [TRACELATHE, "convert", copy, "-o", out, "--overwrite"]
    subprocess.run(command, env=sudo, check=True)
    assert {path.stat().st_uid for path in (out, *out.rglob("*"))} == {1234}
    subprocess.run(command, env=sudo | {"SUDO_UID": "77"}, check=True)
    assert out.stat().st_uid == 1234


@pytest.mark.parametrize("mode", [0o600, 0o644], ids=oct)
@pytest.mark.parametrize("words", ["convert ctf", "flame ctf", "diff flame ctf public"])
def test_what_is_made_of_a_converted_trace_is_private_too(tmp_path, words, mode):
    copy = Path(shutil.copy(fixtures.recording("event-stacks"), tmp_path))
    for name, own_mode in (("ctf", mode), ("public", 0o644)):
        copy.chmod(own_mode)
        tracelathe("convert", copy, "--to=ctf", "-o", name, cwd=tmp_path, umask=0o022)
    out = tmp_path / ("out.svg" if "flame" in words else "out.json")
    tracelathe(*words.split(), "-o", out, cwd=tmp_path, umask=0o022)
    assert modes(out) == {mode}


def test_devices_and_pipes_are_written_in_place(tmp_path, trace):
    result = tracelathe.run("convert", trace, "--to=csv", "-o", "/dev/full")
    assert (result.status, "No space left" in result.err) == (1, True)
    os.mkfifo(pipe := tmp_path / "pipe")
    with subprocess.Popen([TRACELATHE, "convert", trace, "--to=csv", "-o", pipe]):
        assert pipe.read_text().startswith("ts_ns,")
    assert pipe.is_fifo()


def test_an_input_is_never_replaced(tmp_path, trace):
    copy = Path(shutil.copy(trace, tmp_path))
    session = Path(shutil.copytree(ctf_fixtures.session("lttng-kernel-types"), tmp_path / "ctf"))
    (tmp_path / "link").symlink_to(copy)
    before = contents(tmp_path)
    for source, out in ((copy, copy), (copy, "link"), (session, "ctf/kernel/metadata")):
        result = tracelathe.run("convert", source, "--to=json", "-o", tmp_path / out, "--overwrite")
        assert (result.status, "would replace the input" in result.err) == (1, True)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("others", [[], ["notes.txt", "fake.parquet"]])
@pytest.mark.parametrize("from_inside", [False, True])
def test_overwrite_removes_only_files_of_the_format(tmp_path, trace, others, from_inside):
    out = old_output(tmp_path, "parquet")
    for name in others:
        (out / name).write_text("mine")
    before = contents(tmp_path)
    command = ("convert", trace, "--to=parquet", "--event=sched_switch", "-o", out)
    refused = tracelathe.run(*command, "--force")
    assert (refused.status, "--overwrite" in refused.err, contents(tmp_path)) == (1, True, before)
    tracelathe(*command, "--overwrite", cwd=out if from_inside else None)
    assert set(contents(tmp_path)) == {out, *(out / n for n in ["sched_switch.parquet", *others])}


def test_a_replacement_that_fails_midway_is_taken_back(tmp_path, trace):
    """The user's file is where the new output needs a folder."""
    out = old_output(tmp_path, "ctf")
    shutil.rmtree(out / "index")
    (out / "index").write_text("mine")
    before = contents(tmp_path)
    result = tracelathe.run("convert", trace, "-o", out, "--overwrite")
    assert (result.status, contents(tmp_path)) == (1, before)
    assert f"cannot replace {out}/index/" in result.err


def test_a_kill_does_not_stop_a_replacement_midway(tmp_path, trace):
    out = tmp_path / "out.parquet"
    tracelathe("convert", trace, "-o", out)
    (out / "notes.txt").write_text("mine")
    whole = contents(tmp_path)
    stale = [out / f"stale{n}.parquet" for n in range(500)]
    for path in stale:
        path.write_text("PAR1")
    command = [TRACELATHE, "convert", trace, "-o", out, "--overwrite"]
    with subprocess.Popen(command, start_new_session=True) as child:
        wait_until(lambda: not all(path.exists() for path in stale[::50]))
        os.killpg(child.pid, signal.SIGKILL)
    wait_until(lambda: list(tmp_path.iterdir()) == [out])
    assert contents(tmp_path) == whole


@pytest.mark.parametrize(
    ("args", "advice"),
    [
        ([], "-o"),
        (["-o", "out.xyz"], "--to"),
        (["-o", "-", "--to", "parquet"], "folder"),
        (["-o", "-", "--to", "arrow"], "--event"),
        (["--to-json", "out"], "perf.data"),
    ],
)
def test_wrong_usage(tmp_path, trace, args, advice):
    result = tracelathe.run("convert", trace, *args, cwd=tmp_path)
    assert (result.status, advice in result.err, contents(tmp_path)) == (2, True, {})
