"""`info`: what is in a trace."""

from collections import Counter

import pytest

from tests.support import options
from tests.support.demo import NOTE, TICK, info, ticks
from tests.support.fixtures import recording, trace_cmd_text
from tests.support.options import Id
from tests.support.programs import tracelathe
from tests.support.synthetic import SECOND, Trace
from tests.support.text import entries


@pytest.fixture
def sample(dat):
    trace = ticks([5 * SECOND, 6 * SECOND], clock="mono_raw")
    trace.options += [options.offset(3), options.text(Id.UNAME, "Linux box 6.1.0 riscv64")]
    trace.cpu(2).lose(7 * SECOND, 4321)
    trace.cpu(2).add(7 * SECOND, NOTE())
    trace.instance("side").cpu(1).add(4 * SECOND, TICK())
    return trace.write(dat)


def test_json(sample):
    facts = info(sample)
    assert "dat" in facts["format"]
    assert (facts["events"], facts["lost_events"]) == (4, 4321)
    assert (facts["first_ns"], facts["last_ns"]) == (4 * SECOND + 3, 7 * SECOND + 3)
    assert facts["event_counts"] == {"demo:tick": 3, "demo:note": 1}


def test_text(sample):
    text = tracelathe("info", sample).out.replace(",", "")
    facts = ["mono_raw", "riscv64", "side", "demo:tick", "demo:note", "4321", "4.000000"]
    assert [fact for fact in facts if fact not in text] == []


@pytest.mark.parametrize("command", ["-t v6.dat", "-t tsc2nsec.dat", "-t guest.dat"])
def test_recording_agrees_with_trace_cmds_report(command):
    printed = entries(trace_cmd_text(command))
    facts = info(recording(command.split()[-1].removesuffix(".dat")))
    counts = {name.partition(":")[2]: count for name, count in facts["event_counts"].items()}
    assert counts == Counter(entry.name for entry in printed)
    assert (facts["first_ns"], facts["last_ns"]) == (printed[0].ns, printed[-1].ns)


def test_folded_calls_count_as_two_events():
    unfolded = entries(trace_cmd_text("-R graph-depth.dat"))
    assert info(recording("graph-depth"))["events"] == len(unfolded)


@pytest.mark.parametrize("also_on_a_page", [False, True])
def test_loss_in_the_buffer_statistics_counts_once(dat, also_on_a_page):
    trace = Trace(options=[options.cpu_stat(0, overrun=70)])
    if also_on_a_page:
        trace.cpu(0).lose(SECOND, 70)
    trace.cpu(0).add(SECOND, TICK())
    assert info(trace.write(dat))["lost_events"] == 70


def test_no_events():
    facts = info(recording("empty"))
    assert (facts["events"], facts["event_counts"], facts["lost_events"]) == (0, {}, 0)


def test_json_survives_any_name(dat):
    trace = Trace(options=[options.Option(Id.UNAME, b'quote " slash \\ tab \t byte \xff\0')])
    trace.instance('a"b').cpu(0).add(SECOND, TICK())
    raw = tracelathe("info", "--format", "json", trace.write(dat)).out
    assert "\udcff" not in raw, "JSON must be UTF-8"
    assert info(dat)["events"] == 1


def test_strict(sample):
    assert tracelathe.run("info", "--strict", sample).status == 4
