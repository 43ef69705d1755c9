"""--begin and --end: a window holds exactly that slice of the whole report."""

import random

import pytest

from tests.support import options
from tests.support.abi import LITTLE_64
from tests.support.demo import busy, numbers, report, seconds, ticks
from tests.support.fixtures import recording
from tests.support.options import Sample
from tests.support.programs import tracelathe
from tests.support.synthetic import SECOND

DRIFT = [[Sample(0, cpu * SECOND), Sample(99 * SECOND, 7 * SECOND)] for cpu in range(3)]
VARIANTS = {
    "v6": {"version": 6},
    "v7": {},
    "compressed": {"compression": "zlib", "pages_per_chunk": 3},
    "large pages": {"page_size": 65536},
    "date": {"options": [options.date(10**15)]},
    "cycles": {"clock": "x86-tsc", "options": [options.tsc2nsec(LITTLE_64, 5, 3)]},
    "guest": {"options": [options.time_shift(LITTLE_64, 1, DRIFT)]},
}


def assert_windows_are_slices(path, count):
    whole, rng = report(path), random.Random(4)
    for _ in range(count):
        begin, end = sorted(rng.choice(whole).ns + rng.choice([-1, 0, 0, 1]) for _ in range(2))
        window = report(path, "--begin", seconds(begin), "--end", seconds(end))
        assert window == [entry for entry in whole if begin <= entry.ns <= end]


@pytest.mark.parametrize("variant", VARIANTS)
def test_random_windows(dat, variant):
    trace, _ = busy(4000, **VARIANTS[variant])
    assert_windows_are_slices(trace.write(dat), 12)


@pytest.mark.parametrize("name", ["v7-zstd", "instances-v6", "event-stacks"])
def test_random_windows_of_recordings(name):
    assert_windows_are_slices(recording(name), 6)


def test_equal_times_that_span_pages(dat):
    ticks([SECOND] * 300 + [2 * SECOND] * 2000 + [3 * SECOND] * 300).write(dat)
    assert numbers(report(dat, "--begin", 2, "--end", 2)) == list(range(300, 2300))


@pytest.mark.parametrize(
    ("flags", "first", "last"),
    [
        ("--begin 107", 7, 10),
        ("--end 101.999999999", 0, 1),
        ("--begin 102.000000001", 3, 10),
        ("--begin +2s --end +4000ms", 2, 4),
        ("--begin +1000001us", 2, 10),
        ("--begin -2s", 8, 10),
        ("--end -1ns", 0, 9),
        ("--begin 40% --end 65%", 4, 6),
        ("--begin 0% --end 100%", 0, 10),
    ],
)
def test_ways_to_give_a_time(dat, flags, first, last):
    ticks([(100 + n) * SECOND for n in range(11)]).write(dat)
    assert numbers(report(dat, *flags.split())) == list(range(first, last + 1))


@pytest.mark.parametrize(
    "moment", ["2023-11-14 22:13:22", "2023-11-14T22:13:22", "1700000001.000000001"]
)
def test_time_of_day(dat, moment):
    ticks([SECOND, 2 * SECOND], options=[options.date(1_700_000_000 * 10**6)]).write(dat)
    assert numbers(report(dat, "--begin", moment)) == [1]


@pytest.mark.parametrize(("command", "statuses"), [("report", [0]), ("info", [1, 2])])
def test_window_outside_the_trace_gives_its_span(dat, command, statuses):
    result = tracelathe.run(command, ticks([25 * SECOND, 37 * SECOND]).write(dat), "--begin", 500)
    assert result.status in statuses
    assert "tick" not in result.out
    assert "25.0" in result.err
    assert "37.0" in result.err
