"""Files that are no traces, and traces that change while they are read."""

import gzip
import os
import subprocess

import pytest

from tests.support import ctf_fixtures
from tests.support.demo import numbers, ticks
from tests.support.programs import ROOT, TRACELATHE, decode, tracelathe
from tests.support.synthetic import SECOND
from tests.support.text import entries

DEMO = ROOT / "examples/demo.dat"
EVENTS = 150_000  # Their text is several times what a pipe holds.


def refusal(path):
    result = tracelathe.run("report", path)
    assert (result.status, result.out) == (1, "")
    return result.err


def test_perfetto_trace_is_named(tmp_path):
    path, packed = tmp_path / "a.pftrace", tmp_path / "a.gz"
    tracelathe("convert", DEMO, "-o", path)
    packed.write_bytes(gzip.compress(path.read_bytes()))
    assert f"{path} is a Perfetto trace" in refusal(path)
    assert "is a Perfetto trace" in refusal(packed)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\x0a\x02\x40\x01" * 3, "is a Perfetto trace"),
        (b'{"traceEvents": []}', "JSON trace for Chrome"),
        (b"PAR1\0\0\0\0PAR1", "Parquet table"),
        (b"\x7fELF\x02\x01\x01\0", "a program or a core dump"),
        (b"\nSome notes.\n", "it is text, but no trace"),
        (b"\x01\x02\x03", "nor a trace in another known format"),
    ],
)
def test_other_kinds_are_named(content, message, dat):
    dat.write_bytes(content)
    assert message in refusal(dat)


@pytest.mark.parametrize("name", ["metadata", "ch_0"])
def test_file_of_a_ctf_trace_points_to_its_folder(name):
    assert "name the folder" in refusal(
        ctf_fixtures.session("lttng-kernel-discarded/kernel") / name
    )


def test_folder_without_traces(tmp_path):
    assert "there is no trace in the folder" in refusal(tmp_path)


@pytest.fixture(scope="module")
def long_trace(tmp_path_factory):
    times = [SECOND + n for n in range(EVENTS)]
    return ticks(times).write(tmp_path_factory.mktemp("long") / "trace.dat").read_bytes()


def report_while_resized(path, size):
    """The full pipe holds the program back until the file has changed."""
    command = [TRACELATHE, "report", "-t", "--threads", "1", path]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0
    ) as run:
        first = run.stdout.read(1)
        os.truncate(path, size)
        rest, messages = run.communicate()
    return run.returncode, numbers(entries(decode(first + rest))), decode(messages)


def test_file_that_shrinks_is_damaged(long_trace, dat):
    dat.write_bytes(long_trace)
    status, printed, messages = report_while_resized(dat, len(long_trace) * 3 // 4)
    assert (status, printed) == (3, list(range(len(printed))))
    assert 0.7 * EVENTS < len(printed) < 0.8 * EVENTS
    assert "is damaged" in messages


def test_file_that_grows_is_read_as_it_was(long_trace, dat):
    dat.write_bytes(long_trace)
    assert report_while_resized(dat, 2 * len(long_trace)) == (0, list(range(EVENTS)), "")
