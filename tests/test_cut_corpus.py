"""Every recording of ../shared, converted and cut, as trace-cmd and perf read it."""

import re

import pytest

from tests.support import perf_fixtures
from tests.support.corpus import needs_shared, shared_files
from tests.support.demo import info
from tests.support.programs import reference_perf, tracelathe, unpack_shared

pytestmark = [pytest.mark.corpus, needs_shared]

# trace-cmd refuses the first, and nothing can be selected from the others' text.
NO_EVENTS = ("gpuvis-amdgpu", "latency-wakeup", "latency-wakeup-rt-v6")


def pytest_generate_tests(metafunc):
    for name, pattern in (("trace", "*.dat"), ("profile", "*.perf")):
        if name in metafunc.fixturenames:
            files = shared_files(metafunc.config, "corpus").values()
            paths = [path for path in files if path.match(pattern) and path.stem not in NO_EVENTS]
            metafunc.parametrize(name, paths, ids=[path.name for path in paths])


def test_trace_cmd_prints_a_whole_cut_as_the_original(tmp_path, trace, trace_cmd):
    tracelathe("cut", trace, "-o", tmp_path / "cut")
    tracelathe("convert", tmp_path / "cut", "-o", tmp_path / "zstd.dat")
    expected = trace_cmd("report", "-t", "-i", trace).lines
    found = trace_cmd("report", "-t", "-i", tmp_path / "zstd.dat").lines
    assert next((p for p in zip(found, expected, strict=True) if p[0] != p[1]), None) is None


def test_perf_finds_the_selected_samples(tmp_path, profile):
    perf = reference_perf() or pytest.skip("needs perf 6.12")
    if not info(profile)["events"]:
        pytest.skip("it has no samples")
    tracelathe("cut", profile, "--begin", "50%", "-o", tmp_path / "cut")
    text = perf_fixtures.script(perf, "--ns", "-F", "time", "-i", tmp_path / "cut")
    assert len(re.findall(r"\d\.\d{9}:", text)) == info(profile, "--begin", "50%")["events"]


@pytest.mark.parametrize("middle", ["20.05", "50%", "80%"])
def test_a_tenth_of_a_second_is_small(tmp_path, middle):
    mixed = next(unpack_shared("bench").rglob("mixed.dat"))
    tracelathe("cut", mixed, "--around", middle, "--width", "100ms", "-o", tmp_path / "cut")
    assert (tmp_path / "cut").stat().st_size < 300_000
