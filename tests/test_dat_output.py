"""convert --to dat and dat6: trace-cmd and an independent parser find what the original holds."""

import random
import re

import pytest

from tests.support import options, perf_fixtures
from tests.support.abi import ALL_ABIS
from tests.support.demo import NOTE, TICK, busy, info, numbers, report, ticks
from tests.support.fixtures import recording
from tests.support.options import Id, Option, Sample
from tests.support.parse import read_container
from tests.support.programs import TRACELATHE, Program, trace_cmds, tracelathe
from tests.support.ringbuffer import read_page
from tests.support.synthetic import SECOND, Trace

PACKINGS = [(6, "none"), (7, "none"), (7, "zstd"), (7, "zlib")]
# Selects everything, but only by decoding the events and making new pages.
REPACKED = ("--begin", "0")
RECORDINGS = ["instances", "instances-v6", "lost", "guest", "tsc2nsec", "date", "empty", "v7-zstd"]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.dat"


def convert(source, out, version, compression, *args):
    flags = ("--file-version", version, "--compression", compression)
    return tracelathe("convert", "-i", source, "-o", out, *flags, *args)


def records(path):
    """Each CPU's times and payloads, as the tests' own parser reads them."""
    file = read_container(path)
    return {
        (buffer.name, cpu): found
        for buffer in file.buffers
        for cpu, pages in buffer.cpus.items()
        if (found := [record for page in pages for record in read_page(file.abi, page)])
    }


def random_trace(rng):
    version, compression = rng.choice(PACKINGS)
    trace = Trace(version, compression, rng.choice(ALL_ABIS), page_size=rng.choice([4096, 16384]))
    instances = [trace.top, *(trace.instance(name) for name in "ab"[: rng.randrange(3)])]
    time = SECOND
    for n in range(rng.randrange(1, 600)):
        time += rng.choice([0, 1, 900, 2**27 - 1, 2**27, 2**33])
        cpu = rng.choice(instances).cpu(rng.choice([0, 1, 5]))
        if rng.random() < 0.03:
            cpu.lose(time, rng.choice([None, 7]))
        cpu.add(time, NOTE(n=n, text="x" * rng.choice([0, 3, 95, 96, 99, 100, 3000])))
    return trace


@pytest.mark.parametrize("seed", range(24))
def test_round_trip_through_every_packing(dat, tmp_path, seed):
    rng = random.Random(seed)
    path = random_trace(rng).write(dat)
    expected, text = records(dat), tracelathe("report", "-t", dat).out
    for step, packing in enumerate(rng.sample(PACKINGS, len(PACKINGS))):
        source, path = path, tmp_path / f"{step}.dat"
        convert(source, path, *packing, *rng.choice([(), REPACKED]))
        file = read_container(path)
        assert (file.version, file.compression) == packing
        assert records(path) == expected
    assert tracelathe("report", "-t", path).out == text


@pytest.mark.parametrize("release", ["3.1.6", "3.3.1"])
@pytest.mark.parametrize("name", [*RECORDINGS, "latency-wakeup", "latency-wakeup-rt-v6"])
def test_trace_cmd_prints_the_same(out, name, release):
    trace_cmd = trace_cmds().get(release) or pytest.skip(f"needs trace-cmd {release}")
    expected = trace_cmd("report", "-t", "-i", recording(name)).out
    for packing in PACKINGS[: 3 if release == "3.1.6" else 4]:  # Debian's 3.1.6 has no zlib
        convert(recording(name), out, *packing)
        assert trace_cmd("report", "-t", "-i", out).out == expected, packing


@pytest.mark.parametrize("version", [6, 7])
@pytest.mark.parametrize("how", [(), ("--event", "tick")])
def test_options_and_stored_times_survive(dat, out, version, how):
    trace = ticks([SECOND, 2 * SECOND, 3 * SECOND], clock="x86-tsc")
    samples = [[Sample(0, 5), Sample(9 * SECOND, 9000)]]
    trace.options += [
        options.tsc2nsec(trace.abi, 3, 2),
        options.time_shift(trace.abi, 1, samples, interpolate=True),
        options.guest(trace.abi, "vm", 9, {0: 77}),
        options.date(10**12),
        options.cpu_stat(0, overrun=4),
        Option(200, b"from a later release"),
    ]
    convert(trace.write(dat), out, version, "none", *how)
    kept = read_container(out).options
    assert [option for option in trace.options if option not in kept] == []
    assert records(out) == records(dat)


def test_every_instance_has_its_clock_and_only_cpus_with_data(dat, out):
    trace = Trace(cpu_count=8, clock="mono")
    trace.instance("idle", clock="global")
    trace.instance("busy", clock="boot").cpu(5).add(SECOND, TICK(n=0))
    tracelathe("convert", trace.write(dat), "-o", out)
    found = [(b.name, b.clock, list(b.cpus)) for b in read_container(out).buffers]
    assert found == [("", "mono", []), ("idle", "global", []), ("busy", "boot", [5])]


def test_version_6_gets_one_page_size(dat, out):
    trace = ticks([SECOND])
    trace.instance("big", page_size=16384).cpu(0).add(2 * SECOND, NOTE(n=1, text="x" * 9000))
    convert(trace.write(dat), out, 6, "none")
    assert read_container(out).page_size == 16384
    assert records(out) == records(dat)


def test_time_options_are_stored(dat, out):
    trace = ticks([SECOND])
    trace.options.append(options.date(10**12))
    tracelathe("convert", trace.write(dat), "--nodate", "--ts-offset", -5, "-o", out)
    assert [entry.ns for entry in report(out)] == [SECOND - 5]
    assert Id.DATE not in [option.id for option in read_container(out).options]


def test_same_bytes_at_any_thread_count_and_through_a_pipe(dat, out):
    busy(12000, cpus=2)[0].write(dat)
    tracelathe("convert", dat, "-o", out, "--threads", 1)
    piped = tracelathe("convert", dat, "--to", "dat", "-o", "-", "--threads", 4).out
    assert piped.encode(errors="surrogateescape") == out.read_bytes()


def test_what_is_saved_of_a_cut_file_is_whole(dat, out):
    busy(3000, cpus=1, version=6)[0].write(dat)
    dat.write_bytes(dat.read_bytes()[:-50_000])
    assert tracelathe.run("convert", dat, "-o", out).status == 3
    saved = numbers(report(out))
    assert len(saved) > 2000
    assert saved == list(range(len(saved)))


@pytest.mark.parametrize("target", ["dat", "dat6"])
@pytest.mark.parametrize("filler", [0, 0xFF])
def test_a_ruined_page_is_reported_and_the_others_are_kept(dat, out, target, filler):
    raw = bytearray(busy(3000, cpus=1, version=6)[0].write(dat).read_bytes())
    raw[-3 * 4096 : -2 * 4096] = bytes([filler]) * 4096
    dat.write_bytes(raw)
    assert tracelathe.run("convert", dat, "--to", target, "-o", out).status == 3
    saved = tracelathe.run("report", out).lines
    assert len(saved) > 2000
    assert saved == tracelathe.run("report", dat).lines


@pytest.mark.parametrize("target", ["dat", "dat6"])
@pytest.mark.parametrize("name", ["sched.perf", "pipe-tracepoints.perf"])
def test_from_perf_as_trace_cmd_reads_it(out, old_trace_cmd, name, target):
    source = perf_fixtures.recording(name)
    tracelathe("convert", source, "--to", target, "-o", out)
    samples = perf_fixtures.script(tracelathe, "--ns", "-F", "cpu,time,event", "-i", source)
    expected = re.findall(r"\[(\d+)\] +([\d.]+): +\w+:(\w+):", samples)
    printed = old_trace_cmd("report", "-t", "-i", out).out
    assert len(expected) > 100
    assert sorted(re.findall(r"\[(\d+)\] +([\d.]+): (\w+):", printed)) == sorted(expected)
    assert "<...>" not in printed
    assert info(out)["events"] == len(expected)


def test_losses_that_stay_marked_get_no_notice(out):
    assert tracelathe("convert", recording("lost"), "-o", out).err == ""
    assert "EVENTS DROPPED" in tracelathe("report", out).out
    assert tracelathe.run("convert", recording("lost"), "-o", out, "--strict").status == 4


def test_says_what_it_cannot_hold(out):
    chains = tracelathe("convert", perf_fixtures.recording("tracepoints-callchain.perf"), "-o", out)
    assert "call chains" in chains.err
    refused = tracelathe.run("convert", perf_fixtures.recording("plain.perf"), "-o", out)
    assert (refused.status, "no tracepoint records" in refused.err) == (1, True)


def test_through_a_link_named_trace_cmd(tmp_path, dat):
    ticks([SECOND]).write(dat)
    (tmp_path / "trace-cmd").symlink_to(TRACELATHE)
    link = Program((str(tmp_path / "trace-cmd"),))
    link("convert", "--file-version", 6, "old", cwd=tmp_path)
    link("convert", "-i", "old", "-o", "new", cwd=tmp_path)
    old, new = read_container(tmp_path / "old"), read_container(tmp_path / "new")
    assert (old.version, new.version, new.compression) == (6, 7, "zstd")


@pytest.mark.parametrize(
    "flags",
    [
        ("--file-version", 5),
        ("--compression", "lz4"),
        ("--file-version", 6, "--compression", "zstd"),
        ("--to", "json", "--file-version", 7),
        (recording("v6"),),
    ],
)
def test_wrong_usage_writes_nothing(dat, out, flags):
    assert tracelathe.run("convert", ticks([SECOND]).write(dat), "-o", out, *flags).status == 2
    assert not out.exists()
