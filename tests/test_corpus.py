"""Every trace.dat of ../shared, against trace-cmd and the kernel's text, and damaged."""

import subprocess
from pathlib import Path

import pytest

from tests.support.container import MAGIC
from tests.support.corpus import needs_shared, shared_files
from tests.support.demo import report
from tests.support.differences import against_kernel, against_trace_cmd
from tests.support.parse import read_container
from tests.support.programs import SHARED, TRACELATHE, Program, decode, tracelathe, unpack_shared
from tests.support.ringbuffer import read_page

pytestmark = [pytest.mark.corpus, needs_shared]

REFUSED = "gpuvis-amdgpu.dat"


def is_trace_dat(path):
    with path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def pytest_generate_tests(metafunc):
    if "trace" in metafunc.fixturenames:
        traces = {
            name: path
            for name, path in shared_files(metafunc.config, "corpus", "bench").items()
            if path.match("*.dat") and is_trace_dat(path)
        }
        metafunc.parametrize("trace", traces.values(), ids=list(traces))


@pytest.fixture(scope="module")
def recorded() -> Path:
    return unpack_shared("corpus") / "recorded"


def streamed(program, *args):
    """Yields the lines of a command that must succeed; the benchmark traces print millions."""
    with subprocess.Popen([*program.command, *args], stdout=subprocess.PIPE) as child:
        yield from (decode(line.removesuffix(b"\n")) for line in child.stdout)
    assert child.returncode == 0


def assert_as_trace_cmd(trace_cmd, *args):
    ours, theirs = (streamed(program, "report", *args) for program in (tracelathe, trace_cmd))
    assert against_trace_cmd(ours, theirs) == []


def test_as_trace_cmd(trace, trace_cmd):
    if trace.name == REFUSED:
        pytest.skip("trace-cmd cannot open this file")
    assert_as_trace_cmd(trace_cmd, "-i", trace)


def test_file_that_trace_cmd_refuses_is_read_whole(recorded):
    path = next(recorded.parent.rglob(REFUSED))
    trace = read_container(path)
    pages = [page for buffer in trace.buffers for cpu in buffer.cpus.values() for page in cpu]
    assert len(report(path)) == sum(1 for page in pages for _ in read_page(trace.abi, page))


@pytest.mark.parametrize(
    ("host", "guest"),
    [
        ("recorded/host-guest/trace.dat", "recorded/host-guest/trace-inner.dat"),
        ("recorded/host-guest-interval/trace.dat", "recorded/host-guest-interval/trace-inner.dat"),
        ("public/tracedat/kvm-pair-host.dat", "public/tracedat/kvm-pair-guest.dat"),
    ],
)
def test_host_and_guest_as_trace_cmd(recorded, trace_cmd, host, guest):
    assert_as_trace_cmd(
        trace_cmd, "-t", "-i", recorded.parent / host, "-i", recorded.parent / guest
    )
    assert tracelathe("info", recorded.parent / guest, recorded.parent / host).err == ""


@pytest.mark.parametrize("name", ["all-events-6.1", "all-events-6.12"])
def test_as_the_kernel(recorded, name):
    ours = tracelathe("report", "--style", "ftrace", recorded / f"{name}.dat").out
    assert against_kernel(ours, decode((recorded / f"{name}.txt").read_bytes())) == []


@pytest.mark.parametrize(
    "name", ["v6", "v7-plain", "v7-zstd", "v7-zlib", "instances", "graph-depth", "all-events-6.12"]
)
def test_damaged_copies_never_crash_or_hang(recorded, name):
    damage = Program((str(SHARED / "tools/damage"),))
    result = damage.run(recorded / f"{name}.dat", 1, 60, "--", TRACELATHE, "report", "{}")
    assert result.status == 0, result.out + result.err
