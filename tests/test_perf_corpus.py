"""Every perf.data of ../shared, against perf 6.12, and damaged."""

import pytest

from tests.support.corpus import needs_shared, shared_files
from tests.support.perf_fixtures import script
from tests.support.programs import (
    SHARED,
    TRACELATHE,
    Program,
    reference_perf,
    tracelathe,
    unpack_shared,
)

pytestmark = [pytest.mark.corpus, needs_shared]

DAMAGED = ("unfinished-4.13.data", "compressed2-pipe-6.16.data")
PERF_REFUSES = (
    *DAMAGED,
    "compressed2-6.16.data",
    "simpleperf-callchain-record.data",
    "simpleperf-offcpu-v2.data",
    "simpleperf-tracepoint.data",
    "simpleperf-tracepoint-dynamic.data",
)
# docs/perf-data.md gives the reasons. In these files, the fields that are named still agree.
AGREE_ONLY_IN = {
    "hiperf-arm64-dwarf.data": ("-F", "-event"),
    "hiperf-armv7.data": ("-F", "-event"),
    "perfparser-lbr-callstack.data": ("-G",),
    "quipper-intel-pt-4.14.data": ("--no-itrace",),
    "simpleperf-etm.data": ("--no-itrace",),
    "tracecompass-callgraph-6.8.data": ("-F", "comm,tid,time,period,event,ip"),
}


def is_perf_data(path):
    with path.open("rb") as file:
        return file.read(8) in (b"PERFILE2", b"2ELIFREP", b"PERFFILE")


def pytest_generate_tests(metafunc):
    if "trace" in metafunc.fixturenames:
        traces = {
            name: path.parent if path.name == "data" else path
            for name, path in shared_files(metafunc.config, "corpus", "bench").items()
            if is_perf_data(path)
        }
        metafunc.parametrize("trace", traces.values(), ids=list(traces))


def test_as_perf(trace):
    if trace.name in PERF_REFUSES:
        result = tracelathe.run("script", trace)
        assert result.status == (3 if trace.name in DAMAGED else 0), result.err
        assert result.out
        return
    if not (perf := reference_perf()):
        pytest.skip("needs perf 6.12 to compare with")
    args = ("-i", trace, *AGREE_ONLY_IN.get(trace.name, ()))
    ours, theirs = (script(program, *args).splitlines() for program in (tracelathe, perf))
    assert [pair for pair in zip(ours, theirs, strict=True) if pair[0] != pair[1]][:3] == []


@pytest.mark.parametrize("name", ["callchain", "sched", "zstd", "pipe-tracepoints", "dwarf"])
def test_damaged_copies_never_crash_or_hang(name):
    path = unpack_shared("corpus") / f"recorded/{name}.perf"
    result = Program((str(SHARED / "tools/damage"),)).run(
        path, 1, 60, "--", TRACELATHE, "script", "{}"
    )
    assert result.status == 0, result.out + result.err


@pytest.mark.parametrize(
    "name", ["arm64-zstd-6.5", "quipper-branch-spec", "tracecompass-callgraph-6.8"]
)
def test_bpf_programs_in_the_header(name):
    if not (perf := reference_perf()):
        pytest.skip("needs perf 6.12 to compare with")
    args = ("--header-only", "-i", next(unpack_shared("corpus").rglob(f"{name}.data")))
    ours, theirs = (
        [line for line in script(program, *args).splitlines() if "_prog" in line or "btf" in line]
        for program in (tracelathe, perf)
    )
    assert ours
    assert ours == theirs
