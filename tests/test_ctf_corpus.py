"""Every CTF trace of ../shared against Babeltrace, the conformance suites, and damaged copies."""

import re
from pathlib import Path

import pytest

from tests.support.corpus import needs_shared
from tests.support.ctf_fixtures import warnings
from tests.support.ctf_types import write_random_trace
from tests.support.ctf_values import assert_same_values
from tests.support.programs import SHARED, TRACELATHE, Program, tracelathe, unpack_shared

pytestmark = [pytest.mark.corpus, needs_shared]

# Cases that tracelathe judges as the suite does, and all cases. docs/ctf.md explains the rest.
SUITES = {
    "ctf/babeltrace-ctf1": (29, 29),
    "ctf/babeltrace-ctf2": (18, 18),
    "ctf/barectf": (57, 57),
    "ctf/ctf-testsuite": (57, 57),
    "ctf/yactfr-ctf1": (28, 33),
    "ctf/yactfr-ctf2": (41, 47),
    "ctf/yactfr-metadata-ctf1": (97, 97),
    "ctf/yactfr-metadata-ctf2": (86, 104),
    "ctf-invalid/babeltrace-ctf1": (13, 13),
    "ctf-invalid/babeltrace-ctf2": (3, 3),
    "ctf-invalid/ctf-testsuite": (109, 109),
    "ctf-invalid/yactfr-ctf1": (29, 29),
    "ctf-invalid/yactfr-ctf2": (33, 33),
    "ctf-invalid/yactfr-metadata-ctf1": (274, 293),
    "ctf-invalid/yactfr-metadata-ctf2": (220, 220),
}
# Babeltrace prints some events of these before earlier ones.
MISORDERED = {"stream-lttng-modules-2.0-pre5", "stream-lttng-modules-trace"}
# It misses the loss across which an 8-bit counter wraps.
WRAPPED = {"pkt-seq-num"}
# It refuses these. The counts are those of Babeltrace 1.5, which also finds Zephyr's damage.
REFUSED = {
    "ctfwriter-dynscope": (0, 100003),
    "dpdk-service-cores": (0, 66464),
    "funky-trace": (0, 100002),
    "zephyr-1": (3, 130),
}


@pytest.fixture(scope="module")
def corpus() -> Path:
    return unpack_shared("corpus")


def without_differences(lines):
    return sorted(re.sub(r" \(\+[\d.]+\)", "", line, count=1) for line in lines)


def assert_same_text(trace, ours, theirs):
    assert ours.status == 0, ours.err
    if trace.name in MISORDERED:
        assert without_differences(ours.lines) == without_differences(theirs.lines)
        assert [line[:20] for line in ours.lines] == sorted(line[:20] for line in theirs.lines)
    else:
        assert ours.lines == theirs.lines, trace
    found = warnings(ours)
    assert (found[:-1] if trace.name in WRAPPED else found) == warnings(theirs), trace


def real_traces(corpus):
    public = [path for path in corpus.glob("public/ctf/*") if f"ctf/{path.name}" not in SUITES]
    return [*public, *corpus.glob("recorded/lttng-*"), corpus / "recorded/three-recorders/lttng"]


def test_real_traces(corpus, babeltrace2):
    for trace in [*real_traces(corpus), unpack_shared("bench") / "lttng-kernel"]:
        ours = tracelathe.run("report", trace)
        if trace.name in REFUSED:
            assert (ours.status, len(ours.lines)) == REFUSED[trace.name]
        else:
            assert_same_text(trace, ours, babeltrace2(trace))


@pytest.mark.parametrize("suite", SUITES)
def test_conformance(corpus, babeltrace2, suite):
    """Run it with -s for the counts."""
    is_valid, cases = suite.startswith("ctf/"), sorted((corpus / "public" / suite).iterdir())
    our_passes = their_passes = 0
    for case in cases:
        ours, theirs = tracelathe.run("report", case), babeltrace2.run(case)
        assert ours.status in (0, 1, 3), case
        our_passes += (ours.status == 0) == is_valid
        their_passes += (theirs.status == 0) == is_valid
        if is_valid and theirs.status == 0:
            assert_same_text(case, ours, theirs)
    print(f"\n{suite}: {len(cases)} cases, tracelathe {our_passes}, Babeltrace {their_passes}")
    assert (our_passes, len(cases)) == SUITES[suite]
    assert our_passes >= their_passes


@pytest.mark.parametrize("to", ["ctf", "ctf2"])
@pytest.mark.parametrize("suite", ["real", *SUITES])
def test_babeltrace_reads_every_conversion(corpus, babeltrace2, tmp_path, suite, to):
    """The tests above tie our text of the originals to Babeltrace's, where it reads them."""
    cases = real_traces(corpus) if suite == "real" else (corpus / "public" / suite).iterdir()
    for case in cases:
        original = tracelathe.run("report", "--clock-cycles", "--no-delta", case)
        if original.status and not original.out:
            continue
        out = tmp_path / case.name
        assert tracelathe.run("convert", case, "--to", to, "-o", out).status == original.status
        converted = babeltrace2("--clock-cycles", "--no-delta", out)
        assert_same_values(original.lines, converted.lines)


@pytest.mark.parametrize("ctf2", [False, True])
@pytest.mark.parametrize("seed", range(20))
def test_the_synthetic_writer_agrees_with_babeltrace(tmp_path, babeltrace2, seed, ctf2):
    expected = write_random_trace(tmp_path, seed, ctf2)
    assert babeltrace2(tmp_path).lines == expected


def test_inferred_threads_are_those_of_the_contexts(corpus, tmp_path):
    """Hides the contexts of a trace that has them, by renaming them in its metadata."""
    source = corpus / "recorded/lttng-kernel-small/kernel"
    for path in source.glob("*_*"):
        (tmp_path / path.name).symlink_to(path)
    text = tracelathe("babeltrace", "-o", "ctf-metadata", source).out
    for name in ("pid", "tid", "procname"):
        text = text.replace(f" _{name}", f" _hidden_{name}", 1)
    (tmp_path / "metadata").write_text(text)
    for option in ("--tid=174", "--pid=165", "--comm=rcu_preempt"):
        known, inferred = (
            tracelathe("report", "--names=none", "--begin=30%", option, trace).lines
            for trace in (source, tmp_path)
        )
        assert known
        assert inferred == known


@pytest.mark.parametrize("name", ["lttng-ust", "lttng-kernel-types", "lttng-snapshot"])
def test_damaged_copies_never_crash_or_hang(corpus, name):
    damage = Program((str(SHARED / "tools/damage"),))
    result = damage.run(corpus / "recorded" / name, 1, 60, "--", TRACELATHE, "report", "{}")
    assert result.status == 0, result.out + result.err
