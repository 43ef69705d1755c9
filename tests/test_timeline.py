"""Traces of different formats and clocks on one timeline."""

import random
import re
import tarfile
from bisect import bisect_left
from collections import defaultdict

import pytest

from tests.support import options
from tests.support.compression import unpack_archive
from tests.support.corpus import needs_shared
from tests.support.ctf_fixtures import session
from tests.support.ctf_packets import Packet, write_trace
from tests.support.demo import info
from tests.support.kernel_events import SCHED_SWITCH
from tests.support.options import Id
from tests.support.perf_data import SAMPLE_ID_ALL, USE_CLOCKID, USUAL, Attr, Bit, Feature, Recording
from tests.support.programs import ROOT, tracelathe, unpack_shared
from tests.support.synthetic import SECOND, Trace

REALTIME, MONOTONIC, BOOTTIME = 0, 1, 7
BOOTED = 1_700_000_000 * SECOND
SWITCH = re.compile(
    r"\s*(\S+): .*\[(\d+)\] \S+ +(\d+)\.(\d{9}): sched_switch: .*(?:==> .*:|next_tid = )(\d+)"
)


def schedule(seed=1, count=400, start=50 * SECOND):
    """The time, CPU and two tasks of each switch."""
    chance, running = random.Random(seed), [1, 2]
    for n in range(count):
        cpu = n % 2
        previous, running[cpu] = running[cpu], chance.randrange(100, 200)
        yield start + n * 3_000_000 + chance.randrange(1_000_000), cpu, previous, running[cpu]


@pytest.fixture
def write_dat(tmp_path):
    def write(switches, clock="mono", machine="host 6.1.0-test x86_64", extra=(), name="trace.dat"):
        trace = Trace(clock=clock, options=[options.text(Id.UNAME, f"Linux {machine}"), *extra])
        for time, cpu, previous, following in switches:
            trace.cpu(cpu).add(time, SCHED_SWITCH(prev_pid=previous, next_pid=following), previous)
        return trace.write(tmp_path / name)

    return write


@pytest.fixture
def write_perf(tmp_path):
    def write(switches, clock=MONOTONIC, ahead=0, booted=None, arch="x86_64"):
        flags = (SAMPLE_ID_ALL,) if clock is None else (SAMPLE_ID_ALL, USE_CLOCKID)
        attr = Attr(
            "sched:sched_switch",
            USUAL | Bit.RAW,
            300,
            flags=flags,
            clock=clock or 0,
            format=SCHED_SWITCH,
        )
        r, data = Recording([attr], arch=arch), b""
        if booted is not None:
            r.features[Feature.CLOCK_DATA] = r.halves(1, clock) + r.words(booted + SECOND, SECOND)
        for time, cpu, previous, following in switches:
            payload = SCHED_SWITCH.pack({"prev_pid": previous, "next_pid": following}, r.abi)
            data += r.sample(time + ahead, cpu=cpu, pid=previous, raw=r.raw(payload))
        return r.write(tmp_path / "perf.data", data)

    return write


def switches_by_source(*args):
    """For each trace, the times of the switches to each task on each CPU."""
    found, times = defaultdict(lambda: defaultdict(list)), []
    for line in tracelathe("report", "-t", "--event", "sched_switch", *args).lines:
        if match := SWITCH.match(line):
            times.append(int(match[3] + match[4]))
            found[match[1]][match[2], match[5]].append(times[-1])
    assert times == sorted(times)
    return found


def distances(ours, theirs):
    """From each of our switches to the nearest like it of theirs, in rising order."""
    found = []
    for key, times in ours.items():
        for time in times:
            at = bisect_left(theirs[key], time)
            near = theirs[key][max(at - 1, 0) : at + 1]
            found.append(min((abs(time - other) for other in near), default=SECOND))
    assert found
    return sorted(found)


def assert_coincide(*args):
    found = switches_by_source(*args)
    assert found["perf.data"] == found["trace.dat"]
    assert sum(map(len, found["trace.dat"].values())) == len(list(schedule()))


def placement(*args):
    return info(*args)["traces"][1]["timeline"]


def refusal(*args):
    result = tracelathe.run("report", *args)
    assert (result.status, result.out) == (1, "")
    assert "--ts-offset" in result.err
    assert "--sync-clocks" in result.err
    return result.err


@pytest.mark.parametrize(
    ("name", "number"), [("mono", MONOTONIC), ("boot", BOOTTIME), ("perf", None), ("global", None)]
)
def test_same_clock(write_dat, write_perf, name, number):
    paths = write_dat(schedule(), name), write_perf(schedule(), number)
    assert_coincide(*paths)
    assert placement(*paths) == {"match": "clock", "with": str(paths[0]), "shift_ns": 0}


@pytest.mark.parametrize("order", [1, -1])
def test_time_of_day_relates_machines(write_dat, write_perf, order):
    dat = write_dat(schedule(), "local", "other 6.6 x86_64", [options.date(BOOTED // 1000)])
    perf = write_perf(schedule(), ahead=7 * SECOND, booted=BOOTED - 7 * SECOND)
    paths = (dat, perf)[::order]
    assert_coincide(*paths)
    assert placement(*paths)["shift_ns"] == order * (BOOTED - 7 * SECOND)
    assert "the time of day" in tracelathe("info", *paths).out


def test_the_date_tells_two_boots_apart(write_dat, write_perf):
    dat = write_dat(schedule(), extra=[options.date(BOOTED // 1000)])
    perf = write_perf(schedule(), booted=BOOTED + 3600 * SECOND)
    assert placement(dat, perf)["shift_ns"] == BOOTED + 3600 * SECOND


def test_window_is_on_the_common_clock(write_dat, write_perf):
    paths = write_dat(schedule()), write_perf(schedule(), BOOTTIME, ahead=900 * SECOND)
    found = switches_by_source(*paths, "--sync-clocks", "--begin", "50.5", "--end", "51")
    expected = [time for time, *_ in schedule() if 50.5 * SECOND <= time <= 51 * SECOND]
    for source in ("trace.dat", "perf.data"):
        assert sorted(time for times in found[source].values() for time in times) == expected


def test_other_machine_is_refused(write_dat, write_perf):
    assert "different machines" in refusal(
        write_dat(schedule(), machine="other"), write_perf(schedule())
    )


def test_other_time_span_is_refused_unless_vouched_for(write_dat, write_perf):
    paths = write_dat(schedule()), write_perf(schedule(), ahead=100 * SECOND)
    assert "different boots" in refusal(*paths)
    assert placement(*paths, "--ts-offset", "0")["shift_ns"] == 0


def test_unrelated_clocks_and_both_remedies(write_dat, write_perf):
    paths = write_dat(schedule(), "local"), write_perf(schedule(), ahead=123_456_789)
    assert re.search("'local' of .*trace.dat .*'monotonic' of .*perf.data", refusal(*paths))
    assert_coincide(*paths, "--ts-offset", "-123456789")
    assert_coincide(*paths, "--sync-clocks")


def test_estimate_states_its_error(write_dat, write_perf):
    chance = random.Random(2)
    shaken = [(time + chance.randint(-20_000, 20_000), *rest) for time, *rest in schedule()]
    paths = write_dat(schedule(), "local"), write_perf(shaken[100:], ahead=5 * SECOND)
    found = placement(*paths, "--sync-clocks")
    assert abs(found["shift_ns"] + 5 * SECOND) < 4000
    assert 16_000 < found["error_ns"] < 24_000
    assert (
        f"within {found['error_ns'] / 1000:.1f} us"
        in tracelathe("info", *paths, "--sync-clocks").err
    )


def test_another_run_gives_no_estimate(write_dat, write_perf):
    slower = [(time * 2, *rest) for time, *rest in schedule()]
    for other in (schedule(seed=2), slower):
        assert "too few" in refusal(
            write_dat(schedule(), "local"), write_perf(other), "--sync-clocks"
        )


def test_default_clocks_are_one_on_arm64(write_dat, write_perf):
    dat = write_dat(schedule(), "local", "host 6.1.0-test aarch64")
    assert placement(dat, write_perf(schedule(), None, arch="aarch64"))["match"] == "clock"


@pytest.mark.parametrize("other", [{"clock": "local"}, {"machine": "other 6.1.0-test x86_64"}])
def test_only_report_merges_unrelated_trace_dat_files(write_dat, other):
    paths = write_dat(schedule(), **other), write_dat(schedule(start=80 * SECOND), name="2.dat")
    assert "as in trace-cmd" in tracelathe("report", *paths).err
    for command in ("info", "tasks"):
        refused = tracelathe.run(command, *paths)
        assert (refused.status, refused.out) == (1, "")
        assert "--ts-offset" in refused.err
    assert placement(*paths, "--ts-offset", "0")["shift_ns"] == 0
    assert placement(*paths, "--sync-clocks")["shift_ns"] == -30 * SECOND


def test_trace_dat_files_of_one_clock(write_dat):
    first = write_dat(schedule())
    later = write_dat(schedule(start=80 * SECOND), name="later.dat")
    assert placement(first, later)["shift_ns"] == 0
    dated = write_dat(schedule(), extra=[options.date(BOOTED // 1000)], name="dated.dat")
    assert placement(dated, first)["shift_ns"] == BOOTED


def test_text_is_placed_by_its_switches(write_dat, write_perf, tmp_path):
    text = tmp_path / "trace.txt"
    text.write_text(tracelathe("report", "-t", write_dat(schedule())).out)
    perf = write_perf(schedule(), ahead=SECOND)
    assert placement(perf, text)["shift_ns"] == SECOND
    found = switches_by_source(perf, text)
    assert found["trace.txt"] == found["perf.data"]
    assert info(perf, text)["last_ns"] == max(schedule())[0] + SECOND


def test_a_mix_that_became_ctf_still_counts_each_event_once(write_dat, write_perf, tmp_path):
    switches = list(schedule())
    mix = write_dat(switches[:300]), write_perf(switches[200:], ahead=9000)
    tracelathe("convert", *mix, "-o", tmp_path / "a.ctf")
    assert info(tmp_path / "a.ctf")["distinct_events"] == 400


def test_an_event_of_two_tracers_counts_once(write_dat, write_perf):
    switches = list(schedule())
    found = info(write_dat(switches[:300]), write_perf(switches[200:], ahead=9000))
    assert (found["events"], found["distinct_events"]) == (500, 400)


def test_recording_on_default_clocks():
    folder = unpack_archive(ROOT / "tests/fixtures/timeline/default-clocks.tar.zst")
    paths = folder / "trace.dat", folder / "perf.data"
    kernels_offset = int(re.findall(r"-?\d+", (folder / "kernel.txt").read_text())[-1])
    assert abs(kernels_offset) > 10_000_000
    assert abs(placement(*paths)["shift_ns"] + kernels_offset) < 20_000
    found = switches_by_source(*paths)
    apart = distances(found["perf.data"], found["trace.dat"])
    assert apart[len(apart) * 95 // 100] < 100_000


@pytest.mark.corpus
@needs_shared
@pytest.mark.parametrize("flags", [(), ("--sync-clocks",)])
@pytest.mark.parametrize("order", [1, -1])
def test_three_recorders(order, flags):
    folder = unpack_shared("corpus") / "recorded/three-recorders"
    paths = [folder / name for name in ("trace.dat", "perf.data", "lttng")[::order]]
    found = switches_by_source(*paths, *flags)
    for inner, outer in (
        ("perf.data", "trace.dat"),
        ("trace.dat", "kernel"),
        ("perf.data", "kernel"),
    ):
        apart = distances(found[inner], found[outer])
        assert apart[len(apart) * 95 // 100] < 100_000


def test_a_trace_without_events_does_not_set_the_clock(write_dat, tmp_path):
    idle = write_trace(tmp_path / "idle", [[Packet([], 0, begin=1, end=2)]])
    found = info(idle, write_dat(schedule()))
    assert (found["events"], found["last_ns"]) == (400, max(schedule())[0])


def test_a_trace_without_events_vouches_for_no_other(write_dat, tmp_path):
    write_trace(tmp_path / "session/idle", [[Packet([], 0, begin=1, end=2)]])
    write_trace(tmp_path / "session/used", [[Packet([1], 0)]])
    assert "nothing in the files relates them" in refusal(
        write_dat(schedule()), tmp_path / "session", "--clock-force-correlate"
    )


def test_user_space_stays_with_its_kernel_trace(write_dat):
    folder = session("lttng-rotation") / "archives"
    kernel, user = (min(folder.glob(f"*/{domain}")) for domain in ("kernel", "ust"))
    paths = write_dat(schedule()), "--ts-offset=0", kernel, user
    found = info("--sync-clocks", *paths)["traces"]
    assert (found[2]["timeline"]["match"], found[2]["timeline"]["with"]) == (
        "as-stored",
        str(kernel),
    )


def test_files_of_one_archive_are_separate_recordings(write_dat, tmp_path):
    with tarfile.open(path := tmp_path / "both.tar", "w") as archive:
        archive.add(write_dat(schedule()), "a.dat")
        archive.add(write_dat(schedule(start=50 * SECOND + 7000)), "b.dat")
    assert info(path)["distinct_events"] == 400
    assert placement("--sync-clocks", path)["shift_ns"] == -7000
    assert "keeps its times, like a.dat" in tracelathe("info", path).out
