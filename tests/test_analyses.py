"""What all analyses share: tables, distributions, losses and silences. `latency` stands for all."""

import csv
import io
import random
import re
import shlex

import pytest

from tests.support.demo import TICK, seconds
from tests.support.perf_data import Recording
from tests.support.programs import ROOT, tracelathe
from tests.support.scheduling import Schedule, at, columns, tables


def waits(durations, names=None):
    """Each (thread, microseconds) is one wait on CPU 0."""
    schedule, now = Schedule(names), 0
    for tid, duration in durations:
        schedule.wakeup(now, 0, tid)
        schedule.switch(now + duration, 0, tid)
        schedule.switch(now + duration + 1, 0, 0)
        now += duration + 2
    return schedule.trace


@pytest.mark.parametrize(("count", "error"), [(1, 0), (4096, 0), (9000, 0.004)])
def test_percentiles_histogram_and_worst_cases(dat, count, error):
    rng = random.Random(count)
    durations = [int(rng.lognormvariate(5, 1.3)) for _ in range(count)]
    found = tables("latency", waits((7, each) for each in durations).write(dat))
    ordered = sorted(1000 * each for each in durations)
    [row] = found["tasks"]
    assert (row["count"], row["total_ns"], row["max_ns"]) == (count, sum(ordered), ordered[-1])
    assert row["mean_ns"] == sum(ordered) // count
    for percent in (50, 90, 99):
        exact = ordered[-(-count * percent // 100) - 1]
        assert abs(row[f"p{percent}_ns"] - exact) <= error * exact
    assert sum(bar["count"] for bar in found["histogram"]) == count
    for bar in found["histogram"]:
        assert bar["count"] == sum(bar["from_ns"] <= each < bar["below_ns"] for each in ordered)
    assert [case["latency_ns"] for case in found["worst"]] == ordered[::-1][:100]


def test_sort_top_and_table(dat):
    waits([(1, 5), (2, 900), (1, 6), (3, 70), (1, 7), (3, 8)]).write(dat)

    def tids(*flags):
        found = tables("latency", dat, "--table", "tasks", *flags)
        assert list(found) == ["tasks"]
        return [row["tid"] for row in found["tasks"]]

    assert tids() == [2, 3, 1]
    assert tids("--sort", "count") == [1, 3, 2]
    assert tids("--sort", "comm") == [1, 2, 3]
    assert tids("--sort", "total", "--top", 2) == [2, 3]
    for flags, advice in ((("--sort", "cuont"), "count"), (("--table", "x"), "preempted")):
        refused = tracelathe.run("latency", dat, *flags)
        assert refused.status == 2
        assert advice in refused.err


def test_text_has_readable_units(dat):
    waits([(1, 12), (2, 1234), (3, 2_500_000)]).write(dat)
    lines = tracelathe("latency", dat, "--table", "worst").lines
    assert re.findall(r"[\d.]+ [um]?s\b", "\n".join(lines)) == ["2.50 s", "1.23 ms", "12.0 us"]


def test_names_stay_text(dat):
    names = {1: "=1+1", 2: 'a,"b"', 3: " @x", 4: "two\nlines\x1b[2J"}
    waits([(1, 4), (2, 3), (3, 2), (4, 1)], names).write(dat)
    rows = csv.DictReader(io.StringIO(tracelathe("latency", dat, "--format", "csv").out))
    assert [row["comm"] for row in rows] == ["'=1+1", names[2], "' @x", names[4]]
    assert [row["comm"] for row in tables("latency", dat)["tasks"]] == list(names.values())
    assert "two lines\\x1b[2J" in tracelathe("latency", dat).out


def lossy():
    """CPU 1 loses 9 events between 100 and 500, and says so only after thread 2 has run."""
    schedule = Schedule()
    schedule.add(100, 1, TICK(n=0))
    for tid, woken in ((1, 10), (2, 200), (3, 480), (4, 600)):
        schedule.wakeup(woken, 0, tid)
        schedule.switch(woken + 50, 0, tid)
    schedule.trace.cpu(1).lose(at(500), 9)
    schedule.add(500, 1, TICK(n=1))
    return schedule.trace


def test_nothing_is_paired_across_a_loss(dat):
    found = tables("latency", lossy().write(dat))
    assert columns(found["tasks"], "tid") == [(1,), (4,)]
    assert columns(found["quality"], "lost_events", "unvouched_ns") == [(9, 400_000)]
    assert "9 events were lost; 400 us cannot be vouched for" in tracelathe("latency", dat).out
    assert "9 events were lost" in tracelathe("latency", dat, "--format", "csv").err
    assert tracelathe.run("latency", dat, "--strict").status == 4


def test_a_loss_that_is_marked_after_the_window_counts(dat):
    found = tables("latency", lossy().write(dat), "--end", seconds(at(300)))
    assert columns(found["tasks"], "tid") == [(1,)]
    assert columns(found["quality"], "lost_events", "unvouched_ns") == [(9, 200_000)]


def test_a_silence_is_where_no_event_of_any_kind_was_logged(dat):
    schedule = Schedule()
    schedule.wakeup(0, 0, 1)
    for time in (40_000, 80_000, 120_000):
        schedule.add(time, 1, TICK(n=0))
    schedule.switch(200_000, 0, 1)
    schedule.trace.write(dat)
    for command in ("latency", "summary", "tasks", "why"):
        assert tables(command, dat)["quality"][0]["silent_ns"] == 80_000_000
    assert tables("why", dat)["delay"][0]["silent_ns"] == 80_000_000
    for flag, expected in (("--begin", 30_000_000), ("--end", 50_000_000)):
        found = tables("tasks", dat, flag, seconds(at(170_000)))
        assert found["quality"][0]["unvouched_ns"] == expected


def test_silences_in_perf_data_whose_records_are_out_of_order(tmp_path):
    recording = Recording()
    times = [at(1000 * milliseconds) for milliseconds in (0, 60, 200, 30, 100, 249)]
    path = recording.write(tmp_path / "perf.data", b"".join(map(recording.sample, times)))
    quality = tables("summary", path)["quality"]
    assert columns(quality, "first_ns", "last_ns", "silent_ns") == [(at(0), times[-1], 10**8)]


def test_unrelated_clocks_are_not_paired(dat):
    schedule = Schedule()
    schedule.wakeup(0, 0, 1)
    schedule.trace.top = schedule.trace.instance("other", clock="boot")
    schedule.switch(10, 0, 1)
    assert tables("latency", schedule.trace.write(dat))["tasks"] == []


@pytest.mark.parametrize("command", ["latency", "why", "tasks"])
def test_missing_events_give_the_command_that_records_them(dat, command):
    schedule = Schedule()
    schedule.add(0, 0, TICK(n=0))
    refused = tracelathe.run(command, schedule.trace.write(dat))
    assert refused.status == 1
    assert "tracelathe record --preset latency, or -e sched_switch" in refused.err


def guide():
    """Each "$ tracelathe" command in the docs, with the lines shown after it."""
    for page in ("README.md", "docs/guide.md"):
        for block in re.findall(r"```console\n(.*?)```", (ROOT / page).read_text(), re.DOTALL):
            for step in block.split("$ tracelathe ")[1:]:
                command, *shown = step.splitlines()
                yield pytest.param(command, shown, id=command)


@pytest.mark.parametrize(("command", "shown"), list(guide()))
def test_the_guide(tmp_path, command, shown):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    printed = iter(tracelathe(*shlex.split(command), cwd=tmp_path).lines)
    for line in shown:
        assert line == "..." or line in printed
