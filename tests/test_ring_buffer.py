"""The records inside a page: lengths, time records, padding and lost events."""

import pytest

from tests.support.abi import ALL_ABIS
from tests.support.demo import NOTE, TICK, numbers, report, ticks
from tests.support.programs import tracelathe
from tests.support.synthetic import SECOND, Trace

pytestmark = pytest.mark.parametrize("abi", ALL_ABIS, ids=str)


def test_payloads_of_every_length(dat, abi):
    trace, lengths = Trace(abi=abi), [*range(130), 4000]
    for n in lengths:
        trace.cpu(0).add(SECOND, NOTE(n=n, text="y" * n + "."))
    printed = report(trace.write(dat))
    assert [entry.body for entry in printed] == [f"n={n} {'y' * n}." for n in lengths]


def test_short_event_in_the_long_form(dat, abi):
    trace = Trace(abi=abi)
    for n in range(3):
        trace.cpu(0).add_payload(SECOND, trace.payload(TICK(n=n)), long_form=True)
    assert numbers(report(trace.write(dat))) == [0, 1, 2]


def test_time_extend(dat, abi):
    times = [1, 2**27, 2**28, 2**28 + 2**32 + 5, 2**58]
    assert [entry.ns for entry in report(ticks(times, abi=abi).write(dat))] == times


@pytest.mark.parametrize("epoch", [0, 3 << 59], ids=["small", "top bits kept"])
def test_absolute_time(dat, abi, epoch):
    trace = ticks([epoch + SECOND], abi=abi)
    trace.cpu(0).absolute_time(epoch + 500 * SECOND)
    trace.cpu(0).add(epoch + 500 * SECOND + 7, TICK())
    assert report(trace.write(dat))[1].ns == epoch + 500 * SECOND + 7


@pytest.mark.parametrize("now", [1000 * SECOND, 1_800_000_000 * SECOND], ids=["mono", "tai"])
def test_clock_that_is_set_back_is_no_damage(dat, abi, now):
    trace, then = ticks([now], abi=abi), now - 100 * SECOND
    trace.cpu(0).set_clock_back(then)
    trace.cpu(0).add(then + 7, TICK())
    trace.cpu(0).new_page(then + 9)
    trace.cpu(0).add(then + 9, TICK())
    assert [entry.ns for entry in report(trace.write(dat))] == [now, then + 7, then + 9]


def test_discarded_event_still_advances_time(dat, abi):
    trace = ticks([SECOND], abi=abi)
    trace.cpu(0).discard(SECOND + 100, size=24)
    trace.cpu(0).add(SECOND + 130, TICK())
    assert [entry.ns for entry in report(trace.write(dat))] == [SECOND, SECOND + 130]


def test_padding_ends_the_page_and_an_empty_page_is_legal(dat, abi):
    trace = ticks([SECOND], abi=abi)
    trace.cpu(0).pad_to_end()
    trace.cpu(0).new_page(2 * SECOND)
    trace.cpu(0).new_page(3 * SECOND)
    trace.cpu(0).add(3 * SECOND, TICK(n=1))
    assert numbers(report(trace.write(dat))) == [0, 1]


@pytest.mark.parametrize(
    ("count", "notice"), [(42, "CPU:0 [42 EVENTS DROPPED]"), (None, "CPU:0 [EVENTS DROPPED]")]
)
@pytest.mark.parametrize("page_start", ["event", "time record", "nothing"])
def test_loss_is_told_before_the_next_event(dat, abi, count, notice, page_start):
    trace = ticks([SECOND], abi=abi)
    trace.cpu(0).lose(3 * SECOND - 50, count)
    if page_start == "time record":
        trace.cpu(0).absolute_time(3 * SECOND)
    elif page_start == "nothing":
        trace.cpu(0).new_page(3 * SECOND)
    trace.cpu(0).add(3 * SECOND, TICK(n=1))
    _, before, told, after = tracelathe("report", trace.write(dat)).lines
    assert (before[-3:], told, after[-3:]) == ("n=0", notice, "n=1")


def test_loss_count_is_a_whole_long(dat, abi):
    trace, count = Trace(abi=abi), 2 ** (8 * abi.long_size - 2) + 1
    trace.cpu(0).lose(SECOND, count)
    trace.cpu(0).add(SECOND, TICK())
    assert f"CPU:0 [{count} EVENTS DROPPED]" in tracelathe("report", trace.write(dat)).lines
