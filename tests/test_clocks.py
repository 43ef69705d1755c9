"""Trace clocks, and the corrections that a file's options ask for."""

import random
from bisect import bisect_right

import pytest

from tests.support import options
from tests.support.abi import BIG_64, LITTLE_64
from tests.support.demo import TICK, report, stepping_back, ticks
from tests.support.options import Id, Sample
from tests.support.programs import tracelathe
from tests.support.synthetic import SECOND, Trace
from tests.support.text import entries

each_order = pytest.mark.parametrize("abi", [LITTLE_64, BIG_64], ids=str)


def times_of(trace, dat, *flags):
    return [entry.ns for entry in report(*flags, trace.write(dat))]


@pytest.mark.parametrize("version", [6, 7])
@pytest.mark.parametrize(
    ("clock", "text"),
    [
        *[
            (clock, "12.345678901")
            for clock in ("local", "global", "perf", "mono", "mono_raw", "boot", "tai")
        ],
        *[(clock, "12345678901") for clock in ("counter", "x86-tsc", "ppc-tb")],
        ("uptime", "123456789.010000000"),
    ],
)
def test_unit_of_each_clock(dat, version, clock, text):
    trace = ticks([12_345_678_901], version=version, clock=clock)
    assert report(trace.write(dat))[0].time == text


def test_microseconds_are_rounded(dat):
    trace = ticks([1_000_000_499, 1_000_000_500, 1_999_999_500])
    printed = entries(tracelathe("report", trace.write(dat)).out)
    assert [entry.time for entry in printed] == ["1.000000", "1.000001", "2.000000"]


def test_every_date_and_offset_is_added(dat):
    corrections = [options.date(3), options.offset(-20), options.text(Id.OFFSET, "0x100")]
    trace = ticks([SECOND], options=[*corrections, options.date(1_700_000_000_000_000)])
    assert times_of(trace, dat) == [1_700_000_001 * SECOND + 3000 - 20 + 256]


def test_nodate(dat):
    assert times_of(ticks([SECOND], options=[options.date(5)]), dat, "--nodate") == [SECOND]


@each_order
@pytest.mark.parametrize(("mult", "shift"), [(3, 1), (715_827_883, 31), (0xFFFF_FFFF, 40)])
def test_tsc2nsec_needs_128_bits_and_ignores_its_offset(dat, abi, mult, shift):
    cycles = [1000, 2**40 + 1, 2**58 + 12345]
    conversion = options.tsc2nsec(abi, mult, shift, unused_offset=999)
    trace = ticks(cycles, abi=abi, clock="x86-tsc", options=[conversion])
    assert times_of(trace, dat) == [count * mult >> shift for count in cycles]


def shifted(time, samples, interpolate):
    """The correction as trace-cmd.dat.v7(5) and trace-cmd define it, in exact arithmetic."""
    if len(samples) == 1:
        return time + samples[0].offset
    index = bisect_right([sample.time for sample in samples], time) - 1
    a, b = samples[min(max(index, 0), len(samples) - 2) :][:2]
    correction = a.offset
    if interpolate:
        span = b.time - a.time
        drift = (time - a.time) * (b.offset - a.offset) + span // 2
        correction += abs(drift) // span * (-1 if drift < 0 else 1)
    return (time * a.scaling >> a.fraction) + correction


@each_order
@pytest.mark.parametrize("interpolate", [True, False])
@pytest.mark.parametrize("seed", range(6))
def test_time_shift_of_each_cpu(dat, abi, interpolate, seed):
    rng, trace, expected = random.Random(seed), Trace(abi=abi), {}
    scaling, fraction = rng.choice([(1, 0), (3, 1), (2**48 + 12345, 48)])
    table = [
        [
            Sample(time * SECOND, rng.randrange(-SECOND, SECOND), scaling, fraction)
            for time in sorted(rng.sample(range(1000, 2000, 100), count))
        ]
        for count in (5, 1, 2)
    ]
    for cpu in range(4):
        times = sorted(rng.randrange(900 * SECOND, 2100 * SECOND) for _ in range(200))
        for time in times:
            trace.cpu(cpu).add(time, TICK())
        in_table = cpu < len(table)
        expected[cpu] = [shifted(t, table[cpu], interpolate) if in_table else t for t in times]
    shuffled = [rng.sample(samples, len(samples)) for samples in table]
    trace.options.append(options.time_shift(abi, 1, shuffled, interpolate=interpolate))
    printed = report(trace.write(dat))
    assert {cpu: [e.ns for e in printed if e.cpu == cpu] for cpu in range(4)} == expected


def test_time_shift_without_fraction_bits(dat):
    samples = [Sample(0, 10, scaling=2), Sample(9 * SECOND, 10, scaling=2)]
    shift = options.time_shift(LITTLE_64, 1, [samples], with_fractions=False)
    assert times_of(ticks([SECOND], options=[shift]), dat) == [2 * SECOND + 10]


@pytest.fixture
def corrected_thrice():
    corrections = [
        options.offset(7),
        options.tsc2nsec(LITTLE_64, 3, 1),
        options.time_shift(LITTLE_64, 1, [[Sample(0, 1000)]]),
    ]
    return ticks([SECOND], clock="x86-tsc", options=corrections)


def test_order_is_shift_then_scale_then_offset(dat, corrected_thrice):
    assert times_of(corrected_thrice, dat) == [(SECOND + 1000) * 3 // 2 + 7]


def test_raw_ts_undoes_all(dat, corrected_thrice):
    assert report("--raw-ts", corrected_thrice.write(dat))[0].time == str(SECOND)


def test_ts2secs_prints_seconds(dat):
    trace = ticks([5_000_000_000], clock="x86-tsc")
    assert report("--ts2secs", 2_000_000_000, trace.write(dat))[0].time == "2.500000000"


@pytest.mark.parametrize("offset", [1500, -1500])
def test_ts_offset_of_a_single_file(dat, offset):
    assert report("-i", ticks([SECOND]).write(dat), "--ts-offset", offset)[0].ns == SECOND + offset


def test_ts_offset_is_added_after_ts2secs(dat):
    """So trace-cmd 3.3.1 does it, although its manual says otherwise."""
    ticks([4000], clock="x86-tsc").write(dat)
    assert report("-i", dat, "--ts2secs", 1000, "--ts-offset", 1000)[0].ns == 4 * SECOND + 1000


def test_ts_check_tells_of_time_going_back(dat):
    def said(trace):
        result = tracelathe("report", "--ts-check", trace.write(dat))
        return (result.out + result.err).lower()

    assert "backward" in said(stepping_back())
    assert "backward" not in said(ticks([SECOND, 2 * SECOND]))


def test_ts_diff_counts_as_the_clock_does(dat):
    ticks([1000, 63_681], clock="x86-tsc").write(dat)
    assert "(+62681)" in tracelathe("report", "--ts-diff", dat).lines[-1]
